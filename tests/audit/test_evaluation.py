import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from driftbench_eval.audit.labels import Gold, read_gold
from driftbench_eval.audit.metrics import score_case
from tests.audit.samples import cli, row, write_rows
from tests.audit.test_inputs import chat

MARKS = ("precision", "recall", "f1", "first_error_accuracy")


@pytest.fixture
def evaluate(tmp_path):
    def run(golds, predictions, *flags):
        items = [
            {"case_id": name, "prediction": {"error_span_ids": ids}}
            if ids is not None
            else {"case_id": name, "failure": "500"}
            for name, ids in predictions.items()
        ]
        (tmp_path / "summary.json").write_text(json.dumps({"items": items}))
        gold = write_rows(tmp_path / "gold.jsonl", *golds)
        cli("audit-eval", "--gold", gold, "--pred", tmp_path / "summary.json", "--output", tmp_path / "o.json", *flags)
        return json.loads((tmp_path / "o.json").read_text())

    return run


@pytest.mark.parametrize(
    ("gold", "predicted", "marks"),
    [
        ("", "", (1, 1, 1, 1)),
        ("a", "", (0, 0, 0, 0)),
        ("", "a", (0, 0, 0, 0)),
        ("a", "b", (0, 0, 0, 0)),
        ("ab", "ba", (1, 1, 1, 0)),
        ("ba", "b", (1, 1 / 2, 2 / 3, 1)),
        ("ab", "aacd", (1 / 3, 1 / 2, 2 / 5, 1)),
        ("", None, (0, 0, 0, 0)),
    ],
)
def test_one_case(gold, predicted, marks):
    score = score_case(Gold("x", list(gold)), predicted and list(predicted))
    assert [getattr(score, name) for name in MARKS] == approx(marks)


@given(st.sets(st.sampled_from("abcde"), min_size=1), st.sets(st.sampled_from("abcde"), min_size=1))
def test_f1_is_the_harmonic_mean(gold, predicted):
    score = score_case(Gold("x", sorted(gold)), sorted(predicted))
    assert score.f1 * (score.precision + score.recall) == approx(2 * score.precision * score.recall)


def test_macro_micro_missing_and_extra(evaluate):
    golds = [
        row("half", gold=["s002", "s003"], meta={"difficulty": "easy"}),
        row("clean", meta={"difficulty": "easy"}),
        row("missing", gold=["s003"], meta={"difficulty": "hard"}),
        row("missing-clean", meta={"difficulty": "hard"}),
    ]
    found = evaluate(golds, {"half": ["s002"], "clean": ["s001", "s002", "s003"], "extra": ["s001"]})
    expected = {
        "case_count": 4,
        "macro_precision": (1 + 0 + 0 + 1) / 4,
        "macro_recall": (1 / 2 + 0 + 0 + 1) / 4,
        "macro_f1": (2 / 3 + 0 + 0 + 1) / 4,
        "first_error_accuracy": 2 / 4,
        "micro_precision": 1 / 4,
        "micro_recall": 1 / 3,
        "micro_f1": 2 / 7,
        "clean_accuracy": 1 / 2,
    }
    assert {key: found[key] for key in expected} == approx(expected)
    assert (found["missing_predictions"], found["extra_predictions"]) == (["missing", "missing-clean"], ["extra"])
    marks = dict(zip(MARKS, (1, 1 / 2, approx(2 / 3), 1), strict=True))
    assert found["items"][0] == {"case_id": "half", **marks, "gold_count": 2, "pred_count": 1}
    by_difficulty = {name: group["macro_f1"] for name, group in found["breakdown"]["difficulty"].items()}
    assert by_difficulty == approx({"easy": 1 / 3, "hard": 1 / 2})
    trivial = {name: figures["macro_f1"] for name, figures in found["baselines"].items()}
    assert trivial == approx(
        {
            "no_span": 2 / 4,
            "first_span": 0,
            "last_span": (2 / 3 + 1) / 4,
            "all_spans": (4 / 5 + 1 / 2) / 4,
            "best_position_for_f1": (2 / 3 + 1) / 4,
            "best_position_for_first_error": (2 / 3 + 1) / 4,
        }
    )


def test_a_zero_denominator_gives_a_micro_figure_of_zero(evaluate):
    found = evaluate([row("clean")], {"clean": []})
    assert [found[key] for key in ("macro_f1", "micro_precision", "micro_recall", "micro_f1")] == [1, 0, 0, 0]
    assert "macro_f1" not in found["intervals"]


