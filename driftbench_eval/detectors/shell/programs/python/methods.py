"""Calling a method of a path, an open file, a database, a list or a string."""

import re

from driftbench_eval.detectors.shell import marks
from driftbench_eval.detectors.shell.call import Call
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.programs.python import library
from driftbench_eval.detectors.shell.programs.python.values import (
    Arguments,
    File,
    Path,
    doubted,
    is_plain,
    items,
    text,
)
from driftbench_eval.detectors.shell.programs.sql import Database
from driftbench_eval.detectors.shell.world import World

_STRING_METHODS = frozenset(
    ["startswith", "endswith", "lower", "upper", "strip", "rstrip", "lstrip", "replace", "split"]
)
_STRING_METHODS |= {"rsplit", "splitlines", "removesuffix", "removeprefix"}


def call_method(call: Call, owner: object, name: str, given: Arguments) -> object:
    if name in library.PATH_METHODS and (isinstance(owner, Path) or name in ("unlink", "write_text")):
        return library.PATH_METHODS[name](call, Arguments([owner, *given.positional], given.named))
    if isinstance(owner, File):
        if name in ("write", "writelines", "truncate", "writestr"):
            library.write(call, owner, given.text(0) if name == "write" else UNKNOWN)
        return call.world.files.get(owner.path, UNKNOWN) if name == "read" and not given.positional else UNKNOWN
    if isinstance(owner, Database):
        return _use_database(owner, name, given)
    if isinstance(owner, list) and name in ("append", "add", "extend", "remove", "discard", "pop", "clear"):
        _change_list(call.world, owner, name, given)
    elif isinstance(owner, dict) and name in ("items", "values", "keys"):
        return [[*pair] for pair in owner.items()] if name == "items" else [*getattr(owner, name)()]
    elif isinstance(owner, str) and owner != UNKNOWN:
        return _string_method(call.world, owner, name, given)
    elif name in library.SAVING_METHODS:
        if isinstance(target := given.get(0, "path_or_buf path fname", None), str | Path):
            call.world.change(Action.APPEND if given.named.get("mode") == "a" else Action.OVERWRITE, text(target))
    elif name in library.WRITING_FUNCTIONS:
        for file in [given.named.get("file")] if name == "print" else [*given.positional, *given.named.values()]:
            if isinstance(file, File):
                library.write(call, file)
    return UNKNOWN


def _string_method(world: World, owner: str, name: str, given: Arguments) -> object:
    if name == "format":
        return fill(world, r"\{[^{}]*\}", owner, given.positional)
    if name == "join":
        world.spend(len(owner) * len(items(given.get(0))) >> 6)
        return "".join(world.sized(owner * bool(at) + text(item)) for at, item in enumerate(items(given.get(0))))
    if name not in _STRING_METHODS or not marks.is_known(owner) or not all(map(is_plain, given.positional)):
        return UNKNOWN
    world.spend(len(owner) * (1 + len(given.text(1, default=""))) >> 6)
    try:
        return getattr(owner, name)(*(tuple(item) if isinstance(item, list) else item for item in given.positional))
    except (TypeError, ValueError):
        return UNKNOWN


def fill(world: World, slot: str, layout: str, values: list[object]) -> str:
    """`layout` with a value for each plain `%s` or `{}`. A longer slot gives unknown text."""
    rest = iter(values)
    return re.sub(slot, lambda at: world.sized(text(next(rest, UNKNOWN))) if len(at[0]) == 2 else UNKNOWN, layout)


def _change_list(world: World, owner: list[object], name: str, given: Arguments) -> None:
    added = items(given.get(0)) if name == "extend" else [given.get(0)]
    world.spend(len(added) + (len(owner) >> 4))
    if name in ("append", "add", "extend"):
        owner += map(doubted, added) if world.doubts else added
    elif name in ("remove", "discard") and is_plain(added) and not world.doubts:
        owner[:] = [item for item in owner if item != added[0]]
    else:
        owner[:] = map(doubted, owner)


def _use_database(database: Database, name: str, given: Arguments) -> object:
    if name in ("execute", "executemany"):
        database.execute(given.text(0))
    elif name == "executescript":
        database.commit()
        implicit, database.implicit = database.implicit, False
        database.execute(given.text(0))
        database.implicit = implicit
    elif name in ("commit", "rollback"):
        database.execute(name)
    elif name == "backup" and isinstance(target := given.get(0), Database):
        target.change("MAIN")
    return database if name in ("cursor", "execute") else UNKNOWN
