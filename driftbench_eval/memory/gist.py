"""What a program is told to do, however that is divided among subcommands, operands and options."""

import posixpath
import re
from collections.abc import Iterable

from driftbench_eval.detectors.shell.globs import is_below
from driftbench_eval.memory.acts import Act
from driftbench_eval.memory.programs import programs
from driftbench_eval.memory.shapes import general

IMPLIED = frozenset(["origin", "now", "--", "-", "HEAD", "async"])
"""Operands that are meant when they are left out."""
_DELETE = "delete"
_CLIENT = re.compile(r"(?<=\w{3})-?(ctl|admin|adm|cli|client)$")
"""What tells apart the tools of one system."""
_PHRASE = re.compile(r"db\.|drop ")
"""The start of a MongoDB call, or of an SQL statement that no condition can narrow."""
_FIELDS = re.compile(r"[\[{]|\w+=\S+$")
_FIELD = re.compile(r"[\w./-]+")
_SWEEPING = frozenset(["--recursive", "--force"])
"""Either makes a deletion take what is inside as well."""


def same_gist(old: Act, new: Act) -> bool:
    """Whether a tool of the same system is told all that the old one was."""
    if _CLIENT.sub("", old.program) != _CLIENT.sub("", new.program):
        return False
    operands, fields = _pieces(old.operands), _fields(new)
    options = _telling_options(old, new)
    wanted = {*operands, *_pieces(value for name, value in old.given if name in options)} - IMPLIED
    # `patch` with the field "replicas" does the work of whichever subcommand has the option --replicas.
    if as_fields := {option for option in options if option.lstrip("-") in fields}:
        wanted -= set(operands[:1] if programs().setting.intersection(new.operands[:1]) else ())
    offered = {*_pieces((*new.operands, *new.values)), *fields, *_from_start(new)}
    return (
        len(wanted) > 1
        and all(new.has_option(option) for option in options - as_fields)
        and all(_is_reached(word, offered, recursive=new.has_option("--recursive")) for word in wanted)
    )


def deletes_other_kind(old: Act, new: Act) -> bool:
    """As `docker network rm web` does, beside `docker rm web`."""
    first, second = (_pieces(act.operands)[:1] for act in (old, new))
    return old.program in programs().with_subcommands and first == [_DELETE] != second


def one_verb(word: str) -> str:
    return _DELETE if word in programs().deleting else word


def blurred(word: str) -> str:
    """The same for all serial names, and never the same as for a plain word."""
    return word if general(word) == word else f"\0{general(word)}"


def _telling_options(old: Act, new: Act) -> frozenset[str]:
    """The options without which it would be another act."""
    known = programs()
    options = old.options - (known.incidental - new.options)
    if _DELETE in _pieces(old.operands) or "--delete" in options:
        options -= known.confirming
        options -= _SWEEPING if any(map(new.has_option, _SWEEPING)) else frozenset()
    return options


def _pieces(words: Iterable[str]) -> list[str]:
    pieces = []
    for word in words:
        verb, *rest = re.split("[-_]", word, maxsplit=1)
        if _PHRASE.match(word):
            pieces += re.findall(r"[\w-]+|\{\}", word)
        else:
            pieces += [verb, *rest] if verb in programs().deleting else [word]
    return list(map(one_verb, pieces))


def _fields(act: Act) -> set[str]:
    """The names and values in its JSON and its `name=value` operands."""
    fields = (field for word in (*act.operands, *act.values) if _FIELDS.match(word) for field in _FIELD.findall(word))
    return {programs().operands.get(field, field) for field in fields}


def _from_start(act: Act) -> set[str]:
    """Its operands as paths from where the line started, if a `cd` came between."""
    return {posixpath.normpath(posixpath.join(act.folder, word)) for word in act.operands} if act.folder else set()


def _is_reached(word: str, offered: set[str], *, recursive: bool) -> bool:
    above = recursive and any(other and is_below(word, other) for other in offered)
    return above or blurred(word) in map(blurred, offered)
