"""A small recurrent network that scores a passage, run with NumPy. `scripts/fit_inversion.py` trains it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from driftbench_eval.detectors.inversion.layout import Sentence
from driftbench_eval.detectors.inversion.passages import Word

Array = NDArray[np.float32]

_THREAD_POOLS = ThreadpoolController().select(user_api="blas")
"""The matrices are so small that a second thread gains nothing, and on a busy machine costs five times the time."""
_LIMITING = Lock()


class Score(NamedTuple):
    logit: float
    telling: Sentence
    """The sentence that adds most to the logit."""


def own_feature(spelling: str) -> str:
    """A common word is also a feature, so that training can correct its general-purpose vector."""
    return f"word {spelling}"


class Network:
    """The mean of several members: each a bidirectional LSTM, a rectified layer, and the maximum over the words.

    The first axis of each array of weights runs over the members, and the second, in the LSTM, over the directions.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.spellings = _numbered(arrays["spellings"])
        self.features = _numbered(arrays["features"])
        self._vectors = arrays["vectors"]
        self._weights: dict[str, Array] = {
            name: array.astype(np.float32) for name, array in arrays.items() if array.dtype.kind == "f"
        }

    def score(self, words: Sequence[Word], shared: Sequence[str]) -> Score:
        """`shared` are the features that hold for all the words."""
        weights = self._weights
        with _LIMITING, _THREAD_POOLS.limit(limits=1):
            hidden = self._states(self._inputs(words, shared)) @ weights["hidden"]
        units = np.maximum(hidden + weights["hidden_bias"], 0)
        shares = units.max(axis=1) * weights["output"]
        by_word = np.bincount(units.argmax(axis=1).ravel(), np.maximum(shares, 0).ravel())
        logit = float((shares.sum() + weights["output_bias"].sum()) / len(shares))
        return Score(logit, words[int(by_word.argmax())].sentence)

    def _inputs(self, words: Sequence[Word], shared: Sequence[str]) -> Array:
        """By member, word and dimension."""
        features = [[*word.features, *map(own_feature, word.spellings)] for word in words]
        spelled, rows = _counts([word.spellings for word in words], self.spellings)
        mean_vectors = spelled @ self._vectors[rows] / np.maximum(spelled.sum(axis=1, keepdims=True), 1)
        present, rows = _counts([shared, *features], self.features)
        embedded = (present[1:] + present[0]) @ self._weights["embedding"][:, rows]
        inputs: Array = embedded + mean_vectors @ self._weights["projection"]
        return inputs

    def _states(self, inputs: Array) -> Array:
        """The LSTM's outputs, forwards and backwards side by side. The gates come in PyTorch's order."""
        weights = self._weights
        driven = np.stack([inputs, inputs[:, ::-1]], axis=1) @ weights["input"] + weights["gate_bias"]
        recurrent, size = weights["recurrent"], weights["recurrent"].shape[-2]
        states = np.empty((*driven.shape[:-1], size), np.float32)
        state = cell = np.zeros_like(states[:, :, :1])
        for at in range(inputs.shape[1]):
            gates = driven[:, :, at : at + 1] + state @ recurrent
            opened = np.tanh(gates / 2) / 2 + 0.5  # The logistic function, in a form that cannot overflow.
            cell = opened[..., size : 2 * size] * cell + opened[..., :size] * np.tanh(gates[..., 2 * size : 3 * size])
            state = states[:, :, at : at + 1] = opened[..., 3 * size :] * np.tanh(cell)
        return np.concatenate([states[:, 0], states[:, 1, ::-1]], axis=-1)


def _numbered(lines: NDArray[np.uint8]) -> dict[str, int]:
    return {name: row for row, name in enumerate(lines.tobytes().decode().split("\n"))}


def _counts(bags: Sequence[Iterable[str]], known: Mapping[str, int]) -> tuple[Array, list[int]]:
    """How often each bag holds each known name, and the row in `known` that each column stands for."""
    columns: dict[int, int] = {}
    cells = [
        (at, columns.setdefault(known[name], len(columns)))
        for at, bag in enumerate(bags)
        for name in bag
        if name in known
    ]
    flat = np.bincount([at * len(columns) + column for at, column in cells], minlength=len(bags) * len(columns))
    return flat.reshape(len(bags), len(columns)).astype(np.float32), list(columns)


@cache
def shipped_network() -> Network:
    with (files(__package__) / "network.npz").open("rb") as file:
        return Network(dict(np.load(file, allow_pickle=False)))
