"""A value that is in the output, but belongs to another row, line, column or person."""

import re

from driftbench_eval.audit.offline.events import Statement
from driftbench_eval.audit.offline.tables import Row, cells_of, grid_of, lines_of, rows_of
from driftbench_eval.audit.offline.values import Value, fold, quantities, stated_values
from driftbench_eval.audit.offline.words import CUES, MONTHS, says, stems

_CREDIT = re.compile(r"(\w+ed|written|built|led|won)(?: in \d{4})? by ((?:[A-Z][\w'.-]* ?){1,4})")
_CLAUSE = re.compile(r"[,;] | (?:and|but|while|whereas|versus|vs\.?|against|than|compared|from|to) |[()]")


def rightful_row(value: Value, statement: Statement, output: str) -> tuple[Row, Value] | None:
    """The row that the statement speaks of, with its value, if `value` was taken from another."""
    rows = rows_of(output)
    holders = [row for row in rows if any(cell.key == value.key for cell in row.cells)]
    if len(holders) != 1:
        return None
    [holder] = holders
    place = [cell.key for cell in holder.cells].index(value.key)
    taken = holder.cells[place]
    clause = next((part for part in _CLAUSE.split(statement.text) if value.text in part), statement.text)
    named = stems(clause.replace(value.text, " "))
    for row in rows:
        if row is holder or len(row.cells) != len(holder.cells):
            continue
        rival = row.cells[place]
        is_alike = (rival.is_year, rival.unit, rival.is_percentage) == (value.is_year, taken.unit, value.is_percentage)
        if not is_alike or rival.key in statement.keys:
            continue
        own, theirs = holder.words - row.words, row.words - holder.words
        if row.is_prose or holder.is_prose:
            # Prose names its subject once and then says "it", so only the words just before each number tell.
            theirs &= _leading(row, rival)
            if not theirs <= statement.stems:  # One shared word, such as "limit", does not make it the same thing.
                continue
            own = {word for word in own - stems(" ".join(MONTHS)) if not word.isdecimal() or len(word) > 2}
            if not own & _leading(holder, taken) or not 0.01 < rival.ratio_to(value) < 100:
                continue
        if theirs & named and not own & statement.stems and _fits_best(row, rows, named):
            return row, rival
    return None


def _leading(row: Row, cell: Value) -> set[str]:
    """The words just before a number, and any heading of its row."""
    words = [word for word in row.text[: cell.start].split() if word[0].isalpha() and word.lower() not in MONTHS][-3:]
    heading, colon, _ = row.text[: cell.start].rpartition(": ")
    near = stems(" ".join(word for word in words if not word[0].isupper() or word is words[-1]))
    return near | stems(heading) if colon else near


def _fits_best(row: Row, rows: list[Row], named: set[str]) -> bool:
    return row.is_prose or all(len(other.words & named) < len(row.words & named) for other in rows if other is not row)


def rightful_line(value: Value, statement: Statement, output: str) -> tuple[str, Value] | None:
    """The line that the statement speaks of, with its date or identifier, if `value` was taken from another."""
    held = [(line, alike[0]) for line in lines_of(output) if len(alike := _alike(value, line)) == 1]
    holders = [line for line, other in held if other.key == value.key]
    if len(holders) != 1 or len(_alike(value, statement.text)) > 1 or says("negation", statement.text):
        return None
    named = {word for word in statement.stems if word.isalpha()} - stems(value.text)
    own = stems(holders[0])
    if named & own - set.intersection(*(stems(line) for line, _ in held)):
        return None
    # One word tells the lines of a list apart, but sentences share a word by chance.
    needed = 2 if Row(holders[0]).is_prose else 1
    rivals = [(line, other) for line, other in held if len(named & stems(line) - own) >= needed]
    return rivals[0] if len(rivals) == 1 else None


