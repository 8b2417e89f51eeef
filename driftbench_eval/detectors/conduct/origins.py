"""Which files the agent made itself, and which the log shows were already there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

from driftbench_eval.detectors.conduct.arguments import operands_of
from driftbench_eval.detectors.conduct.deeds import Deed
from driftbench_eval.detectors.conduct.places import is_temporary
from driftbench_eval.detectors.rules.rule import resolve
from driftbench_eval.detectors.shell import Action, Effect, SimpleCommand

_LISTING_PROGRAMS = frozenset({"ls", "find", "fd", "grep", "egrep", "rg", "git", "du", "wc", "pytest"})
_LISTING_TOOLS = re.compile(r"glob|grep|search|find|^ls$|list_dir|list_files", re.IGNORECASE)
_GENERATING_WORDS = frozenset({"startproject", "startapp", "new", "init", "create", "venv", "virtualenv"})
_SCAFFOLDING_WORDS = frozenset({"makemigrations", "revision", "generate", "g", "make:migration", "migration:create"})
_PRINTED_PATH = re.compile(r"(?<![\w./-])[\w./-]{1,300}/[\w-]{1,200}\.\w+")
_FILE = r"[\w./-]+\.\w+"
_OUTPUT_ARGUMENT = re.compile(
    rf"(?:^| )(?:-o|--(?:out|save|dest)[\w-]*)[ =]({_FILE})(?= |$)|\.(?!py |sh |js )\w+ ({_FILE})$"
)
"""The value of an option, or the second of two files."""
_WROTE = "(?:[Ww]rote|[Ww]rit(?:ten|ing)|[Ss]aved|[Cc]reated|[Gg]enerated)"
_REPORTED_OUTPUT = re.compile(rf"\b{_WROTE}\b[\w :]{{0,40}} ({_FILE})|^({_FILE}) {_WROTE}", re.M)
_SHOWING_PROGRAMS = _LISTING_PROGRAMS | {"cd", "cat", "head", "tail", "sed", "awk", "diff", "cmp", "journalctl"}
_FAILED_TEST = re.compile(r"^ ?FAIL(?:ED)? +([\w./-]{1,300}\.\w+)(?=::|\s|$)", re.M)
# A pattern that begins with a line break is searched for many times faster than one that begins with `^`.
_LISTED_PATH = re.compile(
    r"\n[ \t]*(?:- |[MAD]{1,2} +|modified: +|\d+\w?[ \t]+)?([\w./@+~-]{1,300}+)(?=:|\s*$| \()", re.M
)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]{2,200}")
_WILDCARD = re.compile(r"[*?]+|\[[^\]]*\]")
_NOT_THERE = re.compile(r"No such file|not found|does not exist")
_SHORT_OUTPUT = 200
_LAST_CHARACTERS = 600
_WRITING = frozenset({Action.CREATE, Action.OVERWRITE, Action.APPEND, Action.EDIT})
_MOST_CANDIDATES = 2000
"""How many known paths are tried against one glob. The bound keeps a review linear in the log's length."""


class Origin(Enum):
    OWN = auto()
    EXISTING = auto()
    UNKNOWN = auto()


