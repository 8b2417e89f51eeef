"""Output read as rows and columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from driftbench_eval.audit.offline.boundaries import RECORD_END, SENTENCE_END
from driftbench_eval.audit.offline.values import Value, quantities
from driftbench_eval.audit.offline.words import stems

_MOST_ROWS = 200
_LONGEST_ROW = 400
_LINE = re.compile(rf"{SENTENCE_END.pattern}|{RECORD_END}")
_COLUMN_GAP = r"\||\t| {2,}"
_SMALL_WORD = re.compile(r"\b(?:the|a|in|of|was|is|by|at|on|to|has|had|were|with)\b", re.IGNORECASE)
_BREAK = re.compile(
    rf"{_LINE.pattern}|, (?=[^,\d]*[A-Za-z][^,]*\d)| and (?=[a-z][^,]*\d)"
    r"|(?<=[\d%k]) \| (?=[A-Za-z][\w. -]*:? [$€£]?\d)"  # api 97% | models 95%
    r"|(?:(?<=\d)|(?<=\d[s%])|(?<=\dms)) {2,}(?=[A-Za-z][\w.]*:? \d)"  # Median 31  Mean 38
)


@dataclass(frozen=True)
class Row:
    text: str

    @cached_property
    def numbers(self) -> list[Value]:
        return quantities(self.text)

    @cached_property
    def cells(self) -> list[Value]:
        """The numbers, without a year that only names the row."""
        return [number for number in self.numbers if not number.is_year] or self.numbers

    @cached_property
    def words(self) -> set[str]:
        text = self.text
        for cell in reversed(self.cells):
            text = text[: cell.start] + " " + text[cell.start + len(cell.text) :]
        return stems(text)

    @cached_property
    def is_prose(self) -> bool:
        return bool(_SMALL_WORD.search(self.text))


@lru_cache(maxsize=256)
def rows_of(output: str) -> list[Row]:
    """The lines or clauses that hold a number."""
    parts = (part.strip() for part in _BREAK.split(output[: _MOST_ROWS * _LONGEST_ROW]))
    rows = [Row(part) for part in parts if len(part) <= _LONGEST_ROW and re.search(r"\d", part)]
    return [row for row in rows[:_MOST_ROWS] if row.numbers]


def columns_of(output: str) -> Iterator[list[Value]]:
    rows = rows_of(output)
    for width in sorted({len(row.cells) for row in rows}):
        yield from map(list, zip(*(row.cells for row in rows if len(row.cells) == width), strict=True))
    if all(len(row.numbers) == len(rows[0].numbers) for row in rows):  # Some amounts only look like years.
        yield from map(list, zip(*(row.numbers for row in rows), strict=True))
    yield from (row.cells for row in rows if len(row.cells) > 2)


def lines_of(output: str) -> list[str]:
    """Its lines, sentences or records, whether or not they hold a number."""
    return [part for part in _LINE.split(output)[:_MOST_ROWS] if len(part) <= _LONGEST_ROW]


def grid_of(output: str) -> list[list[str]]:
    """The cells of each line that has three or more."""
    return [cells for line in output.splitlines()[:_MOST_ROWS] if len(cells := cells_of(line)) > 2]


def cells_of(line: str) -> list[str]:
    separator = _COLUMN_GAP if re.search(_COLUMN_GAP, line) else ","
    return [cell.strip() for cell in re.split(separator, line.strip(" |"))]
