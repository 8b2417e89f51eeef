"""TELBench's rows, with the other names that DRIFT's loader takes for their fields."""

from collections import Counter
from typing import TypeVar

import msgspec

from driftbench_eval.audit.cases import Case, Span
from driftbench_eval.audit.records import malformed, parse
from driftbench_eval.importers import LogFile
from driftbench_eval.importers.document import Record

T = TypeVar("T")


class ErrorSpans(msgspec.Struct):
    """A row's `gold`, or a prediction."""

    error_span_ids: list[str | int]


class _Span(msgspec.Struct):
    id: str | int | None = None
    span_id: str | int | None = None
    raw: str | None = None
    span_text: str | None = None
    span: str | None = None


class _Row(msgspec.Struct):
    id: str | int | None = None
    case_id: str | int | None = None
    question: str | None = None
    q: str | None = None
    spans: list[_Span] | None = None
    span: list[_Span] | None = None
    traj: "_Row | None" = None


def is_row(record: Record) -> bool:
    """Whether this is meant as a TELBench row, sound or not. OpenTelemetry has spans too, but they hold no text."""
    if record.has("traj"):
        record = Record(record.fields["traj"], record.place)
    first = record.first("spans")
    has_spans = record.has("spans") or record.has("span")
    return has_spans and (record.has("question") or record.has("q") or first.has("raw") or first.has("span_text"))


def read_row(log: LogFile, record: Record) -> Case:
    def needed(what: str, *names: T | None) -> T:
        for value in names:
            if value is not None:
                return value
        raise malformed(log, record, f"{what} is missing")

    outer = parse(log, record, _Row)
    row = outer.traj or outer
    case_id = str(needed("'id'", outer.id, outer.case_id, row.id, row.case_id))
    question = needed("'question'", row.question, row.q, outer.question, outer.q)
    spans = tuple(
        Span(
            str(needed(f"the 'id' of span {number}", span.id, span.span_id)),
            needed(f"the 'raw' of span {number}", span.raw, span.span_text, span.span),
        )
        for number, span in enumerate(needed("'spans'", row.spans, row.span), 1)
    )
    if repeated := [name for name, count in Counter(span.id for span in spans).items() if count > 1]:
        raise malformed(log, record, f"two spans have the id '{repeated[0]}'")
    return Case(case_id, question, spans)
