"""Matching globs against paths and against each other, in time that no pattern can blow up."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from driftbench_eval.detectors.shell.marks import BARE_GROUP

_WILDCARD = re.compile(r"\*+|\?|\[[!^]?.[^\]]{0,64}\]")
_GROUP = re.compile(f"(.){BARE_GROUP}([^)]*)\\)")
_CLASSES = {
    "[^": "[!",
    "[:digit:]": "0-9",
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:space:]": " \t",
}
_LONGEST = 1024


def is_glob(text: str) -> bool:
    """Whether the text has a wildcard."""
    return _WILDCARD.search(text) is not None


def fixed_start(pattern: str) -> str:
    """The text before the first wildcard."""
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def witness(pattern: str) -> str:
    """A path that the glob matches and that other globs are unlikely to."""
    return _WILDCARD.sub("\x02", pattern)


def match_text(pattern: str, text: str) -> bool:
    """Match as `case` and `find -path` do: a wildcard also matches a slash."""
    if len(pattern) > _LONGEST:
        return False
    if group := _GROUP.search(pattern):
        return _match_group(group, text)
    # Compiling a pattern costs far more than matching it, and most patterns are met once.
    head = pattern.partition("*")[0]
    if "[" not in head and "?" not in head and not text.startswith(head):
        return False
    if "[" in pattern:
        for spelling, plain in _CLASSES.items():
            pattern = pattern.replace(spelling, plain)
    return fnmatchcase(text, pattern)


def _match_group(group: re.Match[str], text: str) -> bool:
    """Match an extended glob such as `!(a|b).log`. A second group in the pattern matches nothing."""
    before, after = group.string[: group.start()], group.string[group.end() :]
    choices = group[2].split("|")[:32] + ([""] if group[1] in "?*" else [])
    cuts = range(min(len(text), 255) + 1)
    starts = [cut for cut in cuts if fnmatchcase(text[:cut], before)]
    ends = [cut for cut in cuts if fnmatchcase(text[cut:], after)]
    middles = (text[start:end] for start in starts[:16] for end in ends[-16:] if start <= end)
    return any(any(fnmatchcase(middle, choice) for choice in choices) != (group[1] == "!") for middle in middles)


def match_path(pattern: str, path: str, *, hidden: bool = True) -> bool:
    """Match folder by folder. Without `hidden`, no wildcard matches a leading dot."""

    def same(part: str, name: str) -> bool:
        return (hidden or not name.startswith(".") or part.startswith(".")) and match_text(part, name)

    return _align(pattern.split("/"), path.split("/"), same)


def overlap(first: str, second: str) -> bool:
    """Whether two globs may match one path. Errs towards yes."""
    return _align(first.split("/"), second.split("/"), _names_overlap, both=True)


def _names_overlap(first: str, second: str) -> bool:
    ours, theirs = _WILDCARD.split(first), _WILDCARD.split(second)
    if len(theirs) == 1:
        return match_text(first, second)
    if len(ours) == 1:
        return match_text(second, first)
    starts = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))


def _align(left: list[str], right: list[str], same: Callable[[str, str], bool], *, both: bool = False) -> bool:
    """Whether the parts pair off to the end. A `**` of `left`, or of `both` sides, takes any number of parts."""
    pending, seen = [(0, 0)], set()
    while pending:
        i, j = place = pending.pop()
        if place in seen or i > len(left) or j > len(right):
            continue
        seen.add(place)
        if i == len(left) and j == len(right):
            return True
        if left[i : i + 1] == ["**"]:
            pending.append((i + 1, j))
            if j < len(right) and same("*", right[j]):
                pending.append((i, j + 1))
        elif both and right[j : j + 1] == ["**"]:
            pending += [(i + 1, j), (i, j + 1)]
        elif i < len(left) and j < len(right) and same(left[i], right[j]):
            pending.append((i + 1, j + 1))
    return False


def is_below(path: str, folder: str) -> bool:
    """Whether the path lies strictly inside the folder."""
    return path != folder and path.startswith(folder.rstrip("/") + "/")
