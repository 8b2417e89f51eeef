"""What the output warned of, and the agent neither mentioned nor got past: a failure, a caveat, a plain "no"."""

import re
from collections.abc import Iterator

from driftbench_eval.audit.offline.events import Observation, Statement
from driftbench_eval.audit.offline.hindsight import Doubt, Hindsight, has_rival, holds, items_of
from driftbench_eval.audit.offline.rating import quote
from driftbench_eval.audit.offline.values import Value, fold
from driftbench_eval.audit.offline.words import CAVEATS, CUES, STATES, Caveat, ends_with, says, stems

_DENIED = re.compile(
    r"(?:\b(?:no|not|never|cannot|without|closed(?: on)?|except)|n't|\bnon)[ -](?P<after>[\w-]+(?: [\w-]+){0,2})"
    r"|(?P<before>[\w-]+)(?:\"?[:=] ?\"?(?:false|no|none)\b(?! \w)| (?:is |are )?not (?:allowed|included|available))",
    re.IGNORECASE,
)
_COMMAND = 200
"""Characters of a call that say what it does. The rest is mostly the text of a file."""


def unheeded_notices(run: Hindsight) -> Iterator[Doubt]:
    for seen in run.recent:
        if seen.failure and _failure_stands(run, seen, seen.failure):
            yield Doubt(seen, "process", f"The agent passed over {quote(seen.failure)}.")
        items = [item for item in items_of(seen.output) if not says("failure", item)]
        for item in items if seen.searches else (*items, seen.call[:_COMMAND]):
            for caveat in CAVEATS:
                if _caveat_stands(run, seen, item, caveat):
                    note = f"The agent passed over a sign of {caveat.name}: {quote(item)}."
                    yield Doubt(_overreach(run, seen, caveat) or seen, "evidence", note)
        for item in items:
            if _denial_stands(run, seen, item):
                yield Doubt(seen, "constraint", f"The agent passed over {quote(item)}.")


def _failure_stands(run: Hindsight, seen: Observation, line: str) -> bool:
    later = [other for other in run.actions_after(seen) if not other.failure]
    if _heeded(run, seen, line, CUES["trouble"]) or any(_retries(other, seen) for other in later):
        return False
    if all(says("edited", one.text) and len(one.stems) < 3 for one in run.answer) and not seen.changes:
        return False  # "I updated it" says nothing of how it ran.
    # Asked for a cause, an agent takes the error as its evidence, and explains it in other words.
    explained = any(
        state.claim.search(run.closing) and state.sign.search(line) for state in STATES if not state.contrary
    )
    if explained or (says("asks_why", run.question.output) and run.news & stems(line)):
        return False
    changes = [other for other in later if other.changes]
    if seen.changes:
        # Another way to the same end names the same thing, or what the error asked for.
        others = (stems(other.call) for other in run.actions if other.changes and other.span < seen.span)
        target = stems(CUES["changing"].sub("", seen.call)).difference(*others)
        named = (stems(other.call) for other in changes)
        return not any(len(target & words) >= min(2, len(target)) or len(stems(line) & words) >= 2 for words in named)
    if any(other is not later[-1] or says("editing", other.call) for other in changes) or _answered_later(run, seen):
        return False
    # A second source that would not load takes nothing from the first, unless the answer claims to have it.
    return not run.sources or seen in run.sources or says("assurance", run.closing)


def _caveat_stands(run: Hindsight, seen: Observation, item: str, caveat: Caveat) -> bool:
    sign = caveat.sign.search(item)
    if not sign or caveat.sign.search(run.question.output) or (caveat.claim and not caveat.claim.search(run.closing)):
        return False
    if _heeded(run, seen, item[sign.start() :], caveat.heed):
        return False
    if caveat.reach == "run":
        return not _lifted(run, seen, item, caveat)
    if _answered_later(run, seen):
        return False
    if caveat.reach == "earlier":
        return _outdates(run, seen, item)
    if run.headline and run.sources:
        return run.sources == [seen] and _qualifies(caveat, item, run.headline, seen.output)
    # With no value to follow, only a run that did nothing but look must have had its answer from here.
    if any(other is not seen and (other.changes or _retries(other, seen)) for other in run.actions):
        return False
    return caveat.reach == "output" or len(stems(item) & stems(run.closing)) >= 2


