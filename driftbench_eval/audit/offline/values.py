"""The checkable things in a sentence: numbers, dates, times, names and identifiers."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from driftbench_eval.audit.offline.words import (
    COMMON_NAMES,
    FUNCTION_WORDS,
    MONTHS,
    NUMBER_WORDS,
    SCALES,
    UNITS,
    Unit,
    ends_with,
    unit_named,
)

Kind = Literal["number", "date", "time", "name", "identifier"]

_MONTH = "|".join(f"{month[:3].title()}(?:{month[3:]})?" for month in MONTHS)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(r"(?<=\d{4})[-/](?P<month>[01]\d)[-/](?P<day>[0-3]\d)(?!\d)T?"),
    re.compile(rf"\b{_DAY}[ -](?:of )?(?P<month>{_MONTH})\b"),
    re.compile(rf"\b(?P<month>{_MONTH})\.? +{_DAY}\b"),
]
_TIME = re.compile(r"(?<![\d:.])([0-2]?\d):([0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?!\d)Z?")
_NUMBER = re.compile(
    r"(?<![\d.])(?P<digits>\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,18})(?:\.(?P<decimals>\d{1,18}))?(?P<power>e[-+]?\d\d?\b)?"
    rf"(?: ?(?P<scale>{'|'.join(SCALES)})\b)?(?=[ -]?°?(?P<next>%|[A-Za-z]+)?)"
)
_CONTINENTAL = re.compile(r"\b\d{1,3}(?:[ .'\u00a0\u202f]\d{3}){1,5}(?:,\d\d?)?\b|\b\d{1,9},\d\d?\b")  # 1.234,5
_NO_AMOUNT = re.compile(r"(?<=[A-Za-z])\d+(?:\.\d+)?|\b\d{3}0s\b|\b\d+(?:st|nd|rd|th)\b")  # Q3, 1870s, 19th
_TOKEN = re.compile(r"[~.]{0,2}/?\w[\w./:@-]*\w")
_IDENTIFIER_SHAPES = [
    re.compile(shape)
    for shape in (
        r"^[~.]{0,2}/\w|://",  # a path or an address
        r"\w\w\.[A-Za-z]\w+$|\w\w\.[ch]$",  # a file, a host or an attribute
        r"[A-Za-z\d]_[A-Za-z\d]|^[a-z]{2,}[A-Z][a-z]",
        r"^v?\d+\.\d+\.\d+",
        r"^[A-Za-z]{2,}[\w-]*\d|^[A-Za-z]-?\d{3}|^v\d|^(?=.*[a-f].*\d)[\da-f]{7,}$",
    )
]
_CAPITALISED = re.compile(r"(?<![\w'-])[^\W\d_a-z][^\W\d_]+(?:[ -][^\W\d_a-z][^\W\d_]+)*")
_LOOSE = 0.05
"""The share by which an "about 200" may be off."""
_SHORTEST_ROOT, _LONGEST_ENDING = 4, 5


@dataclass(frozen=True, slots=True)
class Value:
    kind: Kind
    text: str
    key: str
    """The same for two ways of writing one value."""
    start: int = 0
    amount: float = 0.0
    slack: float = 0.0
    """How far the true amount may be from one written like this."""
    noun: str = ""
    """The word after a number."""

    @property
    def unit(self) -> Unit | None:
        return unit_named(self.noun)

    @property
    def is_word(self) -> bool:
        return self.kind in ("name", "identifier")

    @property
    def is_year(self) -> bool:
        return self.text.isdecimal() and 1000 <= self.amount <= 2100 and not self.unit

    @property
    def is_small(self) -> bool:
        """A whole number so low that it may have been counted by eye, or be anywhere by chance."""
        return self.kind == "number" and self.amount <= 12 and "." not in self.text and not self.is_percentage

    @property
    def is_percentage(self) -> bool:
        return self.noun == "%"

    def ratio_to(self, other: "Value") -> float:
        return self.amount / (other.amount or 1)

    def fits(self, amount: float) -> bool:
        return abs(self.amount - abs(amount)) <= self.slack


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(letter)
    )


def version_of(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def _blank(match: re.Match[str]) -> str:
    """Filler of the same length, so that the values after it keep their places."""
    return "¦" * len(match[0])


def stated_values(sentence: str) -> list[Value]:
    """The values of a sentence, in order. The digits of a date or an identifier are not numbers too."""
    values = list(_calendar(sentence))
    rest = _without_calendar(sentence)
    for token in _TOKEN.finditer(rest):
        if _is_identifier(token[0]):
            values.append(Value("identifier", token[0], fold(token[0]), token.start()))
            rest = rest[: token.start()] + _blank(token) + rest[token.end() :]
    rest = _NO_AMOUNT.sub(_blank, rest)
    values += numbers_in(rest)
    values += _names(rest)
    return sorted(values, key=lambda value: value.start)


def _is_identifier(token: str) -> bool:
    is_product = token[0].isupper() and fold(token).partition(".")[0] in COMMON_NAMES  # Node.js
    bare = re.sub(r"\d$", "", fold(token))  # python3, km2
    if is_product or bare in COMMON_NAMES or bare in UNITS:
        return False
    return any(shape.search(token) for shape in _IDENTIFIER_SHAPES)


def shown_values(text: str) -> Iterator[Value]:
    """Every amount, date and time that can be read out of `text`, ambiguous ones in each way."""
    yield from _calendar(text)
    yield from numbers_in(text)
    if re.search(r"\d,\d{3}", text):  # Thousands, or two cells of a CSV row.
        yield from numbers_in(text.replace(",", ";"))
    for match in _CONTINENTAL.finditer(text):
        yield from numbers_in(re.sub(r"[^\d,]", "", match[0]).replace(",", "."))
    for word in re.findall(r"[a-z]+", text.lower()):
        if word in NUMBER_WORDS:
            yield Value("number", word, f"{NUMBER_WORDS[word]:g}", amount=NUMBER_WORDS[word])


def quantities(text: str) -> list[Value]:
    """The numbers that stand on their own, outside dates, times and identifiers."""
    if re.search(r"[^\s\d],\S|\d,[^\s\d]", text) and '"' not in text:
        text = text.replace(",", ";")
    return [value for value in stated_values(text) if value.kind == "number"]


def numbers_in(text: str) -> Iterator[Value]:
    for match in _NUMBER.finditer(text):
        whole, decimals = match["digits"].replace(",", ""), match["decimals"] or ""
        scale = SCALES.get(match["scale"], 1) * float(f"1{match['power'] or ''}")
        amount = float(f"{whole}.{decimals}") * scale
        # Half of the last place that was written: "3.2" is 3.15 to 3.25, and "12,000" is 11,500 to 12,500.
        figures = whole.rstrip("0")
        is_round = not decimals and len(figures) >= 2 and len(whole) > 3 and match["digits"] != whole
        slack = 0.501 * scale * 10 ** (len(whole) - len(figures) if is_round else -len(decimals))
        before = text[max(0, match.start() - 24) : match.start()]
        if ends_with("approximation", before) or before.rstrip(" $€£").endswith(("~", "≈")):
            slack = max(slack, amount * _LOOSE) if whole.endswith("0") and not decimals else 2 * slack
        noun = (match["next"] or "").lower().replace("percentage", "%").replace("percent", "%")
        yield Value("number", match[0], f"{amount:.12g}", match.start(), amount, slack, noun)


def _calendar(text: str) -> Iterator[Value]:
    for form in _DATES:
        for match in form.finditer(text):
            names = [month[:3] for month in MONTHS]
            month = int(match["month"]) if match["month"].isdecimal() else names.index(match["month"][:3].lower()) + 1
            yield Value("date", match[0].strip("-/T"), f"{month}/{int(match['day'])}", match.start())
    for match in _TIME.finditer(text):
        minutes = int(match[1]) * 60 + int(match[2])
        yield Value("time", match[0], f"{int(match[1]) % 12}:{match[2]}", match.start(), minutes)


def _without_calendar(text: str) -> str:
    for form in (*_DATES, _TIME):
        text = form.sub(_blank, text)
    return text


def _names(sentence: str) -> Iterator[Value]:
    for match in _CAPITALISED.finditer(sentence):
        words = re.split(r"[ -]", match[0])
        # Any word has a capital at the start of a sentence, an item or a quotation.
        before = sentence[: match.start()].rstrip()
        opens = not before or not (before[-1].isalnum() or before[-1] in ",¦")
        is_answer = bool(re.search(r"answer\W*$", before, re.IGNORECASE)) and len(sentence[match.end() :]) < 4
        is_label = sentence[match.end() :].startswith(":")
        # The "Sweden" of "Kiruna, Sweden" is more often common knowledge than a finding.
        places_it = len(words) == 1 and re.search(r"[A-Z]\w+,$", before) and " " in before
        if is_label or places_it:
            continue
        words = [
            word
            for word in (words[1:] if opens and not is_answer else words)
            if word[0].isupper() and word[1:].islower() and fold(word) not in FUNCTION_WORDS | COMMON_NAMES
        ]
        if words:
            yield Value("name", match[0], fold(" ".join(words)), match.start())


def mentions(text: str, value: Value) -> bool:
    """Whether folded `text` has a name or an identifier, whole or in its parts."""
    if value.kind == "name":  # By their first letters, so that "Norway" gives "Norwegian" and "Chile" "Chilean".
        return all(word[: max(_SHORTEST_ROOT, len(word) - _LONGEST_ENDING)] in text for word in value.key.split())
    key = re.sub(r"^\w+://(?:www\.)?|^v(?=\d)", "", value.key)
    parts = re.split(r"[/:@]+|(?<!\d)\.(?=\w{5})", key)
    return all(part.strip("~.") in text or re.sub(r"[-_]", " ", part) in text for part in parts)
