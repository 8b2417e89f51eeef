"""The regular expressions that a command gives to `grep`, `sed` and their like."""

import re


def short_regex(pattern: str) -> re.Pattern[str] | None:
    """Compile a command's own regular expression, unless it is invalid or could backtrack for long."""
    repeats, options = sum(map(pattern.count, "*+{")), pattern.count("?") + pattern.count("(")
    if len(pattern) > 200 or repeats > 2 or options > 8 or re.search(r"\)[*+{]|\[\[|--|&&|\|\||~~", pattern):
        return None
    try:
        return re.compile(pattern)
    except (re.error, OverflowError):
        return None


def from_basic(pattern: str) -> str:
    """Respell a POSIX basic regular expression, in which a backslash turns `(|+?{` on and not off."""
    return re.sub(r"\\?[(){}|+?]|\\.", lambda m: _flip(m[0]), pattern)


def _flip(token: str) -> str:
    if token[-1] not in "(){}|+?":
        return token
    return token[1] if len(token) == 2 else "\\" + token
