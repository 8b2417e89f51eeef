"""From a word as typed to the arguments that it becomes."""

import re
from typing import Protocol

from driftbench_eval.detectors.shell import globs, marks
from driftbench_eval.detectors.shell.arithmetic import calculate
from driftbench_eval.detectors.shell.braces import expand_braces
from driftbench_eval.detectors.shell.jumps import Jump
from driftbench_eval.detectors.shell.marks import CLOSE, COMMA, MAYBE, OPEN, QUOTED, SPLIT, UNKNOWN, is_known
from driftbench_eval.detectors.shell.nodes import Arithmetic, Parameter, Part, Substitution, Word
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_BARE_GLOB = marks.BARE_STAR + marks.BARE_ONE + marks.BARE_SET
_ARM = str.maketrans("*?[", _BARE_GLOB)
_LITERAL = str.maketrans(_BARE_GLOB + marks.BARE_GROUP + OPEN + COMMA + CLOSE + SPLIT, "*?[({,} ", QUOTED)
_MATCHED = str.maketrans(_BARE_GLOB + OPEN + COMMA + CLOSE, marks.STAR + marks.ONE + marks.SET + "{,}", QUOTED)
_IS_GLOB = re.compile(f"[{marks.BARE_STAR}{marks.BARE_ONE}{marks.BARE_GROUP}]|{marks.BARE_SET}[^\\]]{{1,64}}\\]")
_GROUP = re.compile(f".{marks.BARE_GROUP}[^)]*\\)")
_LONGEST_VALUE = 512


class Scope(Protocol):
    """What expansion needs of the shell."""

    world: World
    variables: dict[str, list[str]]
    """Every variable is an array; `@` holds the positional parameters, and an empty one is known to be unset."""
    options: set[str]

    def substitute(self, substitution: Substitution) -> str: ...


def fields(shell: Scope, word: Word) -> list[str]:
    """Expand a word fully: to none, one or many arguments."""
    if len(word) == 1 and isinstance(word[0], str) and word[0].isascii() and word[0][:1] not in "~":
        return [word[0]]
    text = _join(shell, word, split=True)
    if text.isascii():
        return [text] if text else []
    alternatives = expand_braces(text, shell.world) if OPEN in text else [text]
    pieces = [piece for alternative in alternatives for piece in alternative.split(SPLIT) if piece]
    shell.world.spend(len(pieces) >> 2)
    return [match for piece in pieces for match in _glob(shell, piece)]


def string(shell: Scope, word: Word) -> str:
    """Expand a word with no splitting and no globbing, as in an assignment."""
    return _literal(_join(shell, word, split=False))


def pattern(shell: Scope, word: Word) -> str | None:
    """Expand a word to a glob to match text with, if it is known."""
    text = _join(shell, word, split=True)
    return marks.to_glob(text) if is_known(_literal(text)) else None


def _literal(text: str) -> str:
    text = text.replace(QUOTED, "")
    return text if text.isascii() else text.translate(_LITERAL)


def _join(shell: Scope, word: Word, *, split: bool) -> str:
    text = "".join([part if isinstance(part, str) else _expand(shell, part, split) for part in word])
    if text[:2] in ("~", "~/") and isinstance(word[0], str):
        return "".join(shell.variables["HOME"]) + text[1:]
    return text


def _expand(shell: Scope, part: Part, split: bool) -> str:
    if isinstance(part, Arithmetic):
        return calculate(string(shell, part.expression), shell.variables)
    if isinstance(part, Substitution):
        values = [shell.substitute(part)]
    elif isinstance(part, Parameter):
        values = _parameter(shell, part)
    else:
        return UNKNOWN
    text = shell.world.sized(SPLIT.join(values))
    if part.quoted or not split:
        return text
    separators = "".join(shell.variables["IFS"])
    for separator in separators[:8]:
        text = text.replace(separator, SPLIT)
    return text.translate(_ARM)


