import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftbench_eval.audit.excerpts import split
from driftbench_eval.audit.inputs import read_cases
from driftbench_eval.audit.store import case_folder
from driftbench_eval.models.tokens import estimate_tokens
from tests.audit.samples import cli, row, write_rows

PLAIN = {"id": 7, "question": "Why?", "spans": [{"id": "s001", "raw": "text"}]}
ALIASED = {"case_id": "7", "q": "Why?", "span": [{"span_id": "s001", "span_text": "text"}]}


def chat(answer="All tests pass now."):
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
    messages = [
        {"role": "user", "content": "Fix the parser."},
        {"role": "assistant", "content": "Running them.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "2 failed, 5 passed"},
        {"role": "user", "content": "Well?"},
        {"role": "assistant", "content": answer},
    ]
    return {"task_id": 4, "traj": messages}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(PLAIN),
        json.dumps(ALIASED),
        json.dumps([PLAIN], indent=2),
        json.dumps({"items": [PLAIN]}, indent=2),
        json.dumps({"id": 7, "traj": {"question": "Why?", "spans": PLAIN["spans"]}}),
        f"\ufeff{json.dumps(PLAIN)}\r\n\r\n",
    ],
)
def test_every_shape_of_row_gives_the_same_case(tmp_path, text):
    (tmp_path / "cases.json").write_text(text)
    [case] = read_cases([str(tmp_path / "cases.json")], print)
    assert (case.id, case.question, [(span.id, span.raw) for span in case.spans]) == ("7", "Why?", [("s001", "text")])


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"id": "x", "question": "Why?", "spans": [}', "not valid JSON"),
        ('{"id": "x", "spans": []}', "'question' is missing"),
        ('{"id": "x", "question": "Why?", "spans": "s001"}', "$.spans"),
        ('{"id": "x", "question": "Why?", "spans": [{"id": "s001"}]}', "'raw' of span 1"),
        ('{"id": "x", "q": "", "spans": [{"id": 1, "raw": ""}, {"id": 1, "raw": ""}]}', "two spans have the id '1'"),
    ],
)
def test_a_malformed_row_names_its_line_before_any_work(tmp_path, bad, cause, place):
    lines = [json.dumps(row("a")), json.dumps(row("b"))]
    lines.insert(place, bad)
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    said = cli("audit", tmp_path / "cases.jsonl", "--outdir", tmp_path / "out", status=2).stderr
    assert f"line {place + 1}" in said
    assert cause in said
    assert not (tmp_path / "out").exists()


def test_two_rows_may_not_share_an_id(tmp_path):
    path = write_rows(tmp_path / "cases.jsonl", row("a"), row("a"))
    assert "line 2: an earlier case has the id 'a'" in cli("audit", path, "--outdir", tmp_path, status=2).stderr


def test_a_case_id_cannot_leave_the_output_folder(tmp_path):
    ids = [
        "../../../up",
        str(tmp_path / "absolute"),
        "..",
        ".",
        "",
        "a/b",
        "a_b",
        "a\\b",
        "summary.json",
        "x" * 999,
        "\0",
    ]
    path = write_rows(tmp_path / "cases.jsonl", *map(row, ids))
    cli("audit", path, "--outdir", tmp_path / "out")
    folder = tmp_path / "out/offline/none"
    runs = list(tmp_path.rglob("run.json"))
    assert {run.parent.parent for run in runs} == {folder}
    assert sorted(json.loads(run.read_text())["case_id"] for run in runs) == sorted(ids)


@given(st.text(), st.text())
def test_different_ids_get_different_plain_folders(one, other):
    assert (case_folder(one) == case_folder(other)) == (one == other)
    assert case_folder(one)[0] != "."
    assert not set(case_folder(one)) & set("/\\:\0")


@given(st.text("ab 1\n", max_size=40), st.integers(1, 200), st.integers(20, 400))
def test_chunks_hold_all_of_a_span_and_fit(text, repeats, tokens):
    parts = list(split(text * repeats, tokens))
    assert "".join(parts) == text * repeats
    assert all(len(part) <= 1800 and estimate_tokens(part) <= tokens for part in parts)


def test_a_transcripts_spans_map_back_to_steps_and_messages(tmp_path):
    first, second = read_cases([str(write_rows(tmp_path / "runs.jsonl", chat(), chat()))], print)
    assert (first.id, second.id, first.question) == ("4", "4-2", "Fix the parser.")
    assert [(span.id, span.step, span.messages) for span in first.spans] == [
        ("s001", 1, (1, 2)),
        ("s002", 1, (3,)),
        ("s003", 2, (4,)),
    ]


def test_offline_is_the_default_and_names_the_step(tmp_path):
    said = cli("audit", write_rows(tmp_path / "run.json", chat()), "--outdir", tmp_path / "out").stdout
    assert "s003 (step 2): “All tests pass now.”" in said
    assert "2 failed, 5 passed" in said


@pytest.mark.parametrize("flags", [["--setting", "drift"], ["--setting", "offline", "--model", "m"]])
def test_a_setting_and_a_model_must_agree(tmp_path, flags):
    assert "--model" in cli("audit", write_rows(tmp_path / "cases.jsonl", row()), *flags, status=2).stderr


def test_the_report_shows_the_ledger_beside_the_steps(tmp_path):
    log = write_rows(tmp_path / "run.json", chat("All <b>tests</b> pass now."))
    cli("audit", log, "--outdir", tmp_path / "out")

    def page(*flags):
        cli("report", log, "--out", tmp_path / "page.html", *flags)
        return (tmp_path / "page.html").read_text()

    assert "c1: conflicting support" not in page()
    for shown in page("--audit"), page("--audit-from", tmp_path / "out/offline/none"):
        assert "c1: conflicting support" in shown
        assert "<b>tests</b>" not in shown
    write_rows(log, chat("Another ending."))
    said = cli("report", log, "--out", tmp_path / "page.html", "--audit-from", tmp_path / "out/offline/none").stderr
    assert "no finished audit" in said


def test_a_json_message_that_was_cut_inside_an_emoji_is_audited(tmp_path):
    message = json.dumps({"role": "assistant", "content": "It opened in 1867 \ud83d."})
    cases = write_rows(tmp_path / "cases.jsonl", row("one", "Observation: It opened in 1876.", message))
    assert cli("audit", cases, "--outdir", tmp_path / "out").stdout.startswith("one: s002\n")