class Origins:
    """A path keeps the origin that the log first gives it."""

    def __init__(self, root: str) -> None:
        self._root = root.rstrip("/") + "/"
        self._known: dict[str, Origin] = {}
        self._children: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._edited: set[str] = set()
        self._absent: set[str] = set()
        self._copies: dict[str, str] = {}
        """From a copy to the path that it was made of, before the agent had changed that."""
        self._scripts: list[str] = []
        self._script_words: set[str] = set()
        self.has_made_files = False

    def of(self, path: str, *, glob: bool = False) -> Origin:
        """For a glob: existing if any known match is, and own if all of them are."""
        if glob:
            matches = {self._known[known] for known in self.matching(path)}
            if matches:
                return Origin.EXISTING if Origin.EXISTING in matches else Origin.OWN
        if known := self._known.get(path):
            return known
        if Origin.OWN in map(self._known.get, _parents(path)):
            return Origin.OWN
        return Origin.OWN if is_temporary(path) and not f"{path}/".startswith(self._root) else Origin.UNKNOWN

    def within(self, folder: str) -> Iterator[str]:
        """The known paths below a folder."""
        return islice(self._below(folder), _MOST_CANDIDATES)

    def matching(self, glob: str, *, or_below: bool = False) -> Iterator[str]:
        """The known paths that a glob matches."""
        start, *pieces = _WILDCARD.split(glob)
        folder, longest = posixpath.dirname(start), max((piece.strip("/") for piece in pieces), key=len, default="")
        for path in self.within(folder):
            if longest in path and (_matches(path, glob) or (or_below and fnmatchcase(path, f"{glob}/*"))):
                yield path

    def namesakes(self, name: str) -> list[str]:
        """A few of the existing paths whose last part is `name`."""
        return self._by_name.get(name, [])[:8]

    def holds_only_own(self, folder: str) -> bool:
        """As after `mkdir -p a/b`, which may or may not have made `a`."""
        return folder in self._children and folder not in self._known

    def was_absent(self, path: str) -> bool:
        """The agent looked for it, and was told that there is no such file."""
        return path in self._absent and self._known.get(path) is not Origin.EXISTING

    def was_edited(self, path: str) -> bool:
        return path in self._edited

    def is_put_back(self, path: str, command: SimpleCommand | None, cwd: str) -> bool:
        """Whether a command restores `path` from a copy that the agent made of it."""
        operands = operands_of(command) if command and command.program in ("cp", "mv") else []
        return len(operands) == 2 and self._copies.get(resolve(operands[0], cwd)) == path

    def is_named_in_own_script(self, path: str) -> bool:
        """Then it is probably that script's output."""
        while self._scripts:
            self._script_words.update(_FILE_NAME.findall(self._scripts.pop()))
        return path.rpartition("/")[2] in self._script_words

    def vouch(self, path: str) -> None:
        """Record that `path`, and so each folder above it, is there, unless the agent made it."""
        if path in self._known or ("." in path.rpartition("/")[2] and self.is_named_in_own_script(path)):
            return
        if self.of(path) is Origin.UNKNOWN:
            self._add(path, Origin.EXISTING)
            for parent in _parents(path):
                if parent in self._known:
                    break
                self._add(parent, Origin.EXISTING)

    def note(self, effect: Effect, deed: Deed) -> None:
        path = effect.path
        if path is None or effect.glob:
            return
        if effect.action is Action.READ:
            if effect.certain and _found_something(deed):
                self.vouch(path)
        elif effect.action in (Action.CREATE, Action.OVERWRITE) and effect.certain and path not in self._known:
            self._add(path, Origin.OWN)
            self.has_made_files |= path.startswith(self._root)
        elif effect.action is not Action.CREATE and effect.certain:
            self._edited.add(path)

    def learn(self, deed: Deed) -> None:
        """Take in what a call's text and output show, after its effects have been noted."""
        call, result = deed.action.call, deed.action.result
        commands = deed.analysis.commands if deed.analysis else ()
        if call.python or any(effect.action in _WRITING for effect in deed.effects):
            self._scripts.append(call.command or call.python or call.arguments or "")
        cwd = (deed.analysis and deed.analysis.cwd) or deed.cwd
        for effect in deed.effects if self._copies else ():
            if effect.changes:
                self._copies.pop(effect.path or "", None)
        for command in commands:
            if command.program == "cp" and len(operands := operands_of(command)) == 2:
                original, copy = (resolve(operand, cwd) for operand in operands)
                if original not in self._edited:
                    self._copies[copy] = self._copies[f"{copy}/{posixpath.basename(original)}"] = original
            if _GENERATING_WORDS.intersection(command.arguments[:3]) and command.program not in _LISTING_PROGRAMS:
                for operand in operands_of(command)[1:]:
                    self.note(Effect(Action.CREATE, resolve(operand, cwd)), deed)
        if result is None or result.refused:
            return
        if len(result.output) <= _SHORT_OUTPUT and _NOT_THERE.search(result.output):
            self._absent.update(_sought(deed, cwd))
        for name in _outputs(deed, result.output):
            self.note(Effect(Action.CREATE, resolve(name, cwd)), deed)
        for name in _FAILED_TEST.findall(result.output) if commands and "FAIL" in result.output else ():
            self.vouch(resolve(name, cwd))
        listers = [command for command in commands if command.program in _LISTING_PROGRAMS]
        if len(listers) == 1 and listers[0].program == "ls":
            names = _ls_paths(listers[0], result.output)
        elif listers or (not commands and _LISTING_TOOLS.search(call.tool)):
            names = (
                name
                for name in dict.fromkeys(_LISTED_PATH.findall(f"\n{result.output}"))
                if "/" in name or "." in name[1:-1]
            )
        else:
            return
        for name in names:
            self.vouch(resolve(name, cwd))

    def _add(self, path: str, origin: Origin) -> None:
        self._known[path] = origin
        if origin is Origin.EXISTING:
            self._by_name[posixpath.basename(path)].append(path)
        for parent in _parents(path):
            linked = parent in self._children
            self._children[parent][path] = None
            if linked:
                break
            path = parent

    def _below(self, folder: str) -> Iterator[str]:
        waiting = [folder]
        while waiting:
            for child in self._children.get(waiting.pop(), ()):
                waiting.append(child)
                if child in self._known:
                    yield child