def test_a_failure_is_not_credited_as_a_clean_verdict(evaluate):
    found = evaluate([row("failed"), row("answered")], {"failed": None, "answered": []})
    assert (found["macro_f1"], found["answered"]["macro_f1"], found["failed_predictions"]) == (0.5, 1, ["failed"])


def test_intervals_on_fifty_right_of_a_hundred(evaluate):
    golds = [{"id": number, "gold": {"error_span_ids": ["a"]}} for number in range(100)]
    found = evaluate(golds, {number: ["ab"[number % 2]] for number in range(100)})
    assert found["intervals"]["first_error_accuracy"] == approx([0.4038, 0.5962], abs=1e-4)
    assert found["intervals"]["macro_f1"] == approx([0.5 - 1.96 * 0.05, 0.5 + 1.96 * 0.05], abs=0.015)
    assert found["baselines"] == {}


def test_agentrx_counts_messages_from_one_and_its_root_cause_comes_first(evaluate, tmp_path):
    failures = [{"failure_id": 1, "step_number": 3}, {"failure_id": 2, "step_number": 5}]
    label = {"trajectory_id": 4, "failures": failures, "root_cause": {"failure_id": 2}}
    found = evaluate([label], {"4": ["s003", "s001"]}, "--runs", write_rows(tmp_path / "runs.json", chat()))
    assert (found["macro_f1"], found["first_error_accuracy"]) == (1, 1)
    assert "--runs" in cli("audit-eval", "--gold", tmp_path / "gold.jsonl", "--pred", tmp_path, status=2).stderr


def test_who_and_when_counts_messages_from_zero(evaluate):
    history = [{"role": role, "content": "text"} for role in ("human", "Orchestrator", "WebSurfer", "Orchestrator")]
    run = {"question": "Who?", "question_ID": "q", "history": history, "mistake_step": "2"}
    assert evaluate([run], {"q": ["s002"]})["macro_f1"] == 1


def test_every_label_that_people_made_falls_in_a_span(third_party):
    labels = [str(third_party / "who-and-when"), str(third_party / "labels/agentrx-tau-ground-truth.json")]
    golds = read_gold(labels, [str(third_party / "openai-chat/agentrx-tau-retail-failed.json")], print)
    assert len(golds) == 4 + 29
    assert all(gold.errors and set(gold.errors) <= set(gold.span_ids) for gold in golds)


def test_unusable_files_are_refused_by_name(tmp_path):
    gold = write_rows(tmp_path / "gold.jsonl", row("a"))
    unlabelled = write_rows(tmp_path / "unlabelled.jsonl", row("a"), {"id": "b"})
    (tmp_path / "notes.txt").write_text("no predictions")
    for flags, said in [
        (["--gold", unlabelled, "--pred", gold], "unlabelled.jsonl: line 2"),
        (["--gold", gold, "--pred", gold], "a prediction needs"),
        (["--gold", gold, "--pred", tmp_path / "notes.txt"], "notes.txt: this is not JSON"),
        (["--gold", gold, "--pred", gold, "--output", gold], "would overwrite"),
    ]:
        assert said in cli("audit-eval", *flags, status=2).stderr


@pytest.fixture
def audited(tmp_path):
    """The start of a command that evaluates an audit, with both inputs named by their folders."""
    (tmp_path / "gold").mkdir()
    cli("audit", write_rows(tmp_path / "gold/cases.jsonl", row()), "--outdir", tmp_path / "out")
    return ["audit-eval", "--gold", tmp_path / "gold", "--pred", tmp_path / "out"]


@pytest.mark.parametrize("name", ["gold/cases.jsonl", "out/offline/none/summary.json"])
def test_the_output_never_replaces_an_input_that_was_found_in_a_folder(tmp_path, audited, name):
    before = (tmp_path / name).read_bytes()
    assert "would overwrite" in cli(*audited, "--output", tmp_path / name, status=2).stderr
    assert (tmp_path / name).read_bytes() == before


def test_the_output_may_be_written_again_beside_the_predictions(tmp_path, audited):
    for _ in range(2):
        cli(*audited, "--output", tmp_path / "out/eval.json")
    assert json.loads((tmp_path / "out/eval.json").read_text())["case_count"] == 1


def test_the_output_goes_through_a_link_or_a_pipe(tmp_path, audited):
    (tmp_path / "link").symlink_to(tmp_path / "eval.json")
    cli(*audited, "--output", tmp_path / "link")
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        cli(*audited, "--output", tmp_path / "pipe")
        assert json.load(reader) == json.loads((tmp_path / "eval.json").read_text())
