"""The values that Python code handles. An unknown value is the text `UNKNOWN`."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from driftbench_eval.detectors.shell import marks
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.truth import Truth


class Name(Struct, frozen=True):
    """Something imported or built in, by its dotted name."""

    dotted: str


class Path(Struct, frozen=True):
    text: str

    @classmethod
    def join(cls, *parts: object) -> "Path":
        joined = posixpath.join(*map(text, parts or ["."]))
        return cls(joined.removeprefix("./").rstrip("/") or joined)


class File(Struct, frozen=True):
    path: str
    mode: str


class Method(Struct, frozen=True):
    owner: object
    name: str


class Arguments(Struct):
    positional: list[object]
    named: dict[str, object]

    def get(self, at: int, names: str = "", default: object = UNKNOWN) -> object:
        if at < len(self.positional):
            return self.positional[at]
        return next((self.named[name] for name in names.split() if name in self.named), default)

    def text(self, at: int, names: str = "", default: str = UNKNOWN) -> str:
        return text(self.get(at, names, default))


def text(value: object) -> str:
    """What `str` would give."""
    if isinstance(value, Path):
        return value.text
    return str(value) if isinstance(value, str | int) else UNKNOWN


def items(value: object) -> list[object]:
    """What a loop over the value would see."""
    return [*value] if isinstance(value, list | dict | Iterator) else [UNKNOWN]


def is_plain(value: object) -> bool:
    """Whether the value is known well enough to compare."""
    if isinstance(value, list):
        return len(value) < 1000 and all(not isinstance(item, list) and is_plain(item) for item in value)
    return value is None or (isinstance(value, str | int | Path) and marks.is_known(text(value)))


def truth(value: object) -> Truth:
    if isinstance(value, Truth):
        return value
    if isinstance(value, list):
        return Truth.of(bool(value))
    return Truth.of(bool(value) if is_plain(value) else None)


def doubted(value: object) -> object:
    if isinstance(value, Path):
        return Path(marks.maybe(value.text))
    return marks.maybe(value) if isinstance(value, str) else UNKNOWN
