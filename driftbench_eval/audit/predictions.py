"""Reading the predictions that an audit, ours or DRIFT's, has stored."""

from collections.abc import Mapping, Sequence

import msgspec

from driftbench_eval.audit.records import malformed, open_records, parse
from driftbench_eval.audit.rows import ErrorSpans
from driftbench_eval.audit.store import SUMMARY
from driftbench_eval.errors import InputError
from driftbench_eval.importers import LogFile, find_logs

Predictions = Mapping[str, Sequence[str] | None]
"""The span ids for each case id. None: the auditor failed on the case."""


class _Predicted(msgspec.Struct):
    case_id: str | int | None = None
    traj_id: str | int | None = None
    prediction: ErrorSpans | None = None
    error_span_ids: list[str | int] | None = None
    failure: str | None = None


def find_predictions(path: str) -> LogFile:
    """The file itself, or the one `summary.json` in a folder."""
    logs = [log for log in find_logs([path]) if log.named or log.path.name == SUMMARY]
    if len(logs) != 1:
        raise InputError(f"{path}: this folder holds {len(logs)} files named {SUMMARY}. Name one.")
    return logs[0]


def read_predictions(log: LogFile) -> Predictions:
    """From a `summary.json`, or rows of predictions."""
    predictions: dict[str, list[str] | None] = {}
    with open_records(log) as records:
        for record in records:
            row = parse(log, record, _Predicted)
            case_id = row.traj_id if row.case_id is None else row.case_id
            spans = row.prediction.error_span_ids if row.prediction else row.error_span_ids
            if case_id is None or (spans is None and row.failure is None):
                raise malformed(log, record, "a prediction needs a 'case_id' and 'error_span_ids'")
            if str(case_id) in predictions:
                raise malformed(log, record, f"an earlier prediction is for '{case_id}' too")
            predictions[str(case_id)] = None if spans is None else [str(name) for name in spans]
    return predictions