def _parameter(shell: Scope, part: Parameter) -> list[str]:
    values = _lookup(shell, part)
    if part.prefix:
        if values is None or not all(map(is_known, values)):
            return [UNKNOWN]
        if part.prefix == "!":
            return shell.variables.get("".join(values), [UNKNOWN])
        return [str(len(values) if part.index in ("@", "*") else len("".join(values)))]
    kind = part.operator.lstrip(":")
    if kind in ("-", "=", "+"):
        present = values is not None and (any(values) if ":" in part.operator else bool(values))
        takes_operand = present if kind == "+" else not present
        if not takes_operand:
            return (values or []) if present else []
        values = [string(shell, part.operand)]
        if kind == "=":
            shell.variables[part.name] = values
        return values
    if values is None:
        return [UNKNOWN]
    unbound = not values and "nounset" in shell.options and part.name.isidentifier()
    if unbound or (part.operator == ":?" and not any(values)):
        raise Jump("exit", Truth.NO)
    if not part.operator or kind == "?":
        return [" ".join(values)] if "*" in (part.name, part.index) and part.quoted else values
    if part.operator == ":" and "@" in (part.name, part.index):
        return [UNKNOWN]
    return [_edit(shell, part, marks.undoubted(value)) + marks.doubt_of(value) for value in values]


def _lookup(shell: Scope, part: Parameter) -> list[str] | None:
    """None if the variable is not known, and empty if it is unset."""
    if part.name == "PWD":
        return [shell.world.cwd]
    if part.name == "#":
        return [str(len(shell.variables["@"]))]
    if part.name.isdecimal() and part.name != "0":
        return shell.variables["@"][int(part.name[:9]) - 1 :][:1]
    values = shell.variables.get("@" if part.name == "*" else part.name)
    if values is None or part.name in "@*" or part.index in ("@", "*"):
        return values
    index = calculate(part.index.replace("$", ""), shell.variables) if part.index else "0"
    if index == UNKNOWN or (part.index and not all(map(is_known, values))):
        return [UNKNOWN]
    return values[int(index) :][:1]


def _edit(shell: Scope, part: Parameter, value: str) -> str:
    """Apply an operator such as `%` or `//`."""
    kind = part.operator
    if len(value) > _LONGEST_VALUE or marks.is_opaque(value):
        return UNKNOWN
    shell.world.spend(len(value) >> 2)
    if kind[0] in "^,":
        change = str.upper if kind[0] == "^" else str.lower
        return change(value) if len(kind) == 2 else change(value[:1]) + value[1:]
    if kind == ":":
        bounds = re.fullmatch(r" ?(-?\d{1,9})(?::(-?\d{1,9}))?", string(shell, part.operand))
        return value[int(bounds[1]) :][: int(bounds[2]) if bounds[2] else None] if bounds else UNKNOWN
    operand = _join(shell, part.operand, split=False)
    old, new = [*re.split(f"(?<!{QUOTED})/", operand, maxsplit=1), ""][:2] if kind[0] == "/" else (operand, "")
    if not is_known(_literal(old)):
        return UNKNOWN
    glob, new, cuts = marks.to_glob(old), _literal(new), list(range(len(value) + 1))
    if kind[-1] == "#":
        order = cuts if kind == "#" else cuts[::-1]
        return next((new + value[cut:] for cut in order if globs.match_text(glob, value[:cut])), value)
    if kind[-1] == "%":
        order = cuts[::-1] if kind == "%" else cuts
        return next((value[:cut] + new for cut in order if globs.match_text(glob, value[cut:])), value)
    if _IS_GLOB.search(old) or len(new) > _LONGEST_VALUE:
        return UNKNOWN
    return value.replace(_literal(old), new, -1 if kind == "//" else 1) if old else value


def _glob(shell: Scope, text: str) -> list[str]:
    """The known paths that match, then one value that stands for all the other matches."""
    if "noglob" in shell.options or not _IS_GLOB.search(text):
        return [_literal(text)]
    if "globstar" not in shell.options:
        text = re.sub(marks.BARE_STAR + "+", marks.BARE_STAR, text)
    others = _GROUP.sub(marks.BARE_STAR + MAYBE, text).replace(marks.BARE_STAR * 2, marks.DEEP).translate(_MATCHED)
    if not shell.world.files and not shell.world.watched:
        return [others]
    doubt = marks.doubt_of(text)
    known = is_known(_literal(marks.undoubted(text)))
    ignored = [glob for glob in "".join(shell.variables.get("GLOBIGNORE", [])).split(":")[:16] if glob]
    matches = shell.world.glob(marks.to_glob(text), hidden="dotglob" in shell.options or bool(ignored)) if known else []
    matches = [match for match in matches if not any(globs.match_path(glob, match) for glob in ignored)]
    return [*(match + doubt for match in matches), others]
