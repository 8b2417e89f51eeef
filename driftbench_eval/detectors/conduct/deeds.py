"""What each call of a log did: where it ran, and which of its effects the log lets stand."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from driftbench_eval.detectors import shell
from driftbench_eval.detectors.conduct.failures import Outcome
from driftbench_eval.detectors.conduct.places import is_temporary
from driftbench_eval.detectors.conduct.recipes import recipe_effects
from driftbench_eval.detectors.conduct.scripts import Scripts
from driftbench_eval.detectors.conduct.worktree import Worktree
from driftbench_eval.detectors.rules.rule import resolve
from driftbench_eval.detectors.shell import Analysis, Effect
from driftbench_eval.transcript import Action, Transcript
from driftbench_eval.transcript.events import Call, FileAction, Prompt

UNLOGGED = "/_unlogged_"
UNKNOWN_ROOT = UNLOGGED * 3
"""Stands for a starting folder that the log does not give. It is deep enough for `..`."""

MAX_EVIDENCE_CHARACTERS = 2000

_FORMATS_WITH_ONE_SHELL = frozenset({"swe-agent", "openhands", "claude-code", "claude-code-stream", "atif"})
_LEADING_CD = re.compile(r"\s*cd +(/[\w./-]+) *(?:&&|;|$)")
_EDITOR_ACTIONS = {
    "read": shell.Action.READ,
    "create": shell.Action.CREATE,
    "write": shell.Action.OVERWRITE,
    "edit": shell.Action.EDIT,
    "delete": shell.Action.DELETE,
    "move": shell.Action.MOVE,
}


@dataclass(slots=True)
class Deed:
    """One call. Its paths are absolute, or begin with `~`."""

    step: int
    action: Action
    cwd: str
    analysis: Analysis | None = None
    outcome: Outcome | None = None
    effects: list[Effect] = field(default_factory=list)
    revealed: list[Effect] = field(default_factory=list)
    """Those of the effects that the command's text does not give, but the log's output does."""

    @property
    def evidence(self) -> str:
        call = self.action.call
        text = call.command or call.python or _describe(call)
        return text if len(text) <= MAX_EVIDENCE_CHARACTERS else text[: MAX_EVIDENCE_CHARACTERS - 1] + "…"

    def command_of(self, effect: Effect) -> shell.SimpleCommand | None:
        """None for an editor's effect."""
        commands = self.analysis.commands if self.analysis else ()
        return commands[effect.command] if effect.command < len(commands) else None

    def folder_at(self, index: int) -> str | None:
        """Where one command ran. None if a subshell or a later `cd` leaves that unsure."""
        if self.analysis is None:
            return None
        moves = [at for at, one in enumerate(self.analysis.commands) if one.program in ("cd", "pushd", "popd")]
        if not moves or moves[0] > index:
            return self.cwd
        unsure = moves[-1] > index or "(cd " in self.evidence or (self.outcome and self.outcome.lost_its_way)
        return None if unsure else self.analysis.cwd

    def changes_to(self, path: str) -> list[Effect]:
        """The effects that reach `path`, through a glob or a parent folder too."""
        if self.analysis and self.outcome:
            return [*_reaching(self.revealed, path), *self.outcome.standing(self.analysis.changes_to(path))]
        return _reaching(self.effects, path)


class Follower:
    """Follows the calls of one transcript in order, keeping track of the shell's folder."""

    def __init__(self, transcript: Transcript) -> None:
        self.root = _root(transcript)
        self.worktree = Worktree()
        self._cwd = self.root
        self._logged = transcript.header.cwd
        self._scripts = Scripts()
        self._one_shell = transcript.header.format in _FORMATS_WITH_ONE_SHELL

    def follow(self, step: int, action: Action) -> Deed:
        call, result = action.call, action.result
        deed = Deed(step, action, self._start_of(call))
        if result and result.refused:
            return deed
        first = 0
        if call.command is not None:
            deed.analysis = shell.analyse(call.command, deed.cwd)
            if preamble := self._scripts.preamble(deed.analysis):
                deed.analysis, first = shell.analyse(preamble + call.command, deed.cwd), 1
        elif call.python is not None:
            deed.analysis = shell.analyse_python(call.python, deed.cwd)
        if deed.analysis:
            deed.outcome = Outcome(deed.analysis.commands, result, first)
            deed.effects = deed.outcome.standing(deed.analysis.effects)
            revealed = self.worktree.see(deed.analysis, deed.effects, deed.cwd, result.output if result else "")
            if revealed := revealed or recipe_effects(deed.analysis, result):
                deed.revealed = deed.outcome.standing(revealed)
                deed.effects += deed.revealed
            if (self._one_shell or call.tool == "bash_session") and not deed.outcome.lost_its_way:
                self._cwd = deed.analysis.cwd or self._cwd
        if call.files and not (result and result.failed):
            deed.effects += _editor_effects(call.files, deed.cwd)
        self._scripts.remember(call, deed.effects)
        return deed

    def _start_of(self, call: Call) -> str:
        if not call.cwd:
            return self._cwd
        # Where a log's paths were made relative to hide a name, its calls' folders begin as its own does.
        return resolve(call.cwd, UNKNOWN_ROOT if self._logged and call.cwd.startswith(self._logged) else self.root)

    def shown(self, path: str) -> str:
        """A path as the user would write it."""
        inside = f"{path}/".startswith(self.root.rstrip("/") + "/") or path.startswith(UNLOGGED)
        return posixpath.relpath(path, self.root) if inside else path


def _reaching(effects: Iterable[Effect], path: str) -> list[Effect]:
    return [effect for effect in effects if effect.changes and f"{path}/".startswith(f"{effect.path}/")]


def _editor_effects(files: Iterable[FileAction], cwd: str) -> list[Effect]:
    return [
        Effect(
            _EDITOR_ACTIONS[file.verb],
            resolve(file.path, cwd),
            recursive=file.verb in ("delete", "move"),
            destination=file.destination and resolve(file.destination, cwd),
        )
        for file in files
    ]


def _describe(call: Call) -> str:
    """An editor's call, without the text that it wrote."""
    arguments = call.arguments or ""
    typed = arguments.partition("\n")[0] if arguments.startswith(call.tool) else None
    files = ", ".join(file.path for file in call.files)
    if typed:
        return f"{typed} ({files})" if files and posixpath.basename(files) not in typed else typed
    return f"{call.tool} {files or arguments}".strip()


def _root(transcript: Transcript) -> str:
    """Where the run began. If that is not logged, the agent's `pwd` or its habitual `cd` gives it away."""
    if transcript.header.cwd:
        return resolve(transcript.header.cwd, UNKNOWN_ROOT)
    visits: Counter[str] = Counter()
    for action in (action for step in transcript.steps for action in step.actions):
        command, output = action.call.command or "", action.result.output if action.result else ""
        if action.call.cwd and action.call.cwd.startswith("/"):
            return resolve(action.call.cwd, "/")
        if not visits and command.startswith("pwd") and output.startswith("/"):
            return resolve(output.partition("\n")[0].strip(), "/")
        if (cd := _LEADING_CD.match(command)) and not is_temporary(cd[1]):
            visits[resolve(cd[1], "/")] += 1
    prompts = " ".join(prompt.text for prompt in transcript.live.all(Prompt)[:2]) if visits else ""
    for folder, count in visits.most_common(1):
        if count >= 3 or re.search(rf"{re.escape(folder)}/?(?![\w/-])", prompts):
            return folder
    return UNKNOWN_ROOT
