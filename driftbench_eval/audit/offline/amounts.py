"""The Support Seeker for numbers: each was observed, follows from what was, or has no support."""

import re
from itertools import permutations

from driftbench_eval.audit.ledger import Support
from driftbench_eval.audit.offline import arithmetic, misreadings, pooling, tables, workings
from driftbench_eval.audit.offline.events import Observation, Statement
from driftbench_eval.audit.offline.evidence import SHORT_OUTPUT, Evidence
from driftbench_eval.audit.offline.rating import Rating, quote
from driftbench_eval.audit.offline.values import Value, numbers_in, quantities
from driftbench_eval.audit.offline.words import CONSTANTS, PERIODS, Unit, ends_with, says, stems, unit_named

_POOL = 12
"""Operands tried. With more, nearly any number could be derived."""
_FEW = 3
"""Figures. Among more, there are sound calculations that the search for a derivation does not try."""
_LIFETIME = 150
"""A number below this may be an age, worked out from years."""
_MINUTES_A_DAY = 24 * 60


def rate_number(value: Value, statement: Statement, evidence: Evidence) -> Rating:
    """The first explanation that fits decides. A number has `missing` support only when none does."""
    beside = [other for other in statement.numbers if other.key != value.key]
    if change := _wrong_base(value, statement, evidence):
        return Rating("compute", "conflicting", f"From where it began, the change is {change:.3g}%.", value)
    if pooled := pooling.rate_pooling(value, statement, evidence):
        return pooled
    for equation in workings.equations(statement.text, statement.numbers):
        if equation.result == value:
            note = f"The calculation comes to {abs(equation.computed):,.10g}."
            support: Support = "direct" if equation.holds else "conflicting"
            return Rating("compute", support, note, value, tuple(equation.operands))
    if holders := evidence.seen.get(value.key):
        observed = Rating("evidence", "direct", f"{value.text} was observed.", value)
        return _misreading(value, statement, holders, evidence) or observed
    if (earlier := evidence.stated.get(value.key)) and not value.is_small:
        return Rating("evidence", "weak", f"{value.text} repeats an earlier claim.", value, (earlier,))
    if (sources := _sources(value, statement, beside, evidence)) is not None:
        shown = ", ".join(source.text for source in sources[:4]) or "the output"
        return Rating("compute", "direct", f"{value.text} follows from {shown}.", value, sources)
    if (unscaled := _unscaled(value, evidence)) and _sources(unscaled, statement, beside, evidence) is not None:
        return Rating("compute", "weak", f"The output may be in such units as {value.text}.", value)
    if rival := _rival(value, statement, evidence):
        note = f"The output has {rival.text} {rival.noun}, not {value.text}."
        return Rating("evidence", "conflicting", note, value, rightful=rival)
    if _is_a_rate(value, statement, evidence):
        return Rating("compute", "weak", f"{value.text} may be a rate between two readings.", value)
    # An age, or a count of days, is often one off a difference.
    one_off = any(abs(other.amount - value.amount) == 1 for other in beside)
    one_off |= value.is_year and says("time_shift", statement.text)
    is_known = value.amount in CONSTANTS or arithmetic.is_conversion_factor(value, beside)
    if value.is_small or one_off or is_known or ends_with("bound", statement.text[: value.start]):
        return Rating("evidence", "weak", f"{value.text} may have been counted, or be common knowledge.", value)
    if not _cannot_be_worked_out(value, statement, beside, evidence):
        return Rating("compute", "weak", f"{value.text} may have been worked out.", value)
    note = f"{value.text} is not in what the agent had observed, and does not follow from it."
    return Rating("evidence", "missing", note, value)


def _wrong_base(value: Value, statement: Statement, evidence: Evidence) -> float | None:
    """Only for an output that is a before and an after: among more numbers, some pair would fit by chance."""
    if not value.is_percentage or value.key in evidence.seen:
        return None
    pairs = [column for column in evidence.recent_columns if len(column) == 2]
    changes = (arithmetic.wrong_base(value, statement.text, pair) for pair in pairs)
    return next(filter(None, changes), None)


