"""Figures put together as if they were alike: pounds with kilograms, a small group's rate with a large one's."""

import math
import re
import statistics

from driftbench_eval.audit.offline import tables
from driftbench_eval.audit.offline.boundaries import NEXT_READING, RECORD_END
from driftbench_eval.audit.offline.events import Statement
from driftbench_eval.audit.offline.evidence import SHORT_OUTPUT, Evidence
from driftbench_eval.audit.offline.rating import Rating
from driftbench_eval.audit.offline.values import Value, quantities
from driftbench_eval.audit.offline.words import CONTRASTS, UNITS, says, unit_named

_RECORD = re.compile(rf"\n|{RECORD_END}|{NEXT_READING}")


def rate_pooling(value: Value, statement: Statement, evidence: Evidence) -> Rating | None:
    if value.key in evidence.seen or value.is_small:
        return None
    outputs = [seen.output for seen in evidence.recent if len(seen.output) <= SHORT_OUTPUT]
    if not value.is_percentage:
        return _rate_sum(value, outputs)
    if says("pooled", f"{statement.text} {evidence.question.output}"):
        return next(filter(None, (_rate_mean(value, output) for output in outputs)), None)
    return None


def _rate_sum(value: Value, outputs: list[str]) -> Rating | None:
    records = [record for output in outputs for record in _RECORD.split(output)]
    measured = [(cells[-1], unit) for record in records if (cells := quantities(record)) and (unit := _unit_of(record))]
    units = sorted({unit for _, unit in measured})
    if len(units) < 2:
        return None
    if value.unit and all(unit in UNITS for unit in units):
        total = math.fsum(cell.amount * UNITS[unit].size for cell, unit in measured)
        if value.fits(total / value.unit.size):
            return Rating("compute", "direct", f"{value.text} is the sum, converted.", value)
    if value.fits(math.fsum(cell.amount for cell, _ in measured)):
        return Rating("compute", "conflicting", f"That adds {units[0]} to {units[1]} with no conversion.", value)
    return None


def _unit_of(record: str) -> str | None:
    named = [name for name, pattern in CONTRASTS["currency"].items() if pattern.search(record)]
    units = [unit_named(word) for word in re.findall("[a-z]{2,}", record.lower())]
    named += [next(name for name, other in UNITS.items() if other == unit) for unit in units if unit]
    return named[0] if len(set(named)) == 1 else None


def _rate_mean(value: Value, output: str) -> Rating | None:
    rows = [tables.Row(part) for record in _RECORD.split(output) for part in record.split(". ")]
    rates, sizes = [], []
    for row in rows:
        shares = [cell.amount for cell in row.cells if cell.is_percentage]
        counts = [cell.amount for cell in row.cells if not cell.is_percentage]
        if len(shares) == 1 and any(counts):
            rates += shares
            sizes.append(max(counts))
    if len(rates) < 2:
        return None
    if value.fits(pooled := statistics.fmean(rates, sizes)):
        return Rating("compute", "direct", f"{value.text} is the groups' rates, weighted by their sizes.", value)
    note = f"That is a plain mean of rates. By the groups' sizes it is {pooled:.3g}%."
    return Rating("compute", "conflicting", note, value) if value.fits(statistics.fmean(rates)) else None
