"""The memory's offline benchmark, under the names that DriftGuard gives its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from driftbench_eval.memory.evidence import MistakeWarning
from driftbench_eval.memory.figures import Calibration, MetricSummary, calibration_of, summarise
from driftbench_eval.memory.graph import Memory
from driftbench_eval.memory.store import NodeKind
from driftbench_eval.memory.suite import (
    BenchmarkSuite,
    MergeBenchmarkCase,
    RetrievalBenchmarkCase,
    builtin_benchmark_suite,
)

__all__ = [
    "BenchmarkMergeEngine",
    "BenchmarkSuiteReport",
    "MergeBenchmarkCase",
    "RetrievalBenchmarkCase",
    "benchmark_report_to_dict",
    "build_benchmark_runtime",
    "builtin_benchmark_suite",
    "evaluate_benchmark_suite",
    "format_benchmark_report",
    "run_benchmark",
    "run_builtin_benchmark",
]


@dataclass(frozen=True)
class MergeBenchmarkResult:
    name: str
    query: str
    expected_anchor: str | None
    predicted_anchor: str | None
    passed: bool


@dataclass(frozen=True)
class RetrievalBenchmarkResult:
    name: str
    query: str
    expected_risks: tuple[str, ...]
    predicted_risks: tuple[str, ...]
    confidence: float
    """Of the likeliest warning, and 0 when there is none."""
    passed: bool


@dataclass(frozen=True)
class BenchmarkSuiteReport:
    merge_metrics: MetricSummary
    merge_results: tuple[MergeBenchmarkResult, ...]
    retrieval_metrics: MetricSummary
    retrieval_results: tuple[RetrievalBenchmarkResult, ...]
    calibration: Calibration
    embedder: str


class BenchmarkMergeEngine:
    """Finds anchors with the memory's own merging."""

    def find_anchor(self, text: str, node_type: NodeKind, graph: Memory) -> str | None:
        return graph.anchor(text, node_type)


@dataclass(frozen=True)
class GraphStore:
    graph: Memory


@dataclass(frozen=True)
class RetrievalEngine:
    graph: Memory

    def query(self, action: str) -> list[MistakeWarning]:
        return self.graph.check(action)


def build_benchmark_runtime(
    suite: BenchmarkSuite | None = None, *, embedder: str | None = None
) -> tuple[BenchmarkMergeEngine, GraphStore, RetrievalEngine]:
    """A fresh memory with the suite's events in it."""
    events = (suite or builtin_benchmark_suite()).seed_events
    memory = Memory(embedder=embedder)
    memory.record(events)
    return BenchmarkMergeEngine(), GraphStore(memory), RetrievalEngine(memory)


def run_builtin_benchmark() -> BenchmarkSuiteReport:
    return run_benchmark(builtin_benchmark_suite())


def run_benchmark(suite: BenchmarkSuite, *, embedder: str | None = None) -> BenchmarkSuiteReport:
    merge_engine, graph_store, retrieval_engine = build_benchmark_runtime(suite, embedder=embedder)
    with graph_store.graph as graph:
        return evaluate_benchmark_suite(
            merge_engine=merge_engine,
            graph=graph,
            retrieval_engine=retrieval_engine,
            merge_cases=suite.merge_cases,
            retrieval_cases=suite.retrieval_cases,
        )


def evaluate_benchmark_suite(
    *,
    merge_engine: BenchmarkMergeEngine,
    graph: Memory,
    retrieval_engine: RetrievalEngine,
    merge_cases: Sequence[MergeBenchmarkCase],
    retrieval_cases: Sequence[RetrievalBenchmarkCase],
) -> BenchmarkSuiteReport:
    merges = []
    for merge in merge_cases:
        anchor = merge_engine.find_anchor(merge.query, merge.node_type, graph)
        wanted = merge.expected_anchor and merge.expected_anchor.strip()
        merges.append(MergeBenchmarkResult(merge.name, merge.query, wanted, anchor, anchor == wanted))
    retrievals = []
    claims: list[tuple[float, bool]] = []
    for case in retrieval_cases:
        warnings, expected = retrieval_engine.query(case.query), tuple(risk.strip() for risk in case.expected_risks)
        risks = tuple(dict.fromkeys(warning.risk for warning in warnings))
        best = max((warning.confidence for warning in warnings), default=0.0)
        passed = set(risks) == set(expected)
        retrievals.append(RetrievalBenchmarkResult(case.name, case.query, expected, risks, best, passed))
        claims += [(warning.confidence, warning.risk in expected) for warning in warnings]
    return BenchmarkSuiteReport(
        summarise([({r.expected_anchor} - {None}, {r.predicted_anchor} - {None}) for r in merges]),
        tuple(merges),
        summarise([({*r.expected_risks}, {*r.predicted_risks}) for r in retrievals]),
        tuple(retrievals),
        calibration_of(claims),
        graph.embedder.name,
    )


def benchmark_report_to_dict(report: BenchmarkSuiteReport) -> dict[str, object]:
    return msgspec.json.decode(msgspec.json.encode(report), type=dict[str, object])


def format_benchmark_report(report: BenchmarkSuiteReport) -> str:
    lines = [f"Mistake memory, with {report.embedder}", "", "           Cases  Precision  Recall    F1"]
    for name, count, metrics in (
        ("Merging", len(report.merge_results), report.merge_metrics),
        ("Retrieval", len(report.retrieval_results), report.retrieval_metrics),
    ):
        figures = f"{_shown(metrics.precision):>11}{_shown(metrics.recall):>8}{_shown(metrics.f1):>6}"
        lines.append(f"{name:<10}{count:>6}{figures}")
    if (fit := report.calibration).warnings:
        lines += [
            "",
            f"{fit.warnings} warnings: mean confidence {_shown(fit.mean_confidence)}, {_shown(fit.share_right)} right. "
            f"Brier score {_shown(fit.brier)}, calibration error {_shown(fit.expected_calibration_error)}.",
        ]
    failed = [(r.name, r.query, r.expected_anchor, r.predicted_anchor) for r in report.merge_results if not r.passed]
    failed += [
        (r.name, r.query, "; ".join(r.expected_risks), "; ".join(r.predicted_risks))
        for r in report.retrieval_results
        if not r.passed
    ]
    lines += ["", "Failed cases:"] if failed else []
    for name, query, expected, predicted in failed:
        lines += [f"  {name}: {query}", f"    expected {expected or 'nothing'}; got {predicted or 'nothing'}"]
    return "\n".join(lines)


def _shown(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"
