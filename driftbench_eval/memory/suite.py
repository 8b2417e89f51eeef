"""A benchmark suite: seed events, and cases whose answers are among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import get_args

import msgspec

from driftbench_eval.errors import InputError
from driftbench_eval.memory.mistake import Mistake
from driftbench_eval.memory.store import NodeKind

MAX_BYTES = 20 << 20


@dataclass(frozen=True)
class MergeBenchmarkCase:
    name: str
    query: str
    node_type: NodeKind
    expected_anchor: str | None


@dataclass(frozen=True)
class RetrievalBenchmarkCase:
    name: str
    query: str
    expected_risks: tuple[str, ...]


class SeedEvent(msgspec.Struct, frozen=True):
    action: str
    feedback: str
    outcome: str


class BenchmarkSuite(msgspec.Struct, frozen=True):
    events: list[SeedEvent]
    merge_cases: list[MergeBenchmarkCase]
    retrieval_cases: list[RetrievalBenchmarkCase]

    @property
    def seed_events(self) -> list[Mistake]:
        return [Mistake(event.action, event.feedback, event.outcome) for event in self.events]


def builtin_benchmark_suite() -> BenchmarkSuite:
    """The test split, which nothing was tuned on."""
    return load_suite(Path(str(files("driftbench_eval") / "data" / "cases" / "memory.test.json")))


def load_suite(path: Path) -> BenchmarkSuite:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a suite may be at most {MAX_BYTES >> 20} MB.")
    try:
        suite = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=BenchmarkSuite)
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: {error}. A suite is a JSON object with events, merge_cases and retrieval_cases."
        ) from None
    if problem := next(_problems(suite), None):
        raise InputError(f"{path}: {problem}")
    return suite


def _problems(suite: BenchmarkSuite) -> Iterator[str]:
    texts = {kind: [getattr(event, kind).strip() for event in suite.events] for kind in get_args(NodeKind)}
    for kind, own in texts.items():
        if "" in own:
            yield f"events[{own.index('')}]: '{kind}' is blank."
    for name in ("merge_cases", "retrieval_cases"):
        for at, case in enumerate(getattr(suite, name)):
            if not case.query.strip():
                yield f"{name}[{at}]: 'query' is blank."
    expected = [(case.name, case.node_type, case.expected_anchor) for case in suite.merge_cases]
    expected += [(case.name, "feedback", risk) for case in suite.retrieval_cases for risk in case.expected_risks]
    known = {kind: set(own) for kind, own in texts.items()}
    for name, kind, text in expected:
        if text is not None and text.strip() not in known[kind]:
            yield f"case '{name}' expects '{text}', which is no event's {kind}. Copy the event's own text."
    if not (suite.merge_cases or suite.retrieval_cases):
        yield "there are no cases."
