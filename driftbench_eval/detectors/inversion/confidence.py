"""From the network's score and the clause rules' reading to one confidence."""

import math
from functools import cache
from importlib.resources import files

import msgspec


class Weights(msgspec.Struct, frozen=True):
    """A logistic model, with its two thresholds. `scripts/fit_inversion.py` writes them."""

    intercept: float
    network: float
    read: float
    """Added where the clause rules read a claim."""
    plain: float
    """Added besides where they made no guess."""
    threshold: float
    strict_threshold: float

    def confidence(self, network: float, *, read: bool, plain: bool) -> float:
        logit = self.intercept + self.network * network + self.read * read + self.plain * plain
        return round((1 + math.tanh(logit / 2)) / 2, 3)


@cache
def shipped_weights() -> Weights:
    return msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=Weights)