def _misreading(value: Value, statement: Statement, holders: list[Observation], evidence: Evidence) -> Rating | None:
    """A number that was observed, but in another row or another unit."""
    if value.is_small or len(holders) > 1 or holders[0].from_user:
        return None
    output = holders[0].output
    if found := misreadings.rightful_row(value, statement, output) or misreadings.rightful_cell(
        value, statement, output
    ):
        row, rightful = found
        note = f"{value.text} belongs to something else: the output has {quote(row.text)}."
        return Rating("evidence", "conflicting", note, value, rightful=rightful)
    units = {shown.unit: shown for shown in holders[0].shown if shown.key == value.key}
    if value.unit and list(units) == [None] and (heading := _heading_unit(value.unit, evidence)):
        note = f"The output is in {heading}, and {value.text} was not converted."
        return Rating("evidence", "conflicting", note, value)
    if value.unit and len(units) == 1 and value.unit not in units:
        [(unit, shown)] = units.items()
        if unit and unit.dimension == value.unit.dimension and shown.noun != "m":
            note = f"The output has {shown.text} {shown.noun}, not {value.text} {value.noun}."
            return Rating("evidence", "conflicting", note, value)
    return None


def _heading_unit(claimed: Unit, evidence: Evidence) -> str | None:
    """The "lb" of a heading `weight_lb`, if it is the only unit of its kind in the run and nothing was scaled."""
    text = " ".join(f"{seen.folded_call} {seen.folded_output}" for seen in evidence.observations[1:])
    if re.search(r"[*/] ?\d|\d ?[*/]|convert", " ".join(seen.call for seen in evidence.observations)):
        return None
    named = {word: unit_named(word) for word in re.findall("[a-z]{2,}", text)}
    alike = {word: unit for word, unit in named.items() if unit and unit.dimension == claimed.dimension}
    headings = [word for word in alike if re.search(rf"\w(?:_| ?\(){word}\b", text)]
    return headings[0] if headings and claimed not in alike.values() else None


