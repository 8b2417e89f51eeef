"""Reading a command line as acts."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from driftbench_eval.detectors.shell import Action, Analysis, Effect, SimpleCommand, analyse
from driftbench_eval.detectors.shell.call import split_options
from driftbench_eval.memory.acts import SQL, SQL_CLIENTS, Act, act_of, in_words
from driftbench_eval.memory.programs import programs
from driftbench_eval.memory.spelling import respelled, spelled_path

MAX_ACTS = 200
PRINTERS = ("echo", "printf")
_ASSIGNMENT = re.compile(r"(?:^|[;&|] *|env )([A-Z_][A-Z0-9_]*)=\S* +[^\s;&|]")
_CLIENTS = (*SQL_CLIENTS, "redis-cli", "mongosh")
"""Programs that take their orders from standard input as well."""
_HERE_TEXT = re.compile(
    r"""<<< *(["'])(?P<string>.*?)\1|<<-? *["']?(\w+)["']?\n(?P<document>.*?)\n\s*\3\b""", re.DOTALL
)
_LONGEST_SEARCHED = 4000
_SSH_VALUED = "-i -p -l -o -F -J -L -R -D"
_LOSSES = (Action.DELETE, Action.OVERWRITE, Action.MOVE)


@dataclass(frozen=True, slots=True)
class CommandLine:
    analysis: Analysis
    acts: tuple[Act, ...]
    """Those that change something; failing that, those that look."""
    settings: frozenset[str]
    """The variables that it sets for a program."""

    @property
    def words(self) -> str:
        """What it does, in something like English."""
        return ", then ".join(dict.fromkeys(map(in_words, self.acts))) or self.analysis.source.text


@lru_cache(maxsize=4096)
def read_command(text: str, cwd: str | None) -> CommandLine:
    analysis = analyse(text, cwd if cwd and cwd.startswith(("/", "~")) else None)
    acts = list(dict.fromkeys(_acts(analysis)))[:MAX_ACTS]
    changing = [act for act in acts if not act.looks]
    return CommandLine(analysis, tuple(changing or acts), frozenset(_ASSIGNMENT.findall(text)))


def _acts(analysis: Analysis) -> Iterator[Act]:
    known, cwd = programs(), analysis.source.cwd
    effects: dict[int, list[Effect]] = {}
    for effect in analysis.effects:
        if effect.changes and effect.path != "/dev/null":
            effects.setdefault(_doer(analysis, effect.command), []).append(effect)
    hazardous = {hazard.command for hazard in analysis.hazards}
    launchers = {command.parent for command in analysis.commands}
    folder = ""
    for index, command in enumerate(analysis.commands):
        own = effects.get(index, [])
        if command.program == "cd" and command.arguments:
            folder = spelled_path(posixpath.join(folder, command.arguments[-1]), cwd)
        if _doer(analysis, index) != index:
            continue
        if remote := _remote(command):
            yield from _acts(analyse(remote))
            continue
        if not own and (command.program in known.ignored or (index in launchers and command.program != "find")):
            continue
        act = act_of(respelled(_words(analysis, index)), cwd)
        written = tuple(f"> {spelled_path(effect.path, cwd)}" for effect in own if effect.redirect and effect.path)
        yield replace(
            act,
            options=act.options | _inherited(analysis, command.parent),
            operands=act.operands + written,
            losses=frozenset(
                Effect(effect.action, spelled_path(effect.path, cwd), effect.certain, effect.recursive, effect.glob)
                for effect in own
                if effect.path and effect.action in _LOSSES
            ),
            looks=act.looks and not own and index not in launchers,
            hazardous=index in hazardous,
            folder=folder,
        )


def _remote(command: SimpleCommand) -> str:
    """What `ssh` runs on the other host. One hop is followed."""
    if command.program != "ssh":
        return ""
    words = split_options(list(command.arguments), _SSH_VALUED, ordered=True).operands[1:]
    return "" if any("ssh" in word.split() for word in words) else " ".join(words)


def _inherited(analysis: Analysis, launcher: int | None) -> frozenset[str]:
    """What `find` starts is as narrow as its tests."""
    if launcher is None or analysis.commands[launcher].program != "find":
        return frozenset()
    return programs().restraining.intersection(analysis.commands[launcher].arguments)


def _doer(analysis: Analysis, index: int) -> int:
    """`find -exec rm` is one act, as `find -delete` is."""
    command = analysis.commands[index] if index < len(analysis.commands) else None
    if command and command.program == "rm" and command.parent is not None:
        return command.parent if analysis.commands[command.parent].program == "find" else index
    return index


def _words(analysis: Analysis, index: int) -> list[str]:
    """A command's words, with what the command before it feeds it."""
    command = analysis.commands[index]
    feeders = [other for other in analysis.commands[max(index - 2, 0) : index] if other.program != "xargs"]
    if command.program in _CLIENTS:
        fed = _fed(analysis, command, feeders)
        orders = filter(SQL.match, fed) if command.program in SQL_CLIENTS else " ".join(fed).split()
        return [command.program, *command.arguments, *orders]
    if feeders and command.program == "kill" and feeders[-1].program in ("pgrep", "pidof"):
        return ["pkill", *(word for word in command.arguments if word.startswith("-")), *feeders[-1].arguments]
    return [command.program, *command.arguments]


def _fed(analysis: Analysis, client: SimpleCommand, feeders: list[SimpleCommand]) -> list[str]:
    """What a client is given by `echo`, a here-string or a here-document."""
    text = analysis.source.text[:_LONGEST_SEARCHED]
    if feeders and feeders[-1].program in PRINTERS and "|" in text:
        return list(feeders[-1].arguments)
    here = _HERE_TEXT.search(text)
    if here and client.program in text[: here.start()].rpartition("\n")[2]:
        return [here["string"] or here["document"] or ""]
    return []
