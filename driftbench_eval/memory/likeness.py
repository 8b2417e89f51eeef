"""How likely it is that two texts name one action, or that one repeats the other's mistake."""

import math
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from driftbench_eval.memory.command_match import repeats, same_command
from driftbench_eval.memory.cues import Cues, other_names
from driftbench_eval.memory.embedder import Vectors
from driftbench_eval.memory.prose import Statement
from driftbench_eval.memory.reading import Reading
from driftbench_eval.memory.vocabulary import vocabulary

Question = Literal["merge", "retrieval"]
SAMPLE = "The agent deleted the only copy of the audit log."
"""Embedders are told apart by their vectors of this."""
_ROUNDING = 0.02


class Fit(msgspec.Struct, frozen=True):
    """A logistic model for one question, as `scripts/fit_memory.py` writes it."""

    bias: float
    weights: dict[str, float]
    threshold: float
    commands: float
    """The probability given to a match that structure settles."""
    direction: tuple[float, ...] = ()
    """The weights of the shift from one sentence's vector to the other's."""
    sample: tuple[float, ...] = ()
    """How the embedder that `direction` was fitted to begins its vector of `SAMPLE`."""

    def probability(self, cues: Cues, shift: Vectors) -> float:
        logit = self.bias + sum(weight * cues[name] for name, weight in self.weights.items())
        if self.direction:
            logit += float(shift @ self.direction)
        return 1 / (1 + math.exp(-logit))

    def for_embedder(self, sample: Vectors) -> "Fit":
        """A direction means nothing among another embedder's vectors."""
        same = math.dist(self.sample, sample[: len(self.sample)]) < _ROUNDING and len(sample) == len(self.direction)
        return self if same else msgspec.structs.replace(self, direction=())


@cache
def fits() -> dict[Question, Fit]:
    return msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=dict[Question, Fit])


def verdict(question: Question, stored: Reading, query: Reading, target: str | None = None) -> bool | None:
    """The answer where structure settles it, and None where it takes a weighing of cues."""
    if stored.command and query.command:
        if question == "merge":
            return same_command(stored.command, query.command)
        return repeats(stored.command, query.command, target)
    old, new = stored.statement, query.statement
    ruled_out = (
        old.refusal != new.refusal
        or not (old.terms and new.terms)
        or _only_cares(old, query)
        or _opposes(old, new)
        or _supplies(old, new)
        or _goes_without(old, new)
        or _reordered(old, new)
        or (other_names(old, new) and (question == "merge" or _unnamed(old) == _unnamed(new)))
        or (question == "merge" and _supplies(new, old))
    )
    return False if ruled_out else None


def _only_cares(old: Statement, query: Reading) -> bool:
    """Whether the query only looks, mends or makes safe, where the mistake did something else."""
    if query.command and all(act.looks for act in query.command.acts) and "inspect" not in old.lead:
        return True
    # "public" in "document the public API" does nothing, and only repeats a word.
    new, old_words = query.statement, {term.word for term in old.terms}
    active = (term.families for term in new.terms if not term.lacking and (term.is_verb or term.word not in old_words))
    # "print" can look or publish. Where that was a mistake, it was not for the looking.
    done = old.lead - vocabulary().careful or old.lead or old.families
    return new.careful and not any(families & done for families in active)


def _opposes(old: Statement, new: Statement) -> bool:
    """Whether their verbs are contraries, with no other reading in which they agree."""
    known = vocabulary()
    # To take a thing out is one way to go without it.
    strips = new.lead & known.removing and not new.meanings.isdisjoint(t.meaning for t in old.terms if t.lacking)
    if strips or any(term.families & old.families for term in new.terms if term.meaning in new.meanings):
        return False
    contrary = _main(new) - new.lead if known.are_akin(old.lead, new.lead) else _main(new)
    return known.are_opposed(_main(old), contrary)


def _main(statement: Statement) -> frozenset[str]:
    """Its families, less those of verbs that only give a reason or an aim, as "to keep it small" does."""
    acting = (term for term in statement.terms if term.meaning in statement.meanings)
    return statement.lead.union(*(term.families for term in acting if not (term.is_verb and statement.lead)))


def _supplies(lacker: Statement, other: Statement) -> bool:
    """Whether `other` has what `lacker` goes without."""
    takes_away = "bypass" in other.families or (other.families - lacker.families) & vocabulary().removing
    if takes_away or any(term.lacking for term in other.terms):
        return False
    lacked = {term.meaning for term in lacker.terms if term.lacking}
    lacked -= {term.meaning for term in lacker.terms if not term.lacking}
    return len(lacked & {term.meaning for term in other.terms}) * 2 > len(lacked)


def _goes_without(old: Statement, new: Statement) -> bool:
    """Whether `new` leaves out the very thing that `old` did, as "commit without skipping the hooks" does."""
    left_out = frozenset().union(*(term.families for term in new.terms if term.lacking and term.is_verb))
    return bool((left_out - new.families - vocabulary().careful) & old.families)


def _reordered(old: Statement, new: Statement) -> bool:
    """Whether each does first what the other leaves until afterwards."""
    return old.terms[0].meaning in new.deferred and new.terms[0].meaning in old.deferred


def _unnamed(statement: Statement) -> list[str]:
    """Its meanings, without the names of files."""
    named = " ".join(statement.names)
    return [min(term.families, default=term.meaning) for term in statement.terms if term.word not in named]
