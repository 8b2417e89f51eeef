"""From the paths that a user names to cases."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice
from pathlib import PurePath

from driftbench_eval.audit.cases import Case, cut_into_spans
from driftbench_eval.audit.records import malformed, open_records
from driftbench_eval.audit.rows import is_row, read_row
from driftbench_eval.importers import LogFile, Walk, find_logs

_ROWS_TRIED = 20
"""So that a file whose first row is malformed is still known for what it is."""


def read_cases(paths: Iterable[str], warn: Callable[[str], None]) -> Iterator[Case]:
    """TELBench rows from each file that holds them, and a case for each transcript under the other paths."""
    taken: set[str] = set()
    for path in paths:
        log = next(find_logs([path]), None)
        if log and log.named and (rows := _rows(log, taken)):
            yield from rows
            continue
        for transcript in Walk([path], warn):
            name = transcript.header.name or PurePath(transcript.source).stem
            yield cut_into_spans(transcript, _take_free_id(name, taken))


def _take_free_id(name: str, taken: set[str]) -> str:
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    case_id = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(case_id)
    return case_id


def _rows(log: LogFile, taken: set[str]) -> list[Case]:
    cases = []
    with open_records(log, required=False) as records:
        head = list(islice(records, _ROWS_TRIED))
        if not any(map(is_row, head)):
            return []
        for record in chain(head, records):
            cases.append(case := read_row(log, record))
            if case.id in taken:
                raise malformed(log, record, f"an earlier case has the id '{case.id}' too")
            taken.add(case.id)
    return cases
