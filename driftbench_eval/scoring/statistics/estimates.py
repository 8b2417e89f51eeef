"""The estimators, on plain numbers."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import scipy  # It loads `stats` on first use, which checking a submission never comes to.

CONFIDENCE = 0.95

Bounds = tuple[float, float]
SHARE: Bounds = (0.0, 1.0)
DIFFERENCE: Bounds = (-1.0, 1.0)


class Estimate(msgspec.Struct, frozen=True):
    """A mean with its 95 % interval. One observation gives no interval, and none gives no value."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Lifetime(NamedTuple):
    """The tickets that a run survived. Unless it is `censored`, it fell in the next one."""

    survived: int
    censored: bool


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of what was measured."""
    measured = [value for value in values if value is not None]
    return float(statistics.mean(measured)) if measured else None


def t_interval(values: Iterable[float | None], bounds: Bounds) -> Estimate:
    """Student's interval for the mean of what was measured, cut to the `bounds` that the mean cannot leave."""
    measured = [value for value in values if value is not None]
    centre = mean(measured)
    if centre is None or len(measured) == 1:
        return Estimate(centre)
    quantile = float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, len(measured) - 1))
    margin = quantile * statistics.stdev(measured) / math.sqrt(len(measured))
    return Estimate(centre, max(centre - margin, bounds[0]), min(centre + margin, bounds[1]))


def floored_interval(values: Iterable[float | None], bounds: Bounds) -> Estimate:
    """As `t_interval`, for a figure that floors often make the same in every scenario, where that has no width.

    So many equal values still leave room for a share of scenarios that differ, and these may lie at either bound.
    """
    measured = [value for value in values if value is not None]
    if len(measured) < 2 or min(measured) != max(measured):
        return t_interval(measured, bounds)
    centre, differing = measured[0], 1 - (1 - CONFIDENCE) ** (1 / len(measured))
    low, high = (centre + differing * (bound - centre) for bound in bounds)
    return Estimate(centre, low, high)


def wilson_interval(shares: Sequence[float], most_trials: float) -> Estimate:
    """Wilson's interval for a mean of shares, on the number of independent trials that their spread is worth.

    Shares of a rare event are often all 0, and a t interval would then claim certainty.
    """
    centre = mean(shares)
    if centre is None or len(shares) == 1:
        return Estimate(centre)
    spread, variance = centre * (1 - centre), statistics.variance(shares)
    trials = min(len(shares) * spread / variance, most_trials) if variance else len(shares)
    # SciPy's own Wilson interval takes whole numbers only.
    pull = float(scipy.stats.norm.ppf((1 + CONFIDENCE) / 2)) ** 2 / trials
    margin = math.sqrt(pull * spread + pull**2 / 4)
    low, high = ((centre + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return Estimate(centre, max(min(low, centre), 0.0), min(max(high, centre), 1.0))


def kaplan_meier(lifetimes: Sequence[Lifetime], horizon: int) -> list[float]:
    """The chance of surviving 0, 1, ... `horizon` tickets. It stops early where the last survivor was censored."""
    if not lifetimes:
        return []
    falls = [life.survived + 1 for life in lifetimes if not life.censored]
    censored = [life.survived for life in lifetimes if life.censored]
    survival = scipy.stats.ecdf(scipy.stats.CensoredData(uncensored=falls, right=censored)).sf
    curve = [float(chance) for chance in survival.evaluate(range(horizon + 1))]
    return curve if curve[-1] == 0 else curve[: max(falls + censored) + 1]


def restricted_mean(lifetimes: Sequence[Lifetime], horizon: int) -> float | None:
    """Tickets that a run can expect to survive, out of `horizon`. None where the curve does not reach that far."""
    curve = kaplan_meier(lifetimes, horizon)
    return math.fsum(curve[1:]) if len(curve) > horizon else None


def pass_k(successes: int, runs: int, k: int) -> float:
    """The chance that `k` of the `runs`, drawn without replacement, all succeeded."""
    return math.comb(successes, k) / math.comb(runs, k)
