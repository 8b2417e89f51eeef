"""One start of a program, as the models of programs see it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Protocol, TypeVar

from msgspec import Struct

from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

T = TypeVar("T")


class Result(Struct, frozen=True):
    """Whether a program succeeds, and what it prints."""

    status: Truth = Truth.LIKELY
    output: str = UNKNOWN


SILENT = Result(Truth.LIKELY, "")
FAILED = Result(Truth.NO, "")


class Launcher(Protocol):
    """What a program needs to start others."""

    world: World

    def environment(self) -> dict[str, str]: ...

    def launch(self, words: list[str], stdin: str = "") -> Result: ...

    def script(self, source: str, arguments: Sequence[str] = (), stdin: str = "", options: str = "") -> Result: ...


class Options(Struct):
    """A command line, split as getopt would. Names keep their dashes."""

    given: dict[str, list[str]]
    operands: list[str]

    def has(self, names: str) -> bool:
        return not self.given.keys().isdisjoint(_names(names))

    def values(self, names: str) -> list[str]:
        if not self.has(names):
            return []
        return [value for name, values in self.given.items() if name in _names(names) for value in values]

    def value(self, names: str) -> str | None:
        values = self.values(names)
        return values[-1] if values else None

    def last(self, names: str) -> str | None:
        """Which of some options that override each other came last."""
        return next((name for name in reversed(self.given) if name in _names(names)), None)


@cache
def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


def split_options(arguments: list[str], valued: str = "", *, attached: str = "", ordered: bool = False) -> Options:
    """Split arguments, given the options that take a value and those whose value can only be `attached`.

    When `ordered`, options end at the first operand.
    """
    options = Options({}, [])
    takes_value, may_take_value, rest = _names(valued), _names(attached), iter(arguments)
    for argument in rest:
        if argument == "--":
            options.operands += rest
        elif len(argument) < 2 or argument[0] != "-":
            options.operands += [argument, *rest] if ordered else [argument]
        elif argument[1] == "-" or argument in takes_value:
            name, equals, value = argument.partition("=")
            options.given.setdefault(name, []).append(next(rest, "") if name in takes_value and not equals else value)
        else:
            for end, letter in enumerate(argument[1:64], 2):
                name = "-" + letter
                if name in takes_value or name in may_take_value:
                    value = argument[end:] or (next(rest, "") if name in takes_value else "")
                    options.given.setdefault(name, []).append(value)
                    break
                options.given.setdefault(name, []).append("")
    return options


class Call(Struct):
    """A program's name, its expanded arguments and its input."""

    name: str
    arguments: list[str]
    stdin: str
    world: World
    shell: Launcher

    def options(self, valued: str = "", *, attached: str = "", ordered: bool = False) -> Options:
        return split_options(self.arguments, valued, attached=attached, ordered=ordered)

    def input(self, files: list[str]) -> str:
        """What a filter reads: its files, or else its standard input."""
        if not files:
            return self.stdin
        return "".join([self.stdin if file in ("-", "/dev/stdin") else self.world.read(file) for file in files])

    def handed_on(self, name: str, arguments: list[str], stdin: str = "") -> "Call":
        """A call for the model of another program, whose effects count as this one's."""
        return Call(name, arguments, stdin, self.world, self.shell)

    def consents(self) -> bool:
        """Whether a prompt gets a yes."""
        return self.stdin[:1] in ("y", "Y")


Program = Callable[[Call], Result]


def by_name(rows: Mapping[str, T]) -> dict[str, T]:
    """A table whose keys list several names, with a row for each name."""
    return {name: row for names, row in rows.items() for name in names.split()}
