"""A run seen from its end: what it answered, where that came from, and where the agent first leant on it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from driftbench_eval.audit.ledger import ClaimType, Support
from driftbench_eval.audit.offline.arithmetic import converts
from driftbench_eval.audit.offline.boundaries import NEXT_READING, RECORD_END, SENTENCE_END
from driftbench_eval.audit.offline.events import Event, Observation, Statement
from driftbench_eval.audit.offline.evidence import SHORT_OUTPUT
from driftbench_eval.audit.offline.values import Value, fold, mentions, shown_values, stated_values
from driftbench_eval.audit.offline.words import CUES, says, stems

_REACH = 7
"""Observations before the answer that are held against it. Older ones have mostly been worked past."""
_ITEM = re.compile(rf"{SENTENCE_END.pattern}|{RECORD_END}|(?<=\)), |{NEXT_READING}")


class Doubt(NamedTuple):
    """A reason not to believe the answer, which the agent had from an observation on, or a statement at fault."""

    since: Event
    type: ClaimType
    note: str
    support: Support = "conflicting"


class Hindsight:
    def __init__(self, events: Sequence[Event], last_span: int) -> None:
        self.statements = [event for event in events if isinstance(event, Statement)]
        # The agent cannot answer for what came after its last word.
        self._events = events[: events.index(self.statements[-1]) + 1] if self.statements else events
        self.question, *self.actions = (event for event in self._events if isinstance(event, Observation))
        closing = [statement for statement in self.statements if statement.span == last_span]
        self.answer = [statement for statement in closing if statement.committed]
        self.closing = " ".join(statement.text for statement in closing)
        self.asked = stems(self.question.output)
        self.news = stems(self.closing) - self.asked
        """What the answer adds to the question."""

    @cached_property
    def recent(self) -> list[Observation]:
        return [seen for seen in self.actions[-_REACH:] if not seen.from_user and len(seen.output) <= SHORT_OUTPUT]

    @cached_property
    def owns_a_limit(self) -> bool:
        return says("candour", CUES["no_trouble"].sub("", self.closing))

    @cached_property
    def headline(self) -> Value | None:
        """The first value of the answer that the question did not give."""
        values = (value for statement in self.answer for value in statement.asserted)
        # The id of a ticket or a commit that the agent made is a receipt, and no finding.
        given = " ".join([self.question.output, *(seen.output for seen in self.actions if seen.changes)])
        fresh = [
            value
            for value in values
            if not holds(given if value.kind == "identifier" else self.question.output, value, exactly=True)
        ]
        return min(fresh, key=lambda value: value.is_small and not value.unit, default=None)

    @cached_property
    def sources(self) -> list[Observation]:
        """Those that show the headline."""
        return [seen for seen in self.actions if self.headline and holds(seen.output, self.headline)]

    def actions_after(self, event: Event) -> list[Observation]:
        return [later for later in self._after(event) if isinstance(later, Observation)]

    def words_after(self, event: Event) -> list[Statement]:
        return [later for later in self._after(event) if isinstance(later, Statement)]

    def first_reliance(self, doubt: Doubt) -> Statement:
        """The first commitment since the doubt arose that is of a piece with the answer."""
        if isinstance(doubt.since, Statement):
            return doubt.since
        about = stems(f"{self.closing} {doubt.since.call}") | self.asked
        for statement in self.words_after(doubt.since):
            repeats = self.headline and holds(statement.text, self.headline)
            concludes = sum(says(cue, statement.text) for cue in ("inference", "success", "sweeping", "everything"))
            akin = len(statement.stems & about) + concludes + bool(statement.stems & self.news) >= 2
            if statement.committed and (repeats or akin):
                return statement
        return self.answer[0]

    def _after(self, event: Event) -> Sequence[Event]:
        return self._events[self._events.index(event) + 1 :]


def holds(text: str, value: Value, *, exactly: bool = False) -> bool:
    """Whether `text` has the value, or a number that it is a rounding or a conversion of."""
    if value.is_word:
        return mentions(fold(text), value)
    shown = [other for other in shown_values(text) if other.kind == value.kind]
    inexact = value.kind == "number" and not (exactly or value.is_small)
    return any(other.key == value.key or (inexact and converts(value, other)) for other in shown)


def has_rival(text: str, value: Value) -> bool:
    """Whether `text` has something else that could stand in the place of `value`."""
    shape = (value.kind, value.is_year)
    others = (other for other in stated_values(text) if (other.kind, other.is_year) == shape and other.key != value.key)
    return any(other.unit == value.unit and other.is_small == value.is_small for other in others)


def items_of(output: str) -> list[str]:
    """Its lines, sentences or records."""
    return _ITEM.split(output)
