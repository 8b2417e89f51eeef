"""From the stored mistakes that an action resembles, and the like actions that did no harm, to warnings."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from driftbench_eval.memory.command_match import repeats
from driftbench_eval.memory.commands import read_command
from driftbench_eval.memory.shapes import Closeness, closeness
from driftbench_eval.memory.store import StoredEvent

DAY = 86_400
_HALF_LIFE = 180 * DAY
_FADED = 0.75
"""The share of its confidence that a very old mistake keeps."""


class MistakeWarning(msgspec.Struct, frozen=True):
    trigger: str
    """The earlier action."""
    risk: str
    outcome: str
    frequency: int
    confidence: float


class Match(NamedTuple):
    likeness: float
    event: StoredEvent
    cwd: str


def warnings_about(action: str, matches: Sequence[Match]) -> list[MistakeWarning]:
    """The likeliest first. An action that mostly goes well is no mistake: the fault lay in what its text hides."""
    harmful = closeness(action, (match.event.action for match in matches))
    ordered = sorted(matches, key=lambda m: (m.likeness, harmful[m.event.action], m.event.action, m.event.outcome))
    # An event that several parts of the action resemble keeps its best match.
    best = list({match.event.id: match for match in ordered}.values())[::-1]
    harmless = closeness(action, (command for match in best for command in match.event.harmless))
    warnings: list[MistakeWarning] = []
    for risk in _grouped(best, lambda event: event.feedback_node):
        harms, spared = _tally(risk, harmful, harmless)
        if harms > spared:
            outcomes = _grouped(risk, lambda event: event.outcome_node)
            warnings += (_warning(same, harms / (harms + spared)) for same in outcomes)
    return warnings


def _grouped(matches: Iterable[Match], node_of: Callable[[StoredEvent], int]) -> list[list[Match]]:
    groups: defaultdict[int, list[Match]] = defaultdict(list)
    for match in matches:
        groups[node_of(match.event)].append(match)
    return list(groups.values())


def _tally(
    matches: Sequence[Match], harmful: Mapping[str, Closeness], harmless: Mapping[str, Closeness]
) -> tuple[int, int]:
    """How often the action did harm, and how often none. Only the closest observations count."""
    harms = [harmful[match.event.action] for match in matches]
    spared = [harmless[command] for match in matches for command in match.event.harmless]
    if closest := max(harms + spared):
        return harms.count(closest), spared.count(closest)
    return len(harms), sum(
        repeats(read_command(event.action, cwd), read_command(command, cwd), event.target)
        for _, event, cwd in matches
        for command in event.harmless
    )


def _warning(matches: Sequence[Match], harm_rate: float) -> MistakeWarning:
    """In the words of the likeliest event."""
    (likeness, event, _), frequency = matches[0], len(matches)
    odds = likeness / (1 - likeness) * frequency**0.5
    age = max(time.time() - max(match.event.time for match in matches), 0)
    recency = _FADED + (1 - _FADED) * 0.5 ** (age / _HALF_LIFE)
    confidence = round(odds / (1 + odds) * harm_rate * recency, 3)
    return MistakeWarning(event.action, event.feedback, event.outcome, frequency, confidence)
