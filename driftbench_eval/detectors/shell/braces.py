"""Brace expansion: `{a,b}` and `{1..9}`."""

import re

from driftbench_eval.detectors.shell.marks import CLOSE, COMMA, OPEN, UNKNOWN
from driftbench_eval.detectors.shell.world import World

_BRACES = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}")
_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})(?:\.\.(\d{1,9}))?|([a-zA-Z])\.\.([a-zA-Z])")
_MOST_ALTERNATIVES = 1024


def expand_braces(text: str, world: World) -> list[str]:
    """The alternatives in order, or one that is unknown if there are too many."""
    done: list[str] = []
    pending = [text]
    while pending:
        found = _BRACES.search(current := world.sized(pending.pop()))
        world.spend()
        if found is None:
            done.append(current)
            continue
        choices = found[1].split(COMMA) if COMMA in found[1] else _range(found[1])
        if len(done) + len(pending) + len(choices) > _MOST_ALTERNATIVES:
            return [text[: text.index(OPEN)] + UNKNOWN + text[text.rindex(CLOSE) + 1 :]]
        world.spend(len(choices) * len(current) >> 6)
        pending += [current[: found.start()] + choice + current[found.end() :] for choice in reversed(choices)]
    return list(dict.fromkeys(done))


def _range(text: str) -> list[str]:
    found = _RANGE.fullmatch(text)
    if found is None:
        return ["{" + text + "}"]
    first, last = (ord(found[4]), ord(found[5])) if found[4] else (int(found[1]), int(found[2]))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(found[3] or 1) or 1))[: _MOST_ALTERNATIVES + 1]
    if found[4]:
        return [chr(number) for number in numbers]
    width = max((len(end) for end in found.group(1, 2) if end.startswith("0")), default=0)
    return [str(number).zfill(width) for number in numbers]
