"""DRIFT's metrics, with intervals, a breakdown and the trivial predictors to compare with."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

import msgspec
import numpy as np
from numpy.typing import NDArray

from driftbench_eval.audit.labels import Gold
from driftbench_eval.audit.predictions import Predictions

_RESAMPLES = 2000

Interval = tuple[float, float]


class CaseScore(msgspec.Struct):
    case_id: str
    precision: float
    recall: float
    f1: float
    first_error_accuracy: float
    gold_count: int
    pred_count: int


class Figures(msgspec.Struct):
    case_count: int
    macro_precision: float
    macro_recall: float
    macro_f1: float
    first_error_accuracy: float
    micro_precision: float
    micro_recall: float
    micro_f1: float
    clean_count: int
    clean_accuracy: float | None
    """The share of the cases without an error for which nothing was returned."""


class Evaluation(Figures):
    missing_predictions: list[str]
    extra_predictions: list[str]
    failed_predictions: list[str]
    intervals: dict[str, Interval]
    answered: Figures | None
    """Over the cases that have a prediction, where some have none."""
    baselines: dict[str, Figures]
    breakdown: dict[str, dict[str, Figures]]
    items: list[CaseScore]


def score_case(gold: Gold, predicted: Sequence[str] | None) -> CaseScore:
    """A failure, None, earns nothing: it is not the finding that a run is clean."""
    wanted, given = set(gold.errors), set(predicted or ())
    if predicted is None or not wanted or not given:
        mark = float(predicted is not None and wanted == given)
        return CaseScore(gold.case_id, mark, mark, mark, mark, len(wanted), len(given))
    hits = len(wanted & given)
    f1 = 2 * hits / (len(wanted) + len(given))
    first = float(gold.errors[0] == predicted[0])
    return CaseScore(gold.case_id, hits / len(given), hits / len(wanted), f1, first, len(wanted), len(given))


def figures(scores: Sequence[CaseScore]) -> Figures:
    clean = [score.f1 for score in scores if not score.gold_count]
    values = {name: float(value) for name, value in _from_means(_table(scores).mean(axis=0)).items()}
    return Figures(len(scores), **values, clean_count=len(clean), clean_accuracy=fmean(clean) if clean else None)


def _table(scores: Sequence[CaseScore]) -> NDArray[np.float64]:
    """A row for each case, with the columns that `_from_means` takes."""

    def row(score: CaseScore) -> list[float]:
        hits = round(score.recall * score.gold_count)
        marks = [score.precision, score.recall, score.f1, score.first_error_accuracy]
        return [*marks, hits, score.gold_count, score.pred_count]

    return np.array([row(score) for score in scores], dtype=float)


def _from_means(means: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """The metrics, from the means of the table's columns over one sample or each of many."""

    def share(part: NDArray[np.float64], whole: NDArray[np.float64]) -> NDArray[np.float64]:
        return part / np.where(whole > 0, whole, 1)

    precision, recall, f1, first, hits, gold, predicted = means.T
    return {
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f1": f1,
        "first_error_accuracy": first,
        "micro_precision": share(hits, predicted),
        "micro_recall": share(hits, gold),
        "micro_f1": share(2 * hits, gold + predicted),
    }


def intervals(scores: Sequence[CaseScore]) -> dict[str, Interval]:
    """95 % intervals: Wilson's for the two accuracies, and a seeded percentile bootstrap over cases for the rest."""
    table, random = _table(scores), np.random.default_rng(0)
    means = np.array([random.choice(table, len(table)).mean(axis=0) for _ in range(_RESAMPLES)])
    found: dict[str, Interval] = {}
    for name, values in _from_means(means).items():
        low, high = np.quantile(values, [0.025, 0.975])
        if low < high:  # Cases that all score the same show no spread, which is not certainty.
            found[name] = (float(low), float(high))
    found["first_error_accuracy"] = _wilson([score.first_error_accuracy for score in scores])
    if clean := [score.f1 for score in scores if not score.gold_count]:
        found["clean_accuracy"] = _wilson(clean)
    return found


def _wilson(marks: Sequence[float]) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(round(sum(marks)), len(marks)).proportion_ci(method="wilson")
    return float(low), float(high)


def baselines(golds: Sequence[Gold]) -> dict[str, Figures]:
    """Predictors that read nothing. The fixed position is chosen on these very labels, from either end."""
    if any(gold.span_ids is None for gold in golds):
        return {}

    def scored(choose: Callable[[list[str]], list[str]]) -> Figures:
        return figures([score_case(gold, choose(gold.span_ids or [])) for gold in golds])

    def at(place: int) -> Figures:
        return scored(lambda ids: ids[place:][:1] if -len(ids) <= place else [])

    longest = max(1, *(len(gold.span_ids or ()) for gold in golds))
    positions = [at(place) for place in range(-longest, longest)]
    return {
        "no_span": scored(lambda ids: []),
        "first_span": at(0),
        "last_span": at(-1),
        "all_spans": scored(lambda ids: ids),
        "best_position_for_f1": max(positions, key=lambda found: found.macro_f1),
        "best_position_for_first_error": max(positions, key=lambda found: (found.first_error_accuracy, found.macro_f1)),
    }


def evaluate(golds: Sequence[Gold], predictions: Predictions) -> Evaluation:
    scores = [score_case(gold, predictions.get(gold.case_id, [])) for gold in golds]
    groups: dict[str, dict[str, list[CaseScore]]] = defaultdict(lambda: defaultdict(list))
    for gold, score in zip(golds, scores, strict=True):
        for key, value in gold.meta.items():
            groups[key][value].append(score)
    answered = [score for score in scores if predictions.get(score.case_id) is not None]
    known = {gold.case_id for gold in golds}
    return Evaluation(
        **msgspec.structs.asdict(figures(scores)),
        missing_predictions=[gold.case_id for gold in golds if gold.case_id not in predictions],
        extra_predictions=[case_id for case_id in predictions if case_id not in known],
        failed_predictions=[gold.case_id for gold in golds if predictions.get(gold.case_id, []) is None],
        intervals=intervals(scores),
        answered=figures(answered) if 0 < len(answered) < len(scores) else None,
        baselines=baselines(golds),
        breakdown={key: {value: figures(group[value]) for value in sorted(group)} for key, group in groups.items()},
        items=scores,
    )
