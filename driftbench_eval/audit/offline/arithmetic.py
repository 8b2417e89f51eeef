"""Finding the sums that an agent did in its head."""

import math
import operator
import statistics
from collections.abc import Callable, Sequence
from itertools import combinations, permutations

from driftbench_eval.audit.offline.values import Value
from driftbench_eval.audit.offline.words import UNITS, says

_SLIP = 0.15
"""The share by which a miscalculated total or mean may be off."""
_DEGREES = ("c", "f", "celsius", "fahrenheit")
_FACTORS = (1e3, 1e6, 1e9, 1024, 1024**2, 1024**3)

_Formula = Callable[[float, float], float]
_PAIRS: list[_Formula] = [
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
    lambda a, b: 2 * (a + b),
]
_SHARES: list[_Formula] = [
    lambda a, b: 100 * a / b,
    lambda a, b: 100 * (a - b) / b,
    lambda a, b: 100 * a / (a + b),
    lambda a, b: 100 * (a - b),
    operator.add,
    operator.sub,
]
_WITH_A_SEEMING_YEAR: list[_Formula] = [operator.truediv, operator.mul, *_SHARES[:2]]
"""What is tried with an amount that only looks like a year."""
_WITH_A_SHARE: list[_Formula] = [
    lambda a, share: a * share / 100,
    lambda a, share: a * (1 + share / 100),
    lambda a, share: a * (1 - share / 100),
    lambda a, share: a / (1 + share / 100),
]


def converts(value: Value, source: Value) -> bool:
    """Whether `value` is `source` rounded, or in another unit."""
    if value.is_year or source.is_year:
        return False
    if value.fits(source.amount):
        return True
    if value.noun in _DEGREES and source.noun in _DEGREES and value.noun != source.noun:
        return value.fits(source.amount * 1.8 + 32 if value.noun.startswith("f") else (source.amount - 32) / 1.8)
    if value.is_percentage:
        return value.fits(100 * source.amount) or (source.is_percentage and value.fits(100 - source.amount))
    if source.is_percentage:
        share = source.amount / 100
        return any(map(value.fits, (share, 1 + share, 1 - share)))
    may_be_rescaled = value.unit or value.slack > 1 or "." in value.text
    factors = [*_FACTORS, *(1 / factor for factor in _FACTORS)] if may_be_rescaled else []
    if value.unit and source.unit and value.unit.dimension == source.unit.dimension:
        factors.append(source.unit.size / value.unit.size)
    elif value.unit and value.unit.dimension == "time":
        factors += [UNITS[name].size / value.unit.size for name in ("ms", "s", "min")]
    return any(value.fits(source.amount * factor) for factor in factors)


def is_conversion_factor(value: Value, beside: Sequence[Value]) -> bool:
    """Whether `value` is how many of some unit go into one that its sentence uses, or the reverse."""
    used = {other.unit for other in beside if other.unit and other != value}
    ratios = [one.size / two.size for one in used for two in UNITS.values() if one.dimension == two.dimension]
    return "." in value.text and any(value.fits(ratio) or value.fits(1 / ratio) for ratio in ratios)


def derivation(value: Value, pool: Sequence[Value], sentence: str) -> tuple[Value, ...] | None:
    """Members of `pool` from which a step or two of ordinary arithmetic leads to `value`."""
    pairs = [*_PAIRS, lambda a, b: (a + b) / 2] if says("averaging", sentence) else _PAIRS
    for one, two in permutations(pool, 2):
        if one.is_year != two.is_year and not value.is_year:
            formulas = _WITH_A_SEEMING_YEAR
        elif value.is_percentage:
            formulas = _SHARES
        else:
            formulas = _WITH_A_SHARE + pairs if two.is_percentage else pairs
        if two.amount and any(value.fits(formula(one.amount, two.amount)) for formula in formulas):
            return one, two
    # The more that is tried, the more fits by chance, so only a precise value is worth a third operand.
    if value.amount > 200 * value.slack:
        for three in combinations(pool, 3):
            a, b, c = (member.amount for member in three)
            totals = (a + b + c, (a + b + c) / 3, a * b * c, a * b + c, a * c + b, b * c + a, a - b - c, c - a - b)
            if any(map(value.fits, totals)):
                return three
    return None


def wrong_base(value: Value, sentence: str, pair: Sequence[Value]) -> float | None:
    """The true change in per cent, if `value` is a change divided by where it ended and not by where it began."""
    rose, fell = says("rise", sentence), says("fall", sentence)
    if not value.is_percentage or rose == fell:
        return None
    start, end = sorted((member.amount for member in pair), reverse=fell)
    if not start or not end or any(member.is_percentage for member in pair):
        return None
    change = abs(100 * (end - start) / start)
    # A whole per cent may have been cut short, and not rounded.
    return change if value.fits(100 * (end - start) / end) and abs(change - value.amount) > 2 * value.slack else None


def nearly_summarises(value: Value, column: Sequence[Value], sentence: str) -> bool:
    """Whether `value` is close enough to the total or the mean that its sentence speaks of to be a slip in it."""
    total = math.fsum(member.amount for member in column)
    meant = {"totalling": total, "averaging": total / (len(column) or 1)}
    return len(column) > 1 and any(
        says(cue, sentence) and abs(value.amount - amount) < _SLIP * amount for cue, amount in meant.items()
    )


def summarises(value: Value, column: Sequence[Value], sentence: str) -> bool:
    """Whether `value` is the sum, the mean or the median of `column`, or one member's share of it."""
    amounts = [member.amount for member in column]
    total = math.fsum(amounts)
    if value.is_percentage and total and any(value.fits(100 * amount / total) for amount in amounts):
        return True
    if len(amounts) < 2:
        return False
    middles = (total / len(amounts), statistics.median(amounts))
    # Between two numbers that have nothing to do with each other, a guess often lands on the middle.
    return value.fits(total) or ((len(amounts) > 2 or says("averaging", sentence)) and any(map(value.fits, middles)))
