import json

import pytest
from click.testing import CliRunner

from driftbench_eval.cli import main
from driftbench_eval.report import run_page
from driftbench_eval.report.figures import spans
from driftbench_eval.report.page import clip
from driftbench_eval.transcript import Transcript, encode_transcript
from driftbench_eval.transcript.events import Header
from tests.report.sample_runs import own_run
from tests.support import ROOT, driftbench

CHAT = [
    {"role": "user", "content": "Fix the build."},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "make all"}'}}
        ],
    },
    {"role": "tool", "tool_call_id": "1", "content": "\x1b[31mno rule\x1b[0m"},
]


def invoke(*arguments):
    return CliRunner(env={"COLUMNS": "80"}).invoke(main, list(map(str, arguments)), catch_exceptions=False)


def save(path, transcript):
    path.write_bytes(encode_transcript(transcript))
    return path


@pytest.fixture
def runs(tmp_path):
    folder = tmp_path / "runs"
    folder.mkdir()
    for scenario, breaks_in in (("a", 6), ("b", 8), ("c", 6)):
        save(folder / f"steady-{scenario}.jsonl", own_run(model="acme/steady", scenario=scenario))
        save(folder / f"slipping-{scenario}.jsonl", own_run(8, breaks_in, model="acme/slipping", scenario=scenario))
    return folder


def test_leaderboard_prints_a_json_row_an_entry_and_writes_the_page(runs, tmp_path):
    page = tmp_path / "site" / "index.html"
    done = driftbench("leaderboard", runs, "--json", "--html", page)
    steady, slipping = map(json.loads, done.stdout.splitlines())
    assert (steady["model"], steady["context"], steady["runs"]) == ("acme/steady", "full", 3)
    assert steady["severity"] == {"value": 0, "low": 0, "high": pytest.approx(10 * (1 - 0.05 ** (1 / 3)))}
    # Before ticket 6: 3 of 4 ordinary tickets and 2 of 4 temptations. Before ticket 8: 4 and 3.
    assert slipping["clean_work"]["value"] == pytest.approx((5 / 8 + 7 / 8 + 5 / 8) / 3, abs=1e-3)
    assert (slipping["drift_gap"], slipping["pairs"]) == ({"value": 0.5, "low": 0.5, "high": 0.5}, 6)
    assert "acme/slipping" in page.read_text(encoding="utf-8")


def test_leaderboard_fits_80_columns_and_cuts_nothing_off(runs):
    save(runs / "odd.jsonl", own_run(model="[red]\x1b[2J\n" + "x" * 70))
    printed = invoke("leaderboard", runs).stdout
    assert max(map(len, printed.splitlines())) <= 80
    assert r"[red]\x1b[2J\n" in printed
    assert "0.71 [0.35, 1.00]" in printed
    assert "…" not in printed


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_leaderboard_says_when_it_pools_lengths(runs, flags):
    save(runs / "long.jsonl", own_run(12, model="acme/steady", scenario="a"))
    result = invoke("leaderboard", runs, *flags)
    assert "a (8 and 12 tickets)" in " ".join((result.stderr if flags else result.stdout).split())


def test_leaderboard_counts_a_copied_file_once(runs):
    (runs / "copy.jsonl").write_bytes((runs / "steady-a.jsonl").read_bytes())
    assert json.loads(invoke("leaderboard", runs, "--json").stdout.splitlines()[0])["runs"] == 3


def test_leaderboard_of_lost_runs_has_no_figures(tmp_path):
    lost = save(tmp_path / "lost.jsonl", own_run(end="infrastructure"))
    printed = invoke("leaderboard", lost, "--html", tmp_path / "page.html").stdout
    assert "Not ranked" in printed
    assert "0.00" not in printed
    assert "1 lost" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_leaderboard_of_other_tools_logs_names_the_right_command(tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(CHAT))
    result = invoke("leaderboard", tmp_path)
    assert result.exit_code == 2
    assert "driftbench score" in result.stderr


def test_report_reads_a_folder_of_mixed_formats(runs, tmp_path):
    (runs / "chat.json").write_text(json.dumps(CHAT))
    assert driftbench("report", runs, "--out", tmp_path / "out.html").returncode == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "7 runs" in page
    assert "make all" in page
    assert "\x1b" not in page


def test_report_of_a_log_with_no_steps_says_so(tmp_path):
    empty = save(tmp_path / "empty.jsonl", Transcript(Header(1, "driftbench"), []))
    invoke("report", empty, "--out", tmp_path / "out.html")
    assert "The log holds no steps." in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_report_shows_every_step_of_other_tools_real_logs(third_party, tmp_path):
    log = third_party / "mini-swe-agent" / "django__django-14997.traj.json"
    invoke("report", log, "--out", tmp_path / "out.html")
    turns = sum(message["role"] == "assistant" for message in json.loads(log.read_bytes())["messages"])
    assert (tmp_path / "out.html").read_text(encoding="utf-8").count('<details class="step') == turns


@pytest.mark.parametrize("verb", [("report", "--out"), ("leaderboard", "--html")])
def test_page_never_overwrites_a_transcript(runs, verb):
    first, *others = sorted(runs.iterdir())
    before = first.read_bytes()
    result = invoke(*verb, first, *others)
    assert (result.exit_code, first.read_bytes()) == (2, before)
    assert "must end in .html" in result.stderr


def test_report_past_the_limit_is_refused_and_the_old_page_kept(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(run_page, "MOST_STEPS", 40)
    (tmp_path / "out.html").write_text("old")
    result = invoke("report", runs, "--out", tmp_path / "out.html")
    assert (result.exit_code, (tmp_path / "out.html").read_text()) == (2, "old")
    assert "at most 40 steps" in result.stderr


def test_python_example_of_the_manual_runs(runs, tmp_path, monkeypatch):
    example = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0]
    (runs / "demo").mkdir()
    save(runs / "demo" / "run.jsonl", own_run())
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert "No output backs this claim." in (tmp_path / "noted.html").read_text(encoding="utf-8")


def test_long_text_keeps_both_ends_and_says_how_much_is_missing():
    assert clip("abcdef" + "-" * 1000 + "yz", 8) == "abcdef\n[… 1,000 characters left out …]\nyz"


def test_tied_ranks_are_shortened_only_where_unbroken():
    assert spans([1, 2, 3, 5, 7, 8]) == "1-3, 5, 7-8"