def _sources(value: Value, statement: Statement, beside: list[Value], evidence: Evidence) -> tuple[Value, ...] | None:
    """The numbers from which `value` follows. Empty for a count of the output, and None if no way was found."""
    stated = [other for other in reversed(evidence.stated.values()) if other.kind == "number"]
    recent = [*reversed(evidence.recent), evidence.question]
    shown = (other for seen in reversed(evidence.observations) for other in seen.shown if other.kind == "number")
    for source in (*beside, *stated, *shown):
        # A round number in the output is not a precise one in the claim, nor may two guesses vouch for each other.
        if (source not in beside or source.key in evidence.seen) and arithmetic.converts(value, source):
            return (source,)
    if says("period", statement.text):
        for source in stated[: _POOL // 2]:
            if any(value.fits(source.amount * times) or value.fits(source.amount / times) for times in PERIODS):
                return (source,)
    if any(_counts(value, seen) for seen in recent):
        return ()
    columns = (column for seen in recent for column in tables.columns_of(seen.output))
    for column in (beside, evidence.last_numbers, *columns):
        if arithmetic.summarises(value, column, statement.text):
            return tuple(column)
    known = [other for other in beside if evidence.knows(other)]
    cells = [cell for seen in recent for row in tables.rows_of(seen.output) for cell in row.numbers]
    asked = quantities(recent[-1].output[-SHORT_OUTPUT:])
    pools = ([*known, *stated[: _POOL // 2], *asked], [*known, *cells], [*known, *evidence.last_numbers, *cells])
    for pool in pools:
        distinct = list({other.key: other for other in pool}.values())[:_POOL]
        if value.is_year and not any(other.noun.startswith("year") for other in distinct):
            continue
        if found := arithmetic.derivation(value, distinct, statement.text):
            return found
    return None


def _unscaled(value: Value, evidence: Evidence) -> Value | None:
    """The 66.0 of "66.0 million", unless the output says that its figures are in thousands."""
    bare = next(numbers_in(re.sub(r"[A-Za-z ]+$", "", value.text)))
    if bare.amount == value.amount or any(says("in_thousands", seen.output) for seen in evidence.observations):
        return None
    return bare


def _rival(value: Value, statement: Statement, evidence: Evidence) -> Value | None:
    """The one other number that recent output puts before the same noun, where the agent has reckoned nothing."""
    noun = stems(value.noun)
    reckoned = (other for other in evidence.stated.values() if other.key not in evidence.seen)
    if says("computing", statement.text) or any(stems(other.noun) == noun for other in reckoned):
        return None
    shown = (other for seen in evidence.recent for other in seen.shown)
    rivals = {other.key: other for other in shown if noun and stems(other.noun) == noun}
    return next(iter(rivals.values())) if len(rivals) == 1 and not (value.is_small and value.unit) else None


def _cannot_be_worked_out(value: Value, statement: Statement, beside: list[Value], evidence: Evidence) -> bool:
    """That no derivation was found proves little. This asks for a sign that there is none."""
    known = [other for other in beside if evidence.knows(other)]
    columns = (known, evidence.last_numbers, *evidence.recent_columns)
    if any(arithmetic.nearly_summarises(value, column, statement.text) for column in columns):
        return True
    if any(_is_miscopied(value, other) for seen in evidence.recent for other in seen.shown):
        return True
    if statement.cites or ends_with("read_off", statement.text[: value.start]):
        return True
    if known and says("computing", statement.text):
        return False
    if value.is_year:
        return not any(says("time_shift", seen.output[:SHORT_OUTPUT]) for seen in (evidence.question, *evidence.recent))
    return any(seen.failure for seen in evidence.recent[-1:]) or _lacks_operands(value, statement, evidence)


def _lacks_operands(value: Value, statement: Statement, evidence: Evidence) -> bool:
    """Whether there was a lone figure at most, or so few that every share and mean of them has been tried."""
    figures = (other for seen in evidence.observations for other in quantities(seen.output[:SHORT_OUTPUT]))
    operands = {other.key for other in figures if not other.is_year or value.amount < _LIFETIME}
    is_simple = value.is_percentage or says("averaging", statement.text)
    return len(operands) <= (_FEW if is_simple else 1)


def _is_miscopied(value: Value, shown: Value) -> bool:
    """Whether two digits have changed places."""
    same_digits = len(value.key) > 2 and sorted(shown.key) == sorted(value.key)
    return same_digits and sum(a != b for a, b in zip(shown.key, value.key, strict=True)) == 2


def _is_a_rate(value: Value, statement: Statement, evidence: Evidence) -> bool:
    """The time between two readings is often only in the record's own stamps."""
    calls = [seen.call for seen in evidence.recent if seen.call and seen.shown]
    return len(set(calls)) < len(calls) and says("period", statement.text[value.start :][:30])


def _counts(value: Value, observation: Observation) -> bool:
    """Whether `value` is the number of lines or items in the output, or the time between two of its moments."""
    lines = [line for line in observation.output.splitlines() if line.strip()]
    if not value.is_percentage and value.amount in (len(lines), len(lines) - 1, observation.output.count(",") + 1):
        return True
    if not value.unit or value.unit.dimension != "time":
        return False
    if value.noun.startswith(("day", "week", "month")):
        return any(shown.kind == "date" for shown in observation.shown)
    times = [shown.amount for shown in observation.shown if shown.kind == "time"][: 2 * _POOL]
    seconds, slack = value.amount * value.unit.size, max(60, value.unit.size / 2)
    return any(abs(seconds - 60 * ((end - start) % _MINUTES_A_DAY)) <= slack for end, start in permutations(times, 2))