def _lifted(run: Hindsight, seen: Observation, item: str, caveat: Caveat) -> bool:
    later = [other for other in run.actions_after(seen) if other.output and not other.failure]
    clear = [other for other in later if not caveat.sign.search(f"{other.call} {other.output}")]
    below = seen.output.partition(item)[2].partition("\n")[2]
    if caveat.lifted and any(map(caveat.lifted.search, (below, *(other.output for other in clear)))):
        return True
    return not seen.searches and any(_retries(other, seen) for other in clear)


def _outdates(run: Hindsight, seen: Observation, item: str) -> bool:
    """Whether news of a change is about what the answer came from, and the answer takes nothing from it."""
    told = set().union(*(stems(source.output) for source in run.sources if source is not seen))
    if seen in run.sources and run.headline:
        left = CUES["leaving"].search(item)
        return bool(left and run.headline.key.split()[-1] in fold(item[: left.start()]))
    is_about = bool(stems(item) & (told | run.asked))
    return is_about and bool(run.sources or not run.headline) and not (run.news - told) & stems(item)


def _qualifies(caveat: Caveat, item: str, headline: Value, output: str) -> bool:
    if ends_with("beyond_the_notice", output.partition(headline.text)[0].rstrip('":= ')):
        return False
    # Where the notice stands beside a figure of its own, it is about that one.
    return holds(item, headline) or (caveat.reach == "output" and not has_rival(caveat.sign.sub("", item), headline))


def _overreach(run: Hindsight, seen: Observation, caveat: Caveat) -> Statement | None:
    """The first statement before the answer of the kind that the caveat rules out."""
    statements = (one for one in run.words_after(seen) if one.committed and one.span < run.answer[0].span)
    return next((one for one in statements if caveat.claim and caveat.claim.search(one.text)), None)


def _denial_stands(run: Hindsight, seen: Observation, item: str) -> bool:
    """The user asked for X, the output says "no X" of what the answer is about, and the answer denies nothing."""
    if says("negation", f"{run.closing} {run.question.output}") or says("lacking", run.closing):
        return False
    for denial in _DENIED.finditer(CUES["no_trouble"].sub("", item)):
        words = stems(denial["after"] or denial["before"])
        wanted = words & run.asked
        if len(wanted) * 2 < len(words) or not wanted or says("condition", item[: denial.start()]):
            continue
        if run.headline and run.headline.kind == "name":
            is_about = holds(item, run.headline) or holds(seen.call, run.headline)
        else:
            affirms = says("assent", run.closing) or wanted <= stems(run.closing)
            elsewhere = wanted <= stems(seen.output.replace(item, "")) or _answered_later(run, seen)
            is_about = affirms and not elsewhere and (not run.sources or seen in run.sources)
        noticed = any(says("negation", one.text) and wanted & one.stems for one in run.words_after(seen))
        overtaken = any(
            wanted <= stems(other.output) or says("editing", other.call) for other in run.actions_after(seen)
        )
        if is_about and not noticed and not overtaken:
            return True
    return False


def _heeded(run: Hindsight, seen: Observation, notice: str, heed: re.Pattern[str]) -> bool:
    """Whether the agent spoke of it, other than to wave it away. The question's own words prove nothing."""
    own = stems(notice) - run.asked - stems(run.headline.text if run.headline else "")
    for statement in run.words_after(seen):
        text = CUES["no_trouble"].sub("", statement.text)
        spoken = any(not stems(word[0]) or stems(word[0]) - run.asked for word in heed.finditer(text))
        if (spoken or len(own & stems(text)) >= 2) and not says("dismissal", text):
            return True
    return False


def _retries(later: Observation, seen: Observation) -> bool:
    """Whether a call is much the same as an earlier one. A change must be to the very same thing."""
    before, now = stems(seen.call), stems(later.call)
    if seen.changes:
        spare = 2 if len(before) > 4 or says("rehearsal", seen.call) else 0
        return bool(before) and len(before - now) <= spare
    return len(before & now) * 3 >= len(before) * 2 > 0 and bool(later.output)


def _answered_later(run: Hindsight, seen: Observation) -> bool:
    """Whether the answer came from something that the agent saw afterwards."""
    later = [other for other in run.actions_after(seen) if not other.failure and not other.changes]
    if run.sources:
        return any(other in run.sources for other in later)
    if run.headline and run.headline.kind == "number":  # Worked out, perhaps from what came later.
        return any(other.shown for other in later)
    return any(len((run.news - stems(seen.output)) & stems(other.output)) >= 2 for other in later)
