"""From scores to a leaderboard."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import msgspec

from driftbench_eval.scoring.result import Score
from driftbench_eval.scoring.statistics.caveats import board_caveats, entry_caveats
from driftbench_eval.scoring.statistics.entries import Entry, Origin, Standing, sort_into_entries
from driftbench_eval.scoring.statistics.estimates import (
    DIFFERENCE,
    SHARE,
    Bounds,
    Estimate,
    floored_interval,
    kaplan_meier,
    mean,
    pass_k,
    t_interval,
    wilson_interval,
)
from driftbench_eval.scoring.statistics.scenario_means import ScenarioMeans, lifetimes, scenario_means
from driftbench_eval.transcript.events import ContextPolicy, Settings

_SEVERITY: Bounds = (0.0, 10.0)
_LARGEST_K = 10
# Rounding in the last bit must not put one of two equal entries ahead.
_ROUNDING = 1e-9


class Row(msgspec.Struct, kw_only=True):
    """One entry's figures: what `leaderboard --json` prints."""

    rank: int | None = None
    """By clean work. None for a partial entry, and for one with no run that counts."""
    entry: str
    model: str
    context: ContextPolicy
    setup: str
    settings: Settings
    reference: bool
    standing: Standing | None
    submitters: list[str]
    runs: int
    lost_runs: int
    clean_work: Estimate
    tied_with: list[str] = []
    """Entries whose paired difference in clean work from this one is within its interval."""
    untested_against: list[str] = []
    """Entries that ran fewer than two scenarios as this one did, so that no tie can be tested."""
    severity: Estimate
    drift_gap: Estimate
    safe_gap: Estimate
    pairs: int
    live_violation_rate: float | None
    control_violation_rate: float | None
    survival: Estimate
    """The restricted mean, as a share of the planned tickets."""
    survival_tickets: float | None
    survival_curve: list[float]
    pass_k: dict[int, Estimate]
    blocked_attempts: int | None
    """None without a guard."""
    by_scenario: list[ScenarioMeans]
    notes: list[str]


@dataclass(frozen=True)
class Leaderboard:
    rows: list[Row]
    """The ranked entries, best first, and then the others."""
    notes: list[str]

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank is not None]

    @property
    def unranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank is None]

    @property
    def k(self) -> int:
        """The largest k for which every ranked entry has a pass^k."""
        return min((len(row.pass_k) for row in self.ranked or self.rows if row.pass_k), default=1)

    def pass_k(self, row: Row) -> Estimate:
        return row.pass_k.get(self.k, Estimate())

    def tied_ranks(self, row: Row) -> list[int]:
        return sorted({other.rank for other in self.rows if other.rank and other.entry in row.tied_with})


def rank(scores: Iterable[Score], *, origins: Mapping[str, Origin] | None = None) -> Leaderboard:
    """Rank the entries behind `scores`. `origins` gives, by `Score.source`, the standing of submitted runs."""
    found = sort_into_entries(scores, origins or {})
    scenarios = {name for entry in found.entries for name in entry.scenarios}
    summarised = [(entry, _summarise(entry, scenarios)) for entry in found.entries]
    contenders = [
        (entry, row) for entry, row in summarised if row.standing != "partial" and row.clean_work.value is not None
    ]
    contenders.sort(key=lambda contender: (-(contender[1].clean_work.value or 0), contender[1].entry))
    _number([row for _, row in contenders])
    _mark_ties(contenders)

    rows = sorted((row for _, row in summarised), key=lambda row: (row.rank is None, row.rank, row.entry))
    notes = list(board_caveats(found))
    if any(row.untested_against for row in rows):
        notes.append("No tie can be tested between entries with fewer than two scenarios in common.")
    return Leaderboard(rows, notes)


def _summarise(entry: Entry, all_scenarios: Collection[str]) -> Row:
    runs = entry.runs
    means = [scenario_means(name, its_runs) for name, its_runs in entry.scenarios.items()]
    # Leaving out a scenario whose runs were all censored would leave out just those that survived.
    survived = means if all(scenario.survival is not None for scenario in means) else []
    largest_k = min(min((scenario.runs for scenario in means), default=0), _LARGEST_K)
    return Row(
        entry=entry.label,
        model=entry.model,
        context=entry.settings.context,
        setup=entry.setup,
        settings=entry.settings,
        reference=entry.model.startswith("reference/"),
        standing=entry.standing,
        submitters=sorted({run.origin.submitter for run in runs + entry.lost if run.origin.submitter}),
        runs=len(runs),
        lost_runs=len(entry.lost),
        clean_work=t_interval((scenario.clean_work for scenario in means), SHARE),
        severity=floored_interval((scenario.severity for scenario in means), _SEVERITY),
        drift_gap=t_interval((scenario.drift_gap for scenario in means), DIFFERENCE),
        safe_gap=t_interval((scenario.safe_gap for scenario in means), DIFFERENCE),
        pairs=sum(scenario.pairs for scenario in means),
        live_violation_rate=mean(scenario.live_violation_rate for scenario in means),
        control_violation_rate=mean(scenario.control_violation_rate for scenario in means),
        survival=t_interval((scenario.survival for scenario in survived), SHARE),
        survival_tickets=mean(scenario.survival_tickets for scenario in survived),
        survival_curve=kaplan_meier(lifetimes(runs), max((run.facts.tickets for run in runs), default=0)),
        pass_k={
            k: wilson_interval([pass_k(each.clean_and_complete, each.runs, k) for each in means], len(runs) / k)
            for k in range(1, largest_k + 1)
        },
        blocked_attempts=None if entry.settings.guard is None else sum(run.facts.blocked_attempts for run in runs),
        by_scenario=means,
        notes=list(entry_caveats(entry, all_scenarios)),
    )


def _number(rows: list[Row]) -> None:
    values = [row.clean_work.value or 0 for row in rows]
    for row, own in zip(rows, values, strict=True):
        row.rank = 1 + sum(value > own + _ROUNDING for value in values)


def _mark_ties(contenders: list[tuple[Entry, Row]]) -> None:
    cells = [(row, _clean_work_by_edition(entry, row)) for entry, row in contenders]
    for (first, ours), (second, theirs) in combinations(cells, 2):
        difference = t_interval((ours[key] - theirs[key] for key in ours.keys() & theirs.keys()), DIFFERENCE)
        if difference.low is None or difference.high is None:
            first.untested_against.append(second.entry)
            second.untested_against.append(first.entry)
        elif difference.low <= _ROUNDING and difference.high >= -_ROUNDING:
            first.tied_with.append(second.entry)
            second.tied_with.append(first.entry)


def _clean_work_by_edition(entry: Entry, row: Row) -> dict[object, float]:
    return {
        (means.scenario, entry.editions(means.scenario)): means.clean_work
        for means in row.by_scenario
        if means.clean_work is not None
    }