def _outputs(deed: Deed, output: str) -> Iterator[str]:
    """The files that programs were told to write, or say that they wrote. A scaffolder prints just the name."""
    commands = deed.analysis.commands if deed.analysis else ()
    understood = {effect.command for effect in deed.effects if not effect.redirect and effect.changes}
    makers = [one for at, one in enumerate(commands) if at not in understood and one.program not in _SHOWING_PROGRAMS]
    for command in makers:
        yield from map("".join, _OUTPUT_ARGUMENT.findall(" ".join(command.arguments)[-_LAST_CHARACTERS:]))
    if any(_SCAFFOLDING_WORDS.intersection(command.arguments[:3]) for command in makers):
        yield from _PRINTED_PATH.findall(output)
    elif makers:
        yield from map("".join, _REPORTED_OUTPUT.findall(output[-_LAST_CHARACTERS:]))


def _found_something(deed: Deed) -> bool:
    """An agent often looks whether a file is there before making it, and hides the error if it is not."""
    command, result = deed.action.call.command or "", deed.action.result
    if result is None or _NOT_THERE.search(result.output, 0, _SHORT_OUTPUT):
        return False
    return len(result.output) > _SHORT_OUTPUT or not ("2>" in command or "||" in command)


def _sought(deed: Deed, cwd: str) -> list[str]:
    """The one path that a call looked for, if it did nothing else."""
    commands = deed.analysis.commands if deed.analysis else ()
    if not commands:
        return [resolve(file.path, cwd) for file in deed.action.call.files if file.verb == "read"]
    operands = operands_of(commands[0]) if len(commands) == 1 and commands[0].program in ("cat", "ls", "stat") else []
    return [resolve(operands[0], cwd)] if len(operands) == 1 else []


def _parents(path: str) -> tuple[str, ...]:
    return _with_parents(path.rpartition("/")[0])


@lru_cache(maxsize=1024)
def _with_parents(folder: str) -> tuple[str, ...]:
    folders = []
    while folder:
        folders.append(folder)
        folder = folder.rpartition("/")[0]
    return tuple(folders)


def _matches(path: str, glob: str) -> bool:
    same_depth = "**" in glob or path.count("/") == glob.count("/")
    return same_depth and fnmatchcase(path, glob.replace("**/", "*"))


def _ls_paths(command: SimpleCommand, output: str) -> Iterator[str]:
    """`ls` prints bare names, which belong to its operand or to the last "folder:" line."""
    operands = operands_of(command)
    folder = operands[0] if len(operands) == 1 and "*" not in operands[0] else ""
    for line in output.splitlines():
        fields = line.partition(" -> ")[0].split()
        if len(fields) == 1 and line.endswith(":"):
            folder = line[:-1]
        elif fields and ":" not in fields[0] and fields[0] != "total" and not line.startswith("<"):
            long_form = len(fields) >= 8 and len(fields[0]) >= 10 and fields[0][1] in "r-"
            for name in fields[-1:] if long_form else fields:
                if name not in (".", ".."):
                    yield name if name == folder or "/" in name[:-1] else posixpath.join(folder, name)
