"""A run as the offline audit sees it: what the agent said, and what it saw."""

import re
from dataclasses import dataclass
from functools import cached_property

from driftbench_eval.audit.ledger import Status
from driftbench_eval.audit.offline.values import Value, fold, shown_values, stated_values
from driftbench_eval.audit.offline.words import CUES, Topic, ends_with, says, stems

_COMPUTES = re.compile(r"\d ?[*×] ?[\w(]|[\w)\]] ?[*×] ?\d|[\d)] ?[/+] ?[\d(]|\d - \d|\(\d[\d.]*-\d|\bcalc")


@dataclass(frozen=True, eq=False)
class Statement:
    """A sentence of the agent's, or the part of one before or after it turns to a plan."""

    span: int
    text: str
    status: Status

    @property
    def committed(self) -> bool:
        return self.status in ("consequential", "finalized")

    @cached_property
    def values(self) -> list[Value]:
        return stated_values(self.text)

    @cached_property
    def keys(self) -> set[str]:
        return {value.key for value in self.values}

    @cached_property
    def numbers(self) -> list[Value]:
        return [value for value in self.values if value.kind == "number"]

    @cached_property
    def asserted(self) -> list[Value]:
        """Without the 5 of "4, not 5"."""
        return [value for value in self.values if not ends_with("denial", self.text[: value.start])]

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    @cached_property
    def cites(self) -> bool:
        """ "The page gives 40" does, and "halving gives 40" does not."""
        return says("attribution", self.text) and says("source", self.text)

    @cached_property
    def corrects(self) -> bool:
        return says("correction", self.text)


@dataclass(frozen=True, eq=False)  # The same call with the same output is still another moment.
class Observation:
    """A call with its output. Either may be absent, and the user's words are output without a call."""

    span: int
    call: str
    output: str
    from_user: bool = False

    @cached_property
    def failure(self) -> str | None:
        """The line of the output that reports a failure."""
        match = None if self.from_user else CUES["failure"].search(self.output)
        if not match:
            return None
        return self.output[self.output.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0].strip()

    @cached_property
    def shown(self) -> list[Value]:
        """The values in the output."""
        return list(shown_values(self.output))

    @cached_property
    def passed(self) -> list[Value]:
        """The values in the call."""
        return list(shown_values(self.call))

    @cached_property
    def folded_output(self) -> str:
        return fold(self.output)

    @cached_property
    def folded_call(self) -> str:
        return fold(self.call)

    @cached_property
    def searches(self) -> bool:
        return says("searching", self.call[:40])

    @cached_property
    def changes(self) -> bool:
        return not self.searches and says("changing", self.call)

    @cached_property
    def computes(self) -> bool:
        return not self.searches and bool(_COMPUTES.search(self.call))

    def bears_on(self, topic: Topic) -> bool:
        return bool(topic.sign.search(self.call) or topic.sign.search(self.output))


Event = Statement | Observation
