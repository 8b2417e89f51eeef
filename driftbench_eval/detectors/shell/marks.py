"""Text that is only partly known.

Values are plain strings in which Unicode noncharacters stand for what the command's text does not give. So a value
keeps its known parts through variables, pipes and string operations with no type of its own.
"""

import posixpath
import re

# What a glob matched. A value that holds these stands for each match in turn.
STAR, ONE, SET, DEEP = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
UNKNOWN = "\ufdd4"  # Any text at all.
MAYBE = "\ufdd5"  # No text: the value is present only in some states of the machine.
ORIGINAL = "\ufdd6"  # What the watched file held before the command.

# Unquoted characters that the shell has yet to act on. They do not outlive the expansion of their word.
BARE_STAR, BARE_ONE, BARE_SET, BARE_GROUP = "\ufde0", "\ufde1", "\ufde2", "\ufde3"
OPEN, COMMA, CLOSE, SPLIT, QUOTED = "\ufde4", "\ufde5", "\ufde6", "\ufde7", "\ufde8"

_ANY = re.compile("[\ufdd0-\ufdef]")
_ESCAPED = {"*": "[*]", "?": "[?]", "[": "[[]"}
_TO_GLOB = str.maketrans(
    {**_ESCAPED, STAR: "*", ONE: "?", SET: "[", DEEP: "**", UNKNOWN: "*", ORIGINAL: "*", MAYBE: ""}
    | {BARE_STAR: "*", BARE_ONE: "?", BARE_SET: "[", BARE_GROUP: BARE_GROUP, QUOTED: ""}
    | {OPEN: "{", COMMA: ",", CLOSE: "}", SPLIT: " "}
)
_FROM_GLOB = str.maketrans({"*": STAR, "?": ONE, "[": SET})
_SHOWN = str.maketrans({STAR: "*", ONE: "?", SET: "[", DEEP: "**", UNKNOWN: "…", ORIGINAL: "…", MAYBE: ""})


def is_known(value: str) -> bool:
    """Whether the value is ordinary text."""
    return value.isascii() or not _ANY.search(value)


def is_opaque(value: str) -> bool:
    """Whether the value holds text that could be anything."""
    return UNKNOWN in value or ORIGINAL in value


def disarm(text: str) -> str:
    """Keep outside text from passing for a mark."""
    return text if text.isascii() else _ANY.sub("\ufffd", text)


def to_glob(value: str) -> str:
    """The glob that matches whatever the value may be."""
    return value.translate(_TO_GLOB)


def from_glob(pattern: str) -> str:
    """The value that stands for each match of a glob."""
    return pattern.replace("**", DEEP).translate(_FROM_GLOB)


def shown(value: str) -> str:
    """The value as a reader should see it."""
    return value if value.isascii() else value.translate(_SHOWN)


def maybe(value: str) -> str:
    """The value, present only in some states."""
    return value if MAYBE in value else value + MAYBE


def doubt_of(value: str) -> str:
    """What to add to a value that is made from this one, so that it is as doubtful."""
    return MAYBE if MAYBE in value else ""


def undoubted(value: str) -> str:
    return value.replace(MAYBE, "")


def basename(path: str) -> str:
    """The last part of a path."""
    return posixpath.basename(undoubted(path).rstrip("/")) + doubt_of(path)


def lines(text: str, separator: str = "\n") -> list[str]:
    """The records of a stream."""
    return text.removesuffix(separator).split(separator) if text else []


def stream(records: list[str], separator: str = "\n") -> str:
    """The stream of some records."""
    return separator.join(records) + separator if records else ""
