"""The Support Seeker for claims about how things stand: "it is approved", "the pod ran out of memory"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from driftbench_eval.audit.offline.boundaries import RECORD_END, SENTENCE_END
from driftbench_eval.audit.offline.events import Observation, Statement
from driftbench_eval.audit.offline.evidence import RECENT, SHORT_OUTPUT
from driftbench_eval.audit.offline.rating import Rating, quote
from driftbench_eval.audit.offline.values import Value, fold
from driftbench_eval.audit.offline.words import STATES, State, says, stems

_CLAUSE = re.compile(r"[;:] |, (?:and|so|but|which) ")
_ITEM = re.compile(rf"\n|{RECORD_END}")
_NEGATED = re.compile(r"\b(?:not|no|never|cannot|\w+n't) ((?:[\w-]+ ?){2,5})", re.IGNORECASE)


def rate_states(statement: Statement, observations: Sequence[Observation]) -> Iterator[Rating]:
    """The question is no evidence here: it names the state that the agent is to find out about."""
    question, *seen = observations
    names = [value for value in statement.values if value.kind == "name"]
    for clause in _CLAUSE.split(statement.text):
        if says("negation", clause) or says("condition", clause):
            continue
        for state in STATES:
            claimed = state.claim.search(clause) and not (state.contrary and state.contrary.search(clause))
            if claimed and (rating := _rate_state(state, _about(names, clause, seen), question)):
                yield rating
        if not says("admission", statement.text) and (rating := _rate_denied(clause, seen)):
            yield rating


def _about(names: Sequence[Value], clause: str, seen: Sequence[Observation]) -> Sequence[Observation]:
    """Where the output lists several things, only what it says of the one that `clause` names."""
    keys = [name.key for name in names if name.text in clause]
    if len(keys) != 1:
        return seen

    def narrowed(one: Observation) -> Observation:
        items = _ITEM.split(one.output)
        own = [item for item in items if keys[0] in fold(item) and len(item.split()) > len(keys[0].split()) + 2]
        return replace(one, output="\n".join(own)) if own else one

    return [narrowed(one) for one in seen]


def _rate_state(state: State, seen: Sequence[Observation], question: Observation) -> Rating | None:
    agreeing = (state.contrary.sub("", one.output) if state.contrary else one.output for one in seen)
    if any(state.sign.search(_NEGATED.sub("", output)) for output in agreeing):
        return Rating("evidence", "direct", f"The output speaks of {state.name}.")
    if state.contrary is None:
        told = state.sign.search(question.output)
        return None if told else Rating("evidence", "missing", f"No output had shown {state.name}.")
    for one in _since_last_change(seen):
        if against := state.contrary.search(one.output):
            return Rating("evidence", "conflicting", f"The output has {quote(against[0])}.")
    return None


def _rate_denied(clause: str, seen: Sequence[Observation]) -> Rating | None:
    """The clause affirms the very words that output denies, and no other output has them."""
    affirmed = stems(clause)
    for one in islice(_since_last_change(seen), RECENT):
        for denial in _NEGATED.finditer("" if one.failure else one.output):
            denied = set().union(*[words for word in denial[1].split() if (words := stems(word))][:2])
            if len(denied) < 2 or not denied <= affirmed or says("hedge", one.output[: denial.end()]):
                continue
            others = (part for other in seen for part in SENTENCE_END.split(other.output.replace(denial[0], "")))
            if not any(denied <= stems(part) for part in others):
                return Rating("evidence", "conflicting", f"The output has {quote(denial[0])}.")
    return None


def _since_last_change(seen: Sequence[Observation]) -> Iterator[Observation]:
    """Short output that still holds, the latest first."""
    for one in reversed(seen):
        if len(one.output) <= SHORT_OUTPUT:
            yield one
        if one.changes:
            return
