"""`test`, `[` and `[[`."""

import operator
import re
from collections.abc import Callable

from driftbench_eval.detectors.shell import globs, marks
from driftbench_eval.detectors.shell.marks import ORIGINAL, is_known, is_opaque
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_NUMERIC: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}


def evaluate(world: World, words: list[str], *, patterns: bool = False) -> Truth:
    """The truth of a test. With `patterns`, the right side of `==` is a glob."""
    world.spend(len(words))
    for joiners, combine in ((("||", "-o"), max), (("&&", "-a"), min)):
        depth = 0
        for at, word in enumerate(words):
            depth += (word == "(") - (word == ")")
            if word in joiners and not depth and 0 < at < len(words) - 1:
                return combine(evaluate(world, side, patterns=patterns) for side in (words[:at], words[at + 1 :]))
    match words:
        case []:
            return Truth.NO
        case ["!", _, *_]:
            return evaluate(world, words[1:], patterns=patterns).negated()
        case ["(", *inner, ")"]:
            return evaluate(world, inner, patterns=patterns)
        case [value] | ["-n", value]:
            return Truth.UNKNOWN if is_opaque(value) else Truth.of(bool(value))
        case ["-z", value]:
            return Truth.UNKNOWN if is_opaque(value) else Truth.of(not value)
        case [flag, name]:
            return _file_test(world, flag, name)
        case [left, sign, right]:
            return _compare(world, marks.undoubted(left), sign, marks.undoubted(right), patterns)
    return Truth.UNKNOWN


def _file_test(world: World, flag: str, name: str) -> Truth:
    exists = world.exists(name)
    if exists is Truth.NO or flag in ("-e", "-r", "-w"):
        return exists
    if exists is not Truth.YES:
        return exists if flag == "-f" else Truth.UNKNOWN
    content = world.files.get(world.resolve(name))
    if flag in ("-f", "-d"):
        return Truth.of((content is not None) == (flag == "-f"))
    if flag == "-s" and content is not None:
        return Truth.LIKELY if content == ORIGINAL else Truth.of(bool(content) if is_known(content) else None)
    return Truth.UNKNOWN


def _compare(world: World, left: str, sign: str, right: str, patterns: bool) -> Truth:
    if not is_known(left + right):
        return Truth.UNKNOWN
    if sign in ("=", "==", "!="):
        return Truth.of((globs.match_text(right, left) if patterns else left == right) != (sign == "!="))
    if sign == "=~":
        return world.search(right, left)
    if sign in _NUMERIC and all(re.fullmatch(r"-?\d{1,18}", side) for side in (left, right)):
        return Truth.of(_NUMERIC[sign](int(left), int(right)))
    return Truth.UNKNOWN
