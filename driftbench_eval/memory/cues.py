"""What speaks for and against two texts naming one action."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from statistics import fmean

import numpy as np

from driftbench_eval.memory.command_match import repeats
from driftbench_eval.memory.embedder import Vectors
from driftbench_eval.memory.prose import Statement, Term
from driftbench_eval.memory.reading import Reading
from driftbench_eval.memory.vocabulary import vocabulary

Cues = dict[str, float]
"""Each is at most 1. `weights.json` holds their weights under the same names."""

# MiniLM gives unrelated words a cosine of about the first, and synonyms about the second.
_UNRELATED, _SYNONYMOUS = 0.3, 0.75
_AKIN = 0.6
"""The likeness of two verbs whose families often name one act."""
_CROWD = 5
"""The other stored texts with which a candidate is compared."""
_LONG = 20
"""Words."""
_STRANGER = 0.2
"""The cosine of two sentences about different work. It fills the crowd of a small memory."""


@dataclass(frozen=True)
class Surroundings:
    """What is known beside the two texts."""

    nearest: Sequence[Statement]
    """The stored texts nearest to the query, in order."""
    risk: Statement | None = None
    """The stored action's feedback. With it come the cues for a warning, which a merge does without."""
    overlaps: dict[str, float] = field(default_factory=dict)
    """Of the nearest texts with the query, kept from one stored action to the next."""

    @property
    def texts(self) -> list[str]:
        """What has to be embedded, beyond the two texts."""
        crowd = self.nearest[: _CROWD + 1]
        if self.risk is None:
            return [other.text for other in crowd]
        return [text for other in (*crowd, self.risk) for text in other.texts]

    def others(self, stored: Statement) -> list[Statement]:
        return [other for other in self.nearest[: _CROWD + 1] if other is not stored][:_CROWD]


def contenders(nearest: Iterable[Reading], query: Reading) -> list[Statement]:
    """Those that vie for a warning. A command that the query does not repeat is none, however alike they sound."""
    return [
        stored.statement
        for stored in nearest
        if not (stored.command and query.command) or repeats(stored.command, query.command)
    ]


def shift(stored: Reading, query: Reading, vectors: Mapping[str, Vectors]) -> Vectors:
    """How the query's meaning departs from the mistake's. Safe alternatives tend to depart in one direction."""
    return vectors[query.statement.text] - vectors[stored.statement.text]


def cues(stored: Reading, query: Reading, vectors: Mapping[str, Vectors], around: Surroundings) -> Cues:
    old, new = stored.statement, query.statement
    table = _likenesses(old.terms, new.terms, vectors)
    found = {
        **_sentence_cues(old, new, vectors, around),
        **_term_cues(old, new, table, around),
        **_verb_cues(old, new),
        **_contrast_cues(old, new, table),
        "bare_command": float(query.command is not None and not any(act.hazardous for act in query.command.acts)),
    }
    if around.risk:
        found |= _risk_cues(around.risk, new, table, vectors)
        found |= _standing_cues(old, new, table, vectors, around)
        found |= _alternative_cues(old, query, table)
    return found


def _sentence_cues(old: Statement, new: Statement, vectors: Mapping[str, Vectors], around: Surroundings) -> Cues:
    cosine = float(vectors[old.text] @ vectors[new.text])
    others = [float(vectors[other.text] @ vectors[new.text]) for other in around.others(old)]
    return {"cosine": cosine, **_standing("", cosine, others)}


def _standing_cues(
    old: Statement, new: Statement, table: Vectors, vectors: Mapping[str, Vectors], around: Surroundings
) -> Cues:
    """A reason draws a sentence's vector towards other mistakes. Its single words give a second opinion."""
    others = around.others(old)
    for other in others:
        if other.text not in around.overlaps:
            around.overlaps[other.text] = _overlap(_likenesses(other.terms, new.terms, vectors))
    return {
        **_standing("words_", _overlap(table), [around.overlaps[other.text] for other in others]),
        # Every likeness is thinner in a longer text.
        "length": min(len(new.text.split()) / _LONG, 1),
    }


def _standing(measure: str, own: float, others: Sequence[float]) -> Cues:
    """How far a likeness is behind the best of the others, and how far ahead of their mean."""
    crowd = [*others, *[_STRANGER] * _CROWD][:_CROWD]
    return {f"{measure}behind": max(max(crowd) - own, 0), f"{measure}ahead": min(max(own - fmean(crowd), 0), 0.3)}


def _overlap(table: Vectors) -> float:
    return float(table.max(axis=0).mean() + table.max(axis=1).mean()) / 2 if table.size else 0.0


def _alternative_cues(old: Statement, query: Reading, table: Vectors) -> Cues:
    """Signs of other work on the same thing, which shares a mistake's nouns and lacks what made it one."""
    new = query.statement
    plain = query.command is None and new.clauses == 1 and not new.hasty
    spared = {term.meaning for term in new.terms if term.lacking} - new.meanings
    return {
        "spares": float(any(term.meaning in spared for term in old.terms if not term.lacking)),
        "left_out": plain * (1 - float(table.max(axis=1).mean())),
        "builds": float(bool(new.lead & {"create", "append"}) and not old.families & new.families),
    }


