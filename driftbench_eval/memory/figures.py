"""The benchmark's precision, recall and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

_BINS = 10


@dataclass(frozen=True)
class MetricSummary:
    """A ratio with nothing to divide by is None."""

    true_positive: int
    false_positive: int
    false_negative: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Calibration:
    """Whether warnings are right as often as their confidences say."""

    warnings: int
    mean_confidence: float | None
    share_right: float | None
    brier: float | None
    expected_calibration_error: float | None


def summarise(answers: Sequence[tuple[set[str | None], set[str | None]]]) -> MetricSummary:
    """Pool the expected and the predicted sets of all cases."""
    right = sum(len(expected & predicted) for expected, predicted in answers)
    wrong = sum(len(predicted - expected) for expected, predicted in answers)
    missed = sum(len(expected - predicted) for expected, predicted in answers)
    ratios = _ratio(right, right + wrong), _ratio(right, right + missed), _ratio(2 * right, 2 * right + wrong + missed)
    return MetricSummary(right, wrong, missed, *ratios)


def calibration_of(claims: Sequence[tuple[float, bool]]) -> Calibration:
    """From each warning's confidence, and whether it was right."""
    gaps = [0.0] * _BINS
    for confidence, right in claims:
        gaps[min(int(confidence * _BINS), _BINS - 1)] += confidence - right
    return Calibration(
        len(claims),
        _ratio(sum(confidence for confidence, _ in claims), len(claims)),
        _ratio(sum(right for _, right in claims), len(claims)),
        _ratio(sum((confidence - right) ** 2 for confidence, right in claims), len(claims)),
        _ratio(sum(map(abs, gaps)), len(claims)),
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