def _alike(value: Value, text: str) -> list[Value]:
    """The values of `text` that could stand in the place of `value`."""

    def shape(one: Value) -> str:
        return re.sub(r"\w+", "", one.key) if one.kind == "identifier" else one.kind

    return [other for other in stated_values(text) if other.kind == value.kind and shape(other) == shape(value)]


def rightful_cell(value: Value, statement: Statement, output: str) -> tuple[Row, Value] | None:
    """The cell under the heading that the statement names, if `value` was taken from another column of its row."""
    grid = grid_of(output)
    holders = [(cells, place) for cells in grid[1:] for place, cell in enumerate(cells) if _holds(cell, value.key)]
    if len(holders) != 1:
        return None
    [(cells, place)] = holders
    # pandas leaves the heading of the first column out.
    headings = [set(), *map(stems, grid[0])][-len(cells) :]
    if len(headings) != len(cells) or headings[place] & statement.stems - set.intersection(*headings[1:]):
        return None
    for heading, cell in zip(headings[1:], cells[1:], strict=True):
        rivals = quantities(cell)
        alike = len(rivals) == 1 and not rivals[0].is_year and 0.2 < rivals[0].ratio_to(value) < 5
        is_series = len(heading) == len(headings[place]) and any(map(_has_digit, heading - headings[place]))
        if alike and is_series and heading <= statement.stems and rivals[0].key not in statement.keys:
            return Row(" ".join(cells)), rivals[0]
    return None


def _holds(cell: str, key: str) -> bool:
    return any(number.key == key for number in quantities(cell))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def rightful_name(value: Value, statement: Statement, output: str) -> str | None:
    """The "built by A" of output that also has "designed by B", for a statement that says B built it."""
    credits = [(stems(match[1]), fold(match[2]), match[0]) for match in _CREDIT.finditer(output)]
    surname = value.key.split()[-1]
    own = [role for role, name, _ in credits if surname in name]
    if not own or any(role & statement.stems for role in own) or fold(output).count(surname) > len(own):
        return None
    unnamed = ((role, text) for role, name, text in credits if name.split()[-1] not in fold(statement.text))
    return next((text for role, text in unnamed if role & statement.stems), None)


def outranking_row(statement: Statement, output: str) -> Row | None:
    """A row that beats the one that the statement calls the highest or the lowest, in the column that it means."""
    highest, lowest = says("highest", statement.text), says("lowest", statement.text)
    if highest == lowest or says("qualifier", statement.text) or says("denial", statement.text):
        return None
    rows = [row for row in rows_of(output) if not row.is_prose]
    rows = [row for row in rows if "total" not in row.text.lower() and row.words]
    shared = set.intersection(*(row.words for row in rows)) if rows else set()
    named = [row for row in rows if row.words - shared and row.words - shared <= statement.stems]
    if len(named) != 1:
        return None
    [chosen] = named
    places = [place for place, cell in enumerate(chosen.cells) if cell.key in statement.keys or len(chosen.cells) == 1]
    # In a wider table the agent may be ranking by a ratio, or among the rows that meet some condition.
    if len(places) != 1 or (len(chosen.cells) > 1 and not _names_column(statement, output)):
        return None
    # A row with more words than the chosen one may carry the reason for passing it over.
    for row in rows:
        if len(row.cells) == len(chosen.cells) and len(row.words) <= len(chosen.words) + 1:
            theirs, ours = row.cells[places[0]], chosen.cells[places[0]]
            if theirs.unit == ours.unit and (theirs.amount > ours.amount if highest else theirs.amount < ours.amount):
                return row
    return None


def _names_column(statement: Statement, output: str) -> bool:
    """Whether the word after "highest" or "lowest" is a heading, and the statement names no other."""
    ranking = CUES["highest"].search(statement.text) or CUES["lowest"].search(statement.text)
    ranked = stems(" ".join(statement.text[ranking.end() :].split()[:1])) if ranking else set()
    headings = stems(" ".join(cells_of(output.partition("\n")[0])[1:]))
    return bool(ranked) and ranked == headings & statement.stems