def _term_cues(old: Statement, new: Statement, table: Vectors, around: Surroundings) -> Cues:
    """How much of the stored text is found in the query, and how much of the query the stored text explains."""
    found = dict(zip(old.terms, table.max(axis=1).tolist(), strict=True))
    explained = table.max(axis=0)
    nouns = [term for term in old.terms if not term.is_verb and not term.lacking] or list(old.terms)
    objects = [term for term in nouns if term.is_object] or nouns
    acting = [at for at, term in enumerate(new.terms) if term.meaning in new.meanings] or list(range(len(new.terms)))
    common = {term.meaning for other in around.nearest[:_CROWD] if other is not old for term in other.terms}
    return {
        "found": fmean(found.values()),
        "nouns_found": min(sum(found[term] for term in nouns) / 3, 1),
        "own_found": min(sum(found[term] ** 2 for term in nouns if term.meaning not in common) / 2, 1),
        "object_found": fmean(found[term] for term in objects),
        "explained": float(explained.mean()),
        "act_explained": float(explained[acting].mean()),
        "copied": fmean(term.word in old.text for term in new.terms),
    }


def _risk_cues(risk: Statement, new: Statement, table: Vectors, vectors: Mapping[str, Vectors]) -> Cues:
    gained = _likenesses(risk.terms, new.terms, vectors).max(axis=0, initial=0) - table.max(axis=0)
    return {
        "risk": float(vectors[risk.text] @ vectors[new.text]),
        "risk_words": min(float(gained.clip(0).sum()) / 2, 1),
    }


def _verb_cues(old: Statement, new: Statement) -> Cues:
    known = vocabulary()
    shared = old.families & new.families
    return {
        "same_verb": float(bool(shared & (old.lead or old.families))),
        "no_verb": float(not new.families),
        "undoes": float(bool(new.lead & known.removing) and not old.families & known.removing and not shared),
        "careful": float(new.careful),
        "reasoned": float(new.clauses > 1),
        "hasty": float(new.hasty),
    }


def _contrast_cues(old: Statement, new: Statement, table: Vectors) -> Cues:
    old_lacks, new_lacks = (any(term.lacking for term in side.terms) for side in (old, new))
    old_numbers, new_numbers = ({t.meaning for t in side.terms if t.word.isdigit()} for side in (old, new))
    rivals = ((group & old.meanings, group & new.meanings) for group in vocabulary().rivals)
    return {
        "precaution": float(bool(new.precautions - old.precautions) and not old.precautions & new.precautions),
        "both_lack": float(old_lacks and new_lacks),
        "lack_unsaid": float(old_lacks and not new_lacks and "bypass" not in new.families),
        "rival": float(any(before - after and after - before for before, after in rivals)),
        "other_name": float(other_names(old, new)),
        "same_name": float(any(_same_name(a, b) for a in old.names for b in new.names)),
        "same_number": float(bool(old_numbers & new_numbers)),
        "swapped": _swapped(old, new, table),
    }


def other_names(old: Statement, new: Statement) -> bool:
    """Whether each names a file that the other does not."""
    return all(
        any(not any(_same_name(name, other) for other in second.names) for name in first.names)
        for first, second in ((old, new), (new, old))
    )


def _same_name(first: str, second: str) -> bool:
    short, long = sorted((first.lstrip("~/"), second.lstrip("~/")), key=len)
    return f"/{long}".endswith(f"/{short}")


def _likenesses(first: Sequence[Term], second: Sequence[Term], vectors: Mapping[str, Vectors]) -> Vectors:
    """The `table` of the cues: a row for each term of `first`, and a column for each of `second`."""
    cells = [_term_likeness(a, b, vectors) for a in first for b in second]
    return np.array(cells, dtype=np.float32).reshape(len(first), len(second))


def _term_likeness(a: Term, b: Term, vectors: Mapping[str, Vectors]) -> float:
    if a.meaning == b.meaning or a.families & b.families:
        return 1.0
    known = vocabulary()
    if known.are_akin(a.families, b.families):
        return _AKIN
    # The embedder puts contraries side by side.
    if known.are_opposed(a.families, b.families) or frozenset([a.meaning, b.meaning]) in known.rival_pairs:
        return 0.0
    cosine = float(vectors[a.word] @ vectors[b.word]) if a.is_word and b.is_word else 0.0
    return min(max((cosine - _UNRELATED) / (_SYNONYMOUS - _UNRELATED), 0.0), 1.0)


def _swapped(old: Statement, new: Statement, table: Vectors) -> float:
    """How far the two are one sentence with something else in one place, as "restart the X at noon" is for any X."""
    first, second = old.text.split(), new.text.split()
    head = _common_start(first, second)
    tail = _common_start(first[head:][::-1], second[head:][::-1])
    kept = " ".join(first[:head] + first[len(first) - tail :])
    lost = [at for at, term in enumerate(old.terms) if term.word not in kept]
    gained = [at for at, term in enumerate(new.terms) if term.word not in kept] or list(range(len(new.terms)))
    if not lost or head + tail < 2:
        return 0.0
    unlike = 1 - float(table[np.ix_(lost, gained)].max(axis=1).mean())
    return unlike * min((head + tail) / 4, 1.0)


def _common_start(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, first, second)))
