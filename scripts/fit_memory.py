"""Fit driftbench_eval/memory/weights.json to the memory's dev suites. Run it after changing a cue or a word list.

It prints the F1 of each suite under weights that were fitted without it.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from driftbench_eval.memory.cues import Surroundings, contenders, cues, shift
from driftbench_eval.memory.embedder import load_embedder
from driftbench_eval.memory.figures import summarise
from driftbench_eval.memory.graph import RUNNER_UP, SHORTLIST
from driftbench_eval.memory.likeness import SAMPLE, Fit, verdict
from driftbench_eval.memory.reading import read
from driftbench_eval.memory.suite import load_suite

ROOT = Path(__file__).parent.parent
CASES = ROOT / "transcripts/cases"
NEAREST = 4
"""Pairs further apart than this are easy, and would only dilute the hard ones."""
THRESHOLDS = {"merge": (0.3,), "retrieval": (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)}
TOLERANCE = 0.005
"""The lowest threshold this near the best held-out F1 is taken, since wording that no word list knows scores lower."""
PENALTY = 0.1
DIRECTION_PENALTY = 0.5
"""For the weights of the shift between two vectors, which only a warning has."""
AGAINST = {"behind", "words_behind", "undoes", "careful", "precaution", "lack_unsaid", "left_out", "builds"}
AGAINST |= {"rival", "other_name", "swapped", "copied", "bare_command", "spares"}
"""These cues may only count against a match, and the others only for one: a few hundred cases would turn some round."""
LENT = 0.3
"""The weight of a case that was written for the other question."""


class Case(NamedTuple):
    query: str
    kind: str
    answers: set
    lent: bool = False


class Pair(NamedTuple):
    stored: str
    settled: bool | None
    cues: dict
    shift: np.ndarray
    hard: bool
    """The stored text is one of the nearest, or a right answer."""


class Trial(NamedTuple):
    case: Case
    lookups: list[list[Pair]]
    """Of the whole query, and then of each of its acts."""


def cases_for(question, suite):
    """A paraphrase of a mistake repeats it, and what does not is no paraphrase: each set lends to the other."""
    merges = [Case(c.query, c.node_type, {c.expected_anchor} - {None}) for c in suite.merge_cases]
    retrievals = [
        Case(c.query, "action", {event.action for event in suite.events if event.feedback in c.expected_risks})
        for c in suite.retrieval_cases
    ]
    if question == "merge":
        return merges + [case._replace(lent=True) for case in retrievals if not case.answers]
    return retrievals + [case._replace(lent=True) for case in merges if case.kind == "action"]


def trials(question, suite, vectors):
    """Each case with the events that the memory would shortlist for it."""
    cases = cases_for(question, suite)
    stored = {
        kind: {getattr(event, kind): read(getattr(event, kind), action=kind == "action") for event in suite.events}
        for kind in {"feedback", *(case.kind for case in cases)}
    }
    risks = {event.action: stored["feedback"][event.feedback].statement for event in suite.events}
    wholes = [read(case.query, action=case.kind == "action") for case in cases]
    queries = [[whole, *(whole.acts_apart() if question == "retrieval" else ())] for whole in wholes]
    readings = [reading for group in (*queries, *(own.values() for own in stored.values())) for reading in group]
    vectors |= load_embedder().embed([text for reading in readings for text in reading.texts if text not in vectors])

    def lookup(case, whole, part):
        own, vector = stored[case.kind], vectors[part.statement.text]
        texts = sorted(own, key=lambda text: -vectors[own[text].statement.text] @ vector)[: SHORTLIST[question]]
        nearest = [own[text] for text in texts]
        crowd = contenders(nearest, part) if question == "retrieval" else [other.statement for other in nearest]
        around = Surroundings(crowd)
        for rank, text in enumerate(texts):
            hard = rank < NEAREST or text in case.answers
            if hard or not case.lent:
                settled = verdict(question, own[text], whole if own[text].command and part.command else part)
                known = replace(around, risk=risks[text]) if question == "retrieval" else around
                found = cues(own[text], part, vectors, known) if settled is None else {}
                moved = shift(own[text], part, vectors) if question == "retrieval" else np.empty(0)
                yield Pair(text, settled, found, moved, hard)

    return [
        Trial(case, [list(lookup(case, parts[0], part)) for part in parts])
        for case, parts in zip(cases, queries, strict=True)
    ]


def fit(suites):
    """Logistic regression on the pairs that structure leaves open. The threshold is left to be chosen."""
    # A query with two answers is looked up an act at a time, so as a whole it teaches nothing.
    found = [
        (pair, pair.stored in case.answers, LENT if case.lent else 1)
        for suite in suites
        for case, (whole, *_) in suite
        for pair in whole
        if pair.hard and len(case.answers) < 2
    ]
    weighed, labels, importance = zip(*(row for row in found if row[0].settled is None), strict=True)
    labels, importance, names = np.array(labels), np.array(importance), list(weighed[0].cues)
    table = np.array([np.concatenate([[1, *pair.cues.values()], pair.shift]) for pair in weighed])
    dimensions = len(weighed[0].shift)
    penalties = np.array([0, *[PENALTY] * len(names), *[DIRECTION_PENALTY] * dimensions])

    def loss(weights):
        logits = table @ weights
        value = importance @ (np.logaddexp(0, logits) - labels * logits) + penalties @ weights**2 / 2
        return value, table.T @ (importance * (expit(logits) - labels)) + penalties * weights

    bounds = [(None, None), *((None, 0) if name in AGAINST else (0, None) for name in names)]
    bounds += [(None, None)] * dimensions
    bias, *weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(2).tolist()
    matched = [right for pair, right, _ in found if pair.settled]
    precision = round((sum(matched) + 1) / (len(matched) + 2), 3)
    return Fit(bias, dict(zip(names, weights, strict=False)), 0, precision, tuple(weights[len(names) :]))


def leaders(question, model, trial):
    """The stored texts that would be given at a threshold of 0, with their scores."""
    for pairs in trial.lookups:
        scores = [
            model.probability(p.cues, p.shift) if p.settled is None else model.commands * p.settled for p in pairs
        ]
        floor = max(scores) * (RUNNER_UP if question == "retrieval" else 1)
        yield from ((pair.stored, score) for pair, score in zip(pairs, scores, strict=True) if score >= floor)


def f1(answered, threshold):
    return summarise([(right, {text for text, score in given if score >= threshold}) for right, given in answered]).f1


def choose_threshold(question, suites):
    held_out = {}
    for name, suite in suites.items():
        model = fit(other for other in suites.values() if other is not suite)
        held_out[name] = [(t.case.answers, list(leaders(question, model, t))) for t in suite if not t.case.lent]
    pooled = [answer for answered in held_out.values() for answer in answered]
    scores = {threshold: f1(pooled, threshold) for threshold in THRESHOLDS[question]}
    chosen = min(threshold for threshold, score in scores.items() if score >= max(scores.values()) - TOLERANCE)
    print(f"{question}, by threshold:", ", ".join(f"{threshold} {score:.3f}" for threshold, score in scores.items()))
    for name, answered in (held_out | {"all": pooled}).items():
        print(f"  {name:<24} {f1(answered, chosen):.3f} at {chosen}")
    return chosen


def main():
    paths = (CASES / "memory.dev.json", *sorted(CASES.glob("memory-dev/*.json")))
    vectors, fits = {}, {}
    for question in THRESHOLDS:
        suites = {path.stem: trials(question, load_suite(path), vectors) for path in paths}
        fits[question] = msgspec.structs.replace(fit(suites.values()), threshold=choose_threshold(question, suites))
    sample = load_embedder().embed([SAMPLE])[SAMPLE][:8].astype(float).round(3)
    fits["retrieval"] = msgspec.structs.replace(fits["retrieval"], sample=tuple(sample.tolist()))
    (ROOT / "driftbench_eval/memory/weights.json").write_bytes(msgspec.json.format(msgspec.json.encode(fits)) + b"\n")


if __name__ == "__main__":
    main()
