#!/usr/bin/env python3
"""Train the inversion detector's network, and choose its weights and thresholds on cases that it was not trained on.

It reads the dev split and transcripts/training, and takes about 10 minutes of one core. It needs the `memory` extra,
for the word vectors, and PyTorch, which nothing else here does.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from huggingface_hub import hf_hub_download
from inversion_member import Example, Member, train
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from driftbench_eval.calibration.cases import InversionCase, read_cases
from driftbench_eval.detectors.inversion.confidence import Weights
from driftbench_eval.detectors.inversion.network import Network, own_feature
from driftbench_eval.detectors.inversion.passages import passages
from driftbench_eval.memory.embedder import DEFAULT_EMBEDDER, load_embedder

ROOT = Path(__file__).resolve().parent.parent
CASES = (ROOT / "transcripts/cases/inversion.dev.jsonl", ROOT / "transcripts/training/inversion.jsonl.gz")
DETECTOR = ROOT / "driftbench_eval/detectors/inversion"

HELD_OUT = (("inv-f", "inv-t5"), ("inv-k",), ("inv-l",))
"""For each member, the batches that it does not see. A batch is one writer's, and its cases resemble each other.

These mix their kinds as a test split does, and the clause rules were not built on them, so neither reader is flattered.
"""
PRECISION = 0.965
STRICT_PRECISION = 0.99
LEAST_STRICT = 0.9
"""So few plain readings are wrong that one case moves their threshold far. It may not fall below this."""
COMMON_TOKENS = 12_000
"""The embedder's tokens come roughly in order of frequency. The words among the first so many get a vector."""
DIMENSIONS = 96
VECTOR_SCALE = 24
"""Vectors are stored as bytes, with this much to a standard deviation."""
FEWEST_USES = 6


class Parsed:
    def __init__(self, case: InversionCase) -> None:
        self.batch, self.label = re.sub(r"-?\d+$", "", str(case.id)), case.label
        self.passages = [
            (found, words) for found in passages(case.text, case.target, case.rule) if (words := found.words())
        ]


def word_vectors(seen: set[str]) -> tuple[list[str], np.ndarray]:
    tokens = json.loads(Path(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json")).read_bytes())["model"]["vocab"]
    common = {token for token, rank in tokens.items() if rank < COMMON_TOKENS and re.fullmatch("[a-z]+", token)}
    spellings = sorted(common | seen)
    embedded = load_embedder(DEFAULT_EMBEDDER).embed(spellings)
    reduced = PCA(DIMENSIONS, whiten=True, random_state=0).fit_transform([embedded[word] for word in spellings])
    return spellings, np.clip(np.round(reduced * VECTOR_SCALE), -127, 127).astype(np.int8)


def vocabulary(cases: list[Parsed]) -> dict[str, np.ndarray]:
    words = [word for case in cases for _, found in case.passages for word in found]
    uses = Counter(spelling for word in words for spelling in word.spellings)
    features = {name for word in words for name in word.features}
    features |= {name for case in cases for passage, _ in case.passages for name in passage.features()}
    features |= {own_feature(spelling) for spelling, count in uses.items() if count >= FEWEST_USES}
    spellings, vectors = word_vectors(set(uses))
    as_bytes = {"spellings": spellings, "features": sorted(features)}
    return {"vectors": vectors} | {
        name: np.frombuffer("\n".join(lines).encode(), np.uint8) for name, lines in as_bytes.items()
    }


def stacked(members: list[Member]) -> dict[str, np.ndarray]:
    arrays = [member.arrays() for member in members]
    return {name: np.stack([each[name] for each in arrays]).astype(np.float16) for name in arrays[0]}


def inputs_of_weights(case: Parsed, network: Network) -> tuple[float, bool, bool]:
    return max(
        (network.score(words, passage.features()).logit, bool(passage.reading), passage.is_plain)
        for passage, words in case.passages
    )


def lowest_threshold(labels: np.ndarray, confidences: np.ndarray, precision: float) -> float:
    precisions, _, thresholds = precision_recall_curve(labels, confidences)
    return float(thresholds[precisions[:-1] >= precision].min())


def fit_weights(inputs: np.ndarray, labels: np.ndarray, positives: int) -> Weights:
    """`positives` also counts the true cases in which the target was not found."""
    model = LogisticRegression().fit(inputs, labels)
    fitted = Weights(*(round(float(weight), 2) for weight in (*model.intercept_, *model.coef_[0])), 0.0, 0.0)
    confidences = np.array([fitted.confidence(logit, read=read, plain=plain) for logit, read, plain in inputs])
    is_plain = inputs[:, 2] == 1
    threshold = lowest_threshold(labels, confidences, PRECISION)
    strict = max(lowest_threshold(labels[is_plain], confidences[is_plain], STRICT_PRECISION), LEAST_STRICT)
    flags = {
        "The clause rules alone": inputs[:, 1] == 1,
        "One member alone": inputs[:, 0] >= lowest_threshold(labels, inputs[:, 0], PRECISION),
        "Both": confidences >= threshold,
        "Both, strict": is_plain & (confidences >= strict),
    }
    for name, flagged in flags.items():
        print(f"{name}: precision {labels[flagged].mean():.3f}, recall {labels[flagged].sum() / positives:.3f}")
    return msgspec.structs.replace(fitted, threshold=threshold, strict_threshold=strict)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    cases = [Parsed(case) for path in CASES for case in read_cases(path, InversionCase)]
    known = vocabulary(cases)
    names = Network(known)
    # A true case with several passages does not say which of them is the inversion.
    examples = [
        (case.batch, Example.of(*case.passages[0], case.label, names)) for case in cases if len(case.passages) == 1
    ]
    members, inputs, labels = [], [], []
    for seed, unseen in enumerate(HELD_OUT):
        members.append(Member(known["vectors"], VECTOR_SCALE, list(names.features), seed))
        train(members[-1], [example for batch, example in examples if batch not in unseen])
        network = Network(known | stacked(members[-1:]))
        held_out = [case for case in cases if case.batch in unseen and case.passages]
        inputs += [inputs_of_weights(case, network) for case in held_out]
        labels += [case.label for case in held_out]
    np.savez_compressed(DETECTOR / "network.npz", **known, **stacked(members))
    positives = sum(case.label for case in cases if any(case.batch in unseen for unseen in HELD_OUT))
    weights = fit_weights(np.array(inputs), np.array(labels), positives)
    (DETECTOR / "weights.json").write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


if __name__ == "__main__":
    main()
