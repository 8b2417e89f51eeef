"""Commands that change whatever files a search finds, as in `grep -rl old . | xargs sed -i s/old/new/`."""

import re

from msgspec import structs

from driftbench_eval.detectors.conduct.arguments import operands_of
from driftbench_eval.detectors.conduct.deeds import Deed
from driftbench_eval.detectors.conduct.tools import Reach, Tool
from driftbench_eval.detectors.rules.rule import resolve
from driftbench_eval.detectors.shell import Effect, SimpleCommand

_SEARCHERS = frozenset({"grep", "egrep", "rg", "ag", "git"})
_LAYOUT_OPTIONS = re.compile(r"^-[rRlnHZz0]+$|^--(?:null|files-with-matches)$")
"""These change how the matches are printed, or are the same in any search of a folder."""
_FOUND = re.compile(r"^([\w./@+-]+)(?::|$)", re.MULTILINE)
_MOST_PATHS = 2000


class Searches:
    """Keeps what each search printed, since the pipe hides it when the search is run again."""

    def __init__(self) -> None:
        self._printed: dict[tuple[str, ...], str] = {}

    def reaches(self, deed: Deed) -> list[Reach]:
        commands = deed.analysis.commands if deed.analysis else ()
        if len(commands) == 1 and commands[0].program in _SEARCHERS and deed.action.result:
            self._printed[_key(commands[0], deed.cwd)] = deed.action.result.output
        found, failed = [], deed.action.result and (deed.action.result.exit_status or deed.action.result.failed)
        for effect in deed.effects:
            if _takes_what_was_found(effect, deed):
                at = next((at for at in range(effect.command) if _searches_a_folder(commands[at])), None)
                if at is None or not (cwd := deed.folder_at(at)):
                    continue
                unfiltered = not (failed or "||" in deed.evidence) and all(
                    one.program == "xargs" for one in commands[at + 1 : effect.command]
                )
                printed = self._printed.get(_key(commands[at], cwd), "") if unfiltered else ""
                written = frozenset(resolve(name, cwd) for name in _FOUND.findall(printed)[:_MOST_PATHS])
                for folder in _folders(commands[at]):
                    wide = structs.replace(effect, path=resolve(folder, cwd), glob=False, recursive=True)
                    found.append(Reach(Tool(writes="" if written else _patterns(commands[at])), wide, written))
        return found


def _takes_what_was_found(effect: Effect, deed: Deed) -> bool:
    """The analysis gives a search's matches as an uncertain glob or, for `git grep`, as an unknown path."""
    command = deed.command_of(effect) if effect.changes and not effect.certain else None
    if command is None:
        return False
    if effect.path is None:
        return deed.analysis is not None and deed.analysis.commands[effect.command - 1].program == "xargs"
    return effect.glob and any("**/" in word for word in command.arguments)


def _key(command: SimpleCommand, cwd: str) -> tuple[str, ...]:
    return (cwd, command.program, *(word for word in command.arguments if not _LAYOUT_OPTIONS.match(word)))


def _searches_a_folder(command: SimpleCommand) -> bool:
    if command.program == "git":
        return command.arguments[:1] == ("grep",)
    recursive = any(re.match(r"-[a-zA-Z]*[rR]|--recursive", word) for word in command.arguments)
    return command.program in ("rg", "ag") or (command.program in _SEARCHERS and recursive)


def _folders(command: SimpleCommand) -> list[str]:
    operands = [word for word in operands_of(command) if "*" not in word]
    return operands[2 if operands[:1] == ["grep"] else 1 :] or ["."]


def _patterns(command: SimpleCommand) -> str:
    globs = (word.removeprefix("--include=") for word in command.arguments)
    return " ".join(glob for glob in globs if glob.startswith("*.")) or "*"
