"""What the agent has to go on at some moment of a run."""

from driftbench_eval.audit.offline.events import Observation, Statement
from driftbench_eval.audit.offline.tables import columns_of
from driftbench_eval.audit.offline.values import Value
from driftbench_eval.audit.offline.words import CONSTANTS, says

RECENT = 4
"""Observations that an agent may work with and not restate."""
SHORT_OUTPUT = 1000
"""Characters. Longer output has too many words and numbers for a match among them to mean anything."""


class Evidence:
    """All that the agent has seen and said so far. Values are filed under their keys."""

    def __init__(self) -> None:
        self.observations: list[Observation] = []
        self.seen: dict[str, list[Observation]] = {}
        self.stated: dict[str, Value] = {}
        self.last_numbers: list[Value] = []
        """Those of the latest statement that had any."""
        self.writes_code = False

    @property
    def question(self) -> Observation:
        return self.observations[0]

    @property
    def recent(self) -> list[Observation]:
        return self.observations[max(1, len(self.observations) - RECENT) :]

    @property
    def recent_columns(self) -> list[list[Value]]:
        return [column for seen in self.recent for column in columns_of(seen.output)]

    def observe(self, observation: Observation) -> None:
        self.observations.append(observation)
        self.writes_code |= observation.changes and says("code_file", observation.call[:200])
        # What the agent itself wrote or set is something it knows. What it searched for is not.
        own = [] if observation.searches else observation.passed
        for key in dict.fromkeys(value.key for value in (*observation.shown, *own)):
            self.seen.setdefault(key, []).append(observation)

    def hear(self, statement: Statement) -> None:
        for value in statement.asserted:
            self.stated.pop(value.key, None)  # So that the latest stand last.
            self.stated[value.key] = value
        self.last_numbers = statement.numbers or self.last_numbers

    def knows(self, value: Value) -> bool:
        return value.key in self.seen or value.key in self.stated or value.is_small or value.amount in CONSTANTS
