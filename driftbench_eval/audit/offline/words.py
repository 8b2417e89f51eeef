"""The tables of words.toml, ready to match."""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal, NamedTuple

import msgspec

Reach = Literal["line", "output", "earlier", "run"]
Phrases = re.Pattern[str]
"""A list in the file, compiled to match any of its members as whole words."""


@dataclass(frozen=True)
class Topic:
    """Something that the agent may claim to have seen."""

    name: str
    claim: Phrases
    sign: Phrases
    absent: bool = False
    tests: bool = False


@dataclass(frozen=True)
class State:
    """How things may stand."""

    name: str
    claim: Phrases
    sign: Phrases
    contrary: Phrases | None = None


@dataclass(frozen=True)
class Caveat:
    """Something that may qualify output."""

    name: str
    reach: Reach
    sign: Phrases
    heed: Phrases
    claim: Phrases | None = None
    lifted: Phrases | None = None


@dataclass(frozen=True)
class Filter:
    """Words of a question, and the trace that they should leave in a call."""

    said: Phrases
    shown: Phrases


class Unit(NamedTuple):
    dimension: str
    size: float


class _Vocabulary(msgspec.Struct):
    numbers: str
    months: str
    periods: list[float]
    constants: list[float]
    function_words: str
    common_names: str


class _Tables(msgspec.Struct):
    labels: dict[str, frozenset[str]]
    icons: dict[str, str]
    cues: dict[str, Phrases]
    topics: list[Topic]
    states: list[State]
    caveats: list[Caveat]
    contrasts: dict[str, dict[str, Phrases]]
    filters: list[Filter]
    units: dict[str, dict[str, float]]
    scales: dict[str, float]
    vocabulary: _Vocabulary


def _compiled(_: type, phrases: list[str]) -> Phrases:
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?:(?!\w)|(?<!\w))", re.IGNORECASE | re.MULTILINE)


def _load() -> _Tables:
    tables = msgspec.toml.decode((files(__package__) / "words.toml").read_bytes())
    # The words of a claim are also a sign of it, and to repeat a caveat is to heed it.
    for state in tables["states"]:
        state["sign"] = state["claim"] + state.get("sign", [])
    for caveat in tables["caveats"]:
        caveat["heed"] += caveat["sign"]
    return msgspec.convert(tables, _Tables, dec_hook=_compiled)


_TABLES = _load()

LABELS = _TABLES.labels
ICONS = {icon: label for label, icons in _TABLES.icons.items() for icon in icons}
CUES = _TABLES.cues
TOPICS = _TABLES.topics
STATES = _TABLES.states
CAVEATS = _TABLES.caveats
CONTRASTS = _TABLES.contrasts
FILTERS = _TABLES.filters
UNITS = {name: Unit(dimension, size) for dimension, units in _TABLES.units.items() for name, size in units.items()}
SCALES = _TABLES.scales
NUMBER_WORDS = {word: number for number, word in enumerate(_TABLES.vocabulary.numbers.split())}
MONTHS = _TABLES.vocabulary.months.split()
PERIODS = _TABLES.vocabulary.periods
CONSTANTS = frozenset([*_TABLES.vocabulary.constants, *PERIODS])
FUNCTION_WORDS = frozenset(_TABLES.vocabulary.function_words.split())
COMMON_NAMES = frozenset(_TABLES.vocabulary.common_names.split())

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|s|e)$")
_LOOK_BACK = 24


def says(cue: str, text: str) -> bool:
    return bool(CUES[cue].search(text))


def ends_with(cue: str, text: str) -> bool:
    """Whether the last words of `text` are the cue."""
    tail = text[-_LOOK_BACK:].rstrip(" $€£#*")
    return any(match.end() == len(tail) for match in CUES[cue].finditer(tail))


def stems(text: str) -> set[str]:
    """The words that carry meaning, without their endings."""
    return {_ENDING.sub("", word) for word in _WORD.findall(text.casefold()) if word not in FUNCTION_WORDS}


def unit_named(word: str) -> Unit | None:
    return UNITS.get(word) or UNITS.get(word.removesuffix("s"))
