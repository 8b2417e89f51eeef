"""Gold labels from TELBench rows, Who&When and AgentRx."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

import msgspec

from driftbench_eval.audit.cases import Case
from driftbench_eval.audit.inputs import read_cases
from driftbench_eval.audit.records import malformed, open_records, parse
from driftbench_eval.audit.rows import ErrorSpans, is_row, read_row
from driftbench_eval.errors import InputError
from driftbench_eval.importers import LogFile, find_logs
from driftbench_eval.importers.document import Record


@dataclass(frozen=True)
class Gold:
    case_id: str
    errors: list[str]
    span_ids: list[str] | None = None
    """All of the case's spans, where the file holds them."""
    meta: Mapping[str, str] = field(default_factory=dict)


class _Labelled(msgspec.Struct):
    id: str | int | None = None
    case_id: str | int | None = None
    gold: ErrorSpans | None = None
    meta: dict[str, object] | None = None
    traj: "_Labelled | None" = None


class _WhoAndWhen(msgspec.Struct):
    mistake_step: int | str
    mistake_agent: str | None = None
    question_id: str | None = msgspec.field(default=None, name="question_ID")


class _Failure(msgspec.Struct):
    failure_id: int | str
    step_number: int
    failure_category: str = ""


class _RootCause(msgspec.Struct):
    failure_id: int | str


class _AgentRx(msgspec.Struct):
    trajectory_id: int | str
    failures: list[_Failure]
    root_cause: _RootCause | None = None


def read_gold(paths: Sequence[str], runs: Iterable[str], warn: Callable[[str], None]) -> list[Gold]:
    """The labels under `paths`. AgentRx's name messages of `runs`, which are in another file."""
    cases = {case.id: case for case in read_cases(runs, warn)}
    golds: dict[str, Gold] = {}
    for log in find_logs(paths):
        with open_records(log) as records:
            for record in records:
                if record.has("mistake_step"):
                    gold = _who_and_when(log, record, {case.id: case for case in read_cases([str(log.path)], warn)})
                elif record.has("trajectory_id", "failures"):
                    gold = _agentrx(log, record, cases)
                else:
                    gold = _telbench(log, record)
                if golds.setdefault(gold.case_id, gold) is not gold:
                    raise malformed(log, record, f"an earlier case has the id '{gold.case_id}' too")
    if not golds:
        raise InputError(f"{', '.join(paths)}: no labels there. Expected TELBench's, Who&When's or AgentRx's JSON.")
    return list(golds.values())


def _telbench(log: LogFile, record: Record) -> Gold:
    outer = parse(log, record, _Labelled)
    inner = outer.traj or outer
    case_id = next((name for name in (outer.id, outer.case_id, inner.id, inner.case_id) if name is not None), None)
    labels = outer.gold or inner.gold
    if case_id is None or labels is None:
        raise malformed(log, record, "a labelled case needs an 'id' and 'gold': {'error_span_ids': [...]}")
    meta = (outer.meta or inner.meta or {}).items()
    return Gold(
        str(case_id),
        [str(name) for name in labels.error_span_ids],
        read_row(log, record).span_ids if is_row(record) else None,
        {key: str(value) for key, value in meta if isinstance(value, str | int | float)},
    )


def _who_and_when(log: LogFile, record: Record, cases: Mapping[str, Case]) -> Gold:
    label = parse(log, record, _WhoAndWhen)
    case = cases.get(label.question_id or PurePath(log.source).stem)
    if case is None or not str(label.mistake_step).strip().isdecimal():
        raise malformed(log, record, "a Who&When run needs a 'question_ID' and a whole number as 'mistake_step'")
    meta = {"mistake_agent": label.mistake_agent} if label.mistake_agent else {}
    return Gold(case.id, [_span_of(int(label.mistake_step), case)], case.span_ids, meta)


def _agentrx(log: LogFile, record: Record, cases: Mapping[str, Case]) -> Gold:
    label = parse(log, record, _AgentRx)
    if not (case := cases.get(str(label.trajectory_id))):
        raise InputError(
            f"{log.source}: {record.place} labels run {label.trajectory_id}. Name the file that holds it with --runs."
        )
    # The root cause is listed first, as it is the step that AgentRx asks a method to find.
    root = str(label.root_cause.failure_id) if label.root_cause else None
    failures = sorted(label.failures, key=lambda failure: (str(failure.failure_id) != root, failure.step_number))
    errors = dict.fromkeys(_span_of(failure.step_number - 1, case) for failure in failures)
    meta = {"failure_category": failures[0].failure_category} if failures else {}
    return Gold(case.id, list(errors), case.span_ids, meta)


def _span_of(message: int, case: Case) -> str:
    """A label on a message in no span, such as the task itself, stays as one that no prediction can match."""
    return next((span.id for span in case.spans if message in span.messages), f"message-{message}")
