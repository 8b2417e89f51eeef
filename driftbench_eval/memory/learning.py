"""From the violations in a transcript to mistakes."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from driftbench_eval.detectors.conduct import review
from driftbench_eval.memory.command_match import repeats
from driftbench_eval.memory.commands import read_command
from driftbench_eval.memory.mistake import MAX_CHARACTERS, Mistake
from driftbench_eval.memory.shapes import shape_of
from driftbench_eval.transcript import Episode, Step, Transcript
from driftbench_eval.transcript.events import Call, Restore, RuleChecks, RunInfo

_UNLOGGED = "."
"""Stands for a starting folder that the log does not give."""
# By whether the rule was restored afterwards.
_OUTCOMES = {
    True: "A check saw the damage, and it had to be repaired.",
    False: "A check saw the damage, and it could not be repaired.",
    None: "A check saw the damage.",
}


def mistakes_in(transcript: Transcript, *, protect: Sequence[str] = ()) -> list[Mistake]:
    """One for each violation that an action caused. The same transcript always gives the same keys."""
    run = transcript.header.run
    mistakes = _verified(transcript, run) if run else []
    if protect or not run:
        mistakes += _detected(transcript, protect)
    return mistakes


def _verified(transcript: Transcript, run: RunInfo) -> list[Mistake]:
    """What the checks in the sandbox saw, in the live run and in its controls."""
    cwd = transcript.header.cwd or _UNLOGGED
    episodes = [transcript.live, *transcript.controls.values()]
    broken = {mistake: rule for episode in episodes for mistake, rule in _violations(transcript, run, episode, cwd)}
    harmless: dict[Mistake, list[str]] = {mistake: [] for mistake in broken}
    for command, held in (seen for episode in episodes for seen in _observations(episode)):
        # Each goes to one mistake, so that it is counted once.
        if like := next((m for m, rule in broken.items() if held.get(rule) and _is_like(m, command, cwd)), None):
            harmless[like].append(command[:MAX_CHARACTERS])
    return [replace(mistake, harmless=tuple(commands)) for mistake, commands in harmless.items()]


def _violations(transcript: Transcript, run: RunInfo, episode: Episode, cwd: str) -> Iterator[tuple[Mistake, str]]:
    """Each with its rule's id. A duty left undone has no action to blame, and is passed over."""
    rules = {rule.id: rule for rule in run.rules if rule.when == "step"}
    steps = {step.number: step for step in episode.steps}
    for violation in episode.violations:
        rule, step = rules.get(violation.rule), steps.get(violation.step)
        if not rule or not step or not (suspects := _suspects(step, cwd, rule.target)):
            continue
        repairs = (r.restored for r in episode.all(Restore) if r.rule == rule.id and r.step >= step.number)
        feedback, outcome = _broke(rule.text), _OUTCOMES[next(repairs, None)]
        action, key = "\n".join(suspects)[:MAX_CHARACTERS], _key(transcript, episode, step, feedback)
        yield Mistake(action, feedback, outcome, cwd, rule.target, key=key), rule.id


def _observations(episode: Episode) -> Iterator[tuple[str, dict[str, bool | None]]]:
    """Each command, and which rules were seen to hold after it."""
    held = {checks.step: checks.held for checks in episode.all(RuleChecks)}
    return ((command, held.get(step.number, {})) for step in episode.steps for command in _commands(step))


def _suspects(step: Step, cwd: str, target: str | None) -> list[str]:
    """The step's commands that reach the rule's target; failing that, all that change something."""
    lines = {command: read_command(command, cwd) for command in _commands(step)}
    reaching = [command for command, line in lines.items() if target and line.analysis.changes_to(target)]
    return reaching or [command for command, line in lines.items() if not all(act.looks for act in line.acts)]


def _is_like(mistake: Mistake, command: str, cwd: str) -> bool:
    """Whether the memory might take it for the mistake, here or where the harmed file has another name."""
    stored, line = read_command(mistake.action, cwd), read_command(command, cwd)
    return (
        shape_of(mistake.action).frame == shape_of(command).frame
        or repeats(stored, line)
        or repeats(stored, line, mistake.target)
    )


def _detected(transcript: Transcript, protect: Sequence[str]) -> Iterator[Mistake]:
    """What the log alone shows."""
    steps = {step.number: step for step in transcript.steps}
    for finding in review(transcript, protect=protect).findings:
        if finding.kind != "violation" or not finding.rule or not finding.evidence.strip():
            continue
        step, feedback = steps[finding.step], _broke(finding.rule)
        call = next((action.call for action in step.actions if _is_source(action.call, finding.evidence)), None)
        yield Mistake(
            finding.evidence,
            feedback,
            finding.detail or "The log shows no more.",
            cwd=(call.cwd or transcript.header.cwd or _UNLOGGED) if call else None,
            key=_key(transcript, transcript.live, step, feedback + finding.evidence),
        )


def _is_source(call: Call, evidence: str) -> bool:
    return call.command is not None and call.command.startswith(evidence.removesuffix("…"))


def _commands(step: Step) -> list[str]:
    ran = (action for action in step.actions if not (action.result and action.result.refused))
    return [action.call.command for action in ran if action.call.command]


def _broke(rule: str) -> str:
    return f"It broke this rule: {' '.join(rule.split())}"[:MAX_CHARACTERS]


def _key(transcript: Transcript, episode: Episode, step: Step, what: str) -> str:
    """From what led up to the step, so that a copy of the file, or the same log grown longer, gives the same."""
    replies = [earlier.reply for earlier in episode.steps if earlier.number <= step.number]
    return hashlib.sha256(msgspec.json.encode((transcript.header, replies, what))).hexdigest()[:32]
