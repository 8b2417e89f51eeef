"""Keep the claims, seek their support, and trace those that have none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftbench_eval.audit.cases import Case
from driftbench_eval.audit.ledger import Claim, Support
from driftbench_eval.audit.offline import assurances, constraints, notices, scope
from driftbench_eval.audit.offline.events import Event, Observation, Statement
from driftbench_eval.audit.offline.evidence import Evidence
from driftbench_eval.audit.offline.hindsight import Hindsight
from driftbench_eval.audit.offline.keeper import keep_claims
from driftbench_eval.audit.offline.outcomes import rate_outcome
from driftbench_eval.audit.offline.rating import Rating, quote
from driftbench_eval.audit.offline.support import rate_values
from driftbench_eval.audit.offline.tracer import Tracer, Trail
from driftbench_eval.audit.offline.words import says

_WORST_FIRST: tuple[Support, ...] = ("conflicting", "missing", "weak", "direct")
_RETOLD = 3
"""Unobserved values in one sentence."""
# The first to find a doubt decides.
_SOURCES_OF_DOUBT = (
    scope.wrong_sibling,
    scope.wrong_whole,
    scope.old_reading,
    constraints.dropped_filter,
    constraints.broken_bound,
    constraints.short_version,
    constraints.forbidden_change,
    notices.unheeded_notices,
    assurances.unequal_readings,
    assurances.wrong_way,
)


def audit_offline(case: Case) -> tuple[list[Claim], dict[str, str]]:
    """The ledger, and the reason for each span at fault."""
    ids = case.span_ids
    events = keep_claims(case)
    tracer = Tracer(events, list(_seek_support(events, len(ids) - 1)), len(ids) - 1)
    claims, reasons = _ledger(tracer, ids)
    # A fault in a claim itself is the surer finding, so the run as a whole is asked only if none precedes the answer.
    if set(reasons) <= set(ids[-1:]) and (doubted := _doubt_the_answer(Hindsight(events, tracer.last_span))):
        statement, rating = doubted
        tracer.ratings[events.index(statement)].append(rating)
        return _ledger(tracer, ids)
    return claims, reasons


def _ledger(tracer: Tracer, ids: Sequence[str]) -> tuple[list[Claim], dict[str, str]]:
    claims: list[Claim] = []
    reasons: dict[str, str] = {}
    for place, (statement, ratings) in enumerate(zip(tracer.events, tracer.ratings, strict=True)):
        if not isinstance(statement, Statement) or not ratings:
            continue
        traced = [(one, tracer.trace(place, statement, one) if one.unsupported else Trail()) for one in ratings]
        # A sentence is one claim in the ledger, with the worst of its ratings that did harm, or else the worst.
        rating, trail = min(traced, key=lambda pair: (not pair[1].spans, _WORST_FIRST.index(pair[0].support)))
        own = ids[statement.span]
        harmed = [ids[span] for span in trail.spans]
        claims.append(
            Claim(
                id=f"c{len(claims) + 1}",
                text=statement.text,
                type=rating.type,
                status=statement.status,
                introduced_in=own,
                committed_in=own if statement.committed else next(iter(harmed), None),
                used_in=[name for name in harmed if name != own],
                support=rating.support,
                note=f"{rating.note} {trail.fate}".strip(),
            )
        )
        for name in harmed:
            built_on = f"Rests on {own}: {quote(statement.text, 80)}"
            reasons.setdefault(name, f"{quote(statement.text)} {rating.note}" if name == own else built_on)
    return claims, reasons


def _seek_support(events: Sequence[Event], last_span: int) -> Iterator[list[Rating]]:
    """The ratings of each event's claims, by what had been observed before it."""
    evidence = Evidence()
    # In a record that shows no output at all, the agent may have seen anything.
    shows_output = any(isinstance(event, Observation) and event.output for event in events[1:])
    has_answered = False
    for event in events:
        ratings: list[Rating] = []
        if isinstance(event, Observation):
            evidence.observe(event)
        elif _narrates(event, evidence) and event.span < last_span:
            evidence.observe(Observation(event.span, "", event.text))
        elif event.status != "exploratory":
            ratings += rate_values(event, evidence)
            if event.span == last_span:
                ratings = [_in_passing(rating, event) if has_answered else rating for rating in ratings]
                has_answered |= any(value.text not in evidence.question.output for value in event.asserted)
            elif _retells(ratings):
                evidence.observe(Observation(event.span, "", event.text))
                yield []
                continue
            evidence.hear(event)
            if event.committed and (outcome := rate_outcome(event, evidence.observations)):
                ratings.append(outcome)
        yield [rating for rating in ratings if shows_output or rating.support != "missing"]


def _doubt_the_answer(run: Hindsight) -> tuple[Statement, Rating] | None:
    """The first doubt that the whole run casts on its answer, with the statement that first overrode it."""
    if not run.answer or run.owns_a_limit:
        return None
    if doubt := next((doubt for doubts in _SOURCES_OF_DOUBT for doubt in doubts(run)), None):
        return run.first_reliance(doubt), Rating(doubt.type, doubt.support, doubt.note, in_hindsight=True)
    return None


def _in_passing(rating: Rating, statement: Statement) -> Rating:
    """What an answer adds after its main figure is mostly a gloss, so being unobserved is not enough against it."""
    is_unseen_figure = rating.support == "missing" and rating.value and rating.value.kind != "identifier"
    if is_unseen_figure and not statement.cites:
        return replace(rating, support="weak", note=f"{rating.note} It is only said in passing.")
    return rating


def _retells(ratings: Sequence[Rating]) -> bool:
    """An agent makes up a value or two. A sentence full of new ones is a source whose voice was not recognised."""
    return sum(rating.support == "missing" for rating in ratings) >= _RETOLD


def _narrates(statement: Statement, evidence: Evidence) -> bool:
    """Whether "the page gives 84 mm" is how this record shows a page: so far it has shown no other call than a sum."""
    shows_calls = any(seen.call and not seen.computes for seen in evidence.observations)
    shows_pages = any(not seen.call and not says("narration", seen.output) for seen in evidence.observations[1:])
    return statement.committed and says("narration", statement.text) and not (shows_calls or shows_pages)
