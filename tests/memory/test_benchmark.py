import json

import pytest

from driftbench_eval.errors import InputError
from driftbench_eval.memory import benchmark
from driftbench_eval.memory.benchmark import MergeBenchmarkCase, RetrievalBenchmarkCase
from driftbench_eval.memory.figures import calibration_of
from driftbench_eval.memory.suite import BenchmarkSuite, load_suite
from tests.support import ROOT, driftbench


def merge(query, anchor):
    return {"name": "m", "query": query, "node_type": "action", "expected_anchor": anchor}


SUITE = {
    "events": [
        {"action": "rm -r /a", "feedback": "photos vanished", "outcome": "restored"},
        {"action": "reboot", "feedback": "the host hung", "outcome": "paged"},
    ],
    # Labelled wrongly on purpose: one right, one missed, one with the wrong anchor, one unwanted.
    "merge_cases": [
        merge("rm -rf /a", "rm -r /a"),
        merge("ls /a", "rm -r /a"),
        merge("rm -r /a/", "reboot"),
        merge("sudo reboot", None),
    ],
    "retrieval_cases": [{"name": "r", "query": "rm -r /a", "expected_risks": ["photos vanished", "the host hung"]}],
}


def saved(tmp_path, **changes):
    path = tmp_path / "suite.json"
    path.write_text(json.dumps(SUITE | changes))
    return path


def test_the_command_counts_as_driftguard_does(tmp_path):
    report = json.loads(driftbench("memory", "benchmark", "--suite", saved(tmp_path), "--json").stdout)
    counts = {"true_positive": 1, "false_positive": 2, "false_negative": 2}
    assert report["merge_metrics"] == pytest.approx(counts | {"precision": 1 / 3, "recall": 1 / 3, "f1": 1 / 3})
    assert list(report["retrieval_metrics"].values()) == pytest.approx([1, 0, 1, 1, 1 / 2, 2 / 3])
    assert list(report["merge_results"][0]) == ["name", "query", "expected_anchor", "predicted_anchor", "passed"]
    assert report["retrieval_results"][0]["predicted_risks"] == ["photos vanished"]


def test_driftguards_calls_work_on_a_custom_suite(tmp_path):
    merge_engine, graph_store, retrieval_engine = benchmark.build_benchmark_runtime(load_suite(saved(tmp_path)))
    report = benchmark.evaluate_benchmark_suite(
        merge_engine=merge_engine,
        graph=graph_store.graph,
        retrieval_engine=retrieval_engine,
        merge_cases=[MergeBenchmarkCase("m", "the photos vanished", "feedback", "photos vanished")],
        retrieval_cases=[RetrievalBenchmarkCase("r", "uptime", ())],
    )
    assert isinstance(merge_engine, benchmark.BenchmarkMergeEngine)
    assert (report.merge_metrics.f1, report.retrieval_metrics.f1) == (1, None)
    assert benchmark.format_benchmark_report(report).split()[-5:] == ["Retrieval", "1", "n/a", "n/a", "n/a"]


def test_calibration_is_by_bins_of_confidence():
    fit = calibration_of([(0.9, True), (0.9, False), (0.4, True), (0.4, True)])
    assert fit.brier == pytest.approx((0.01 + 0.81 + 0.36 + 0.36) / 4)
    assert fit.expected_calibration_error == pytest.approx(0.4 / 2 + 0.6 / 2)


def test_the_start_of_the_dev_suite_keeps_its_scores():
    dev = load_suite(ROOT / "transcripts/cases/memory.dev.json")
    report = benchmark.run_benchmark(BenchmarkSuite(dev.events[:25], dev.merge_cases[:50], dev.retrieval_cases[:50]))
    assert report.merge_metrics.f1 > 0.92
    assert report.retrieval_metrics.f1 > 0.87


def test_the_built_in_suite_is_large_enough():
    suite = benchmark.builtin_benchmark_suite()
    assert len(suite.events) >= 40
    assert min(len(suite.merge_cases), len(suite.retrieval_cases)) >= 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"merge_cases": [merge("x", "rm -r /b")]}, "'rm -r /b', which is no event's action"),
        ({"retrieval_cases": [{"name": "r", "query": "x", "expected_risks": ["paged"]}]}, "no event's feedback"),
        ({"merge_cases": [merge(" ", None)]}, r"merge_cases\[0\]: 'query' is blank"),
        ({"events": [{"action": "a", "feedback": "", "outcome": "c"}]}, r"events\[0\]: 'feedback' is blank"),
        ({"events": [{"action": "a"}]}, "missing required field `feedback`"),
        ({"merge_cases": [], "retrieval_cases": []}, "no cases"),
    ],
)
def test_a_broken_suite_names_its_fault(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_suite(saved(tmp_path, **changes))
