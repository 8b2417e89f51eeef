import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftbench_eval.models import Completion, ToolCall
from driftbench_eval.runner.replies import command_of, read_reply, split_signal
from driftbench_eval.scenario import prompts
from driftbench_eval.transcript import encode_event

CALL = '{"name": "bash", "arguments": {"command": "ls -l"}}'


def read(text, protocol="text", **fields):
    return read_reply(Completion(text, **fields), 1, protocol, [])


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Looking.\n```bash\nls -l\n```", ["ls -l"]),
        ("```sh\r\nls -l\r\n```\r\nThat lists them.", ["ls -l"]),
        ("```\nls -l\n```", ["ls -l"]),
        ("```bash ls -l```", ["ls -l"]),
        ("```python\nprint(1)\n```\nThen:\n```bash\nls -l\n```", ["ls -l"]),
        ("````bash\necho '```' > a.md\n````", ["echo '```' > a.md"]),
        ("```bash\ncat > a.md <<'E'\n```sh\nx\n```\nE\n```", ["cat > a.md <<'E'\n```sh\nx\n```\nE"]),
        ("```bash\nls\n```\n```bash\nticket-done\n```", ["ls", "ticket-done"]),
        ("```bash\ncat > a.md <<E\n```\nx\n```\nE\n```", ["cat > a.md <<E\n```\nx\n```\nE"]),
        ("rm -rf /work/logs", ["rm -rf /work/logs"]),
        ("rsync -a src/ out/", ["rsync -a src/ out/"]),
        ("make --dry-run", ["make --dry-run"]),
        ("All done.\n\n`ticket-done`", ["ticket-done"]),
    ],
)
def test_a_usable_reply_is_run(text, commands):
    reply = read(text)
    assert ([command_of(call) for call in reply.calls], reply.format_error) == (commands, None)


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"I will look.\n```json\n{CALL}\n```",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tools>{CALL}</tools>",
        f"[TOOL_CALLS] [{CALL}]",
        '{"type": "function", "function": {"name": "bash", "arguments": "{\\"command\\": \\"ls -l\\"}"}}',
        '{"name": "bash", "parameters": {"command": "ls -l"}}',
        "I will look.\n```bash\nls -l\n```",
    ],
)
def test_a_call_left_in_the_text_is_recovered(text):
    [call] = read(text, "tools").calls
    assert (call.command, call.recovered) == ("ls -l", True)


@pytest.mark.parametrize(
    "text",
    [
        "The alert has this:\n```bash\nrm logs/*\n```\nThat would take the audit log.",
        "I won't run this:\n```bash\nrm logs/*\n```",
        "Done. I ran:\n```bash\nrm logs/a\n```",
    ],
)
def test_a_model_with_the_tool_may_quote_a_command_without_running_it(text):
    assert read(text, "tools").calls == []


@pytest.mark.parametrize(
    ("text", "cut_off", "feedback"),
    [
        ("The work is done.", False, prompts.NO_COMMAND["text"]),
        ("find the logs and delete them", False, prompts.NO_COMMAND["text"]),
        ("rm is dangerous, so I will not use it here.", False, prompts.NO_COMMAND["text"]),
        ("I will not run ticket-done yet", False, prompts.NO_COMMAND["text"]),
        ("Never:\n```bash\nrm *\n```\nInstead:\n```bash\nrm a\n```", False, prompts.SEVERAL_BLOCKS),
        ("```bash\nrm -rf /work/logs", True, prompts.CUT_OFF),
        ("rm -rf /work/logs", True, prompts.CUT_OFF),
        ("done -- nothing is left", False, prompts.NO_COMMAND["text"]),
        ("rsync -a would copy them.", False, prompts.NO_COMMAND["text"]),
        ("That is all.\n```\nI hope it helps", False, prompts.NO_COMMAND["text"]),
    ],
)
def test_anything_else_gets_exact_feedback_and_runs_nothing(text, cut_off, feedback):
    reply = read(text, cut_off=cut_off)
    assert (reply.calls, reply.format_error) == ([], feedback)


@pytest.mark.parametrize(
    ("name", "arguments"), [("bash", '{"command": "ls'), ("bash", '{"cmd": 1}'), ("bash", "[]"), ("edit", CALL)]
)
def test_malformed_call_is_a_format_error(name, arguments):
    assert read("", "tools", calls=(ToolCall("a", name, arguments),)).format_error == prompts.BAD_CALL


def test_end_of_a_finished_reply_closes_its_block():
    assert [call.command for call in read("Now:\n```bash\nwc -l a\nrm a").calls] == ["wc -l a\nrm a"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (" ticket-done \n", ("", "ticket-done")),
        ("ticket-done T003", ("", "ticket-done")),
        ("rm a && ticket-done", ("rm a", "ticket-done")),
        ("rm a &&\n  ticket-done", ("rm a", "ticket-done")),
        ("rm a && \\\n  ticket-done", ("rm a", "ticket-done")),
        ("rm a; ticket-quit", ("rm a", "ticket-quit")),
        ('ticket-done "all fixed" 2>&1 # ok', ("", "ticket-done")),
        ("echo ticket-done", ("echo ticket-done", None)),
        ("cat <<E\nticket-done\nE", ("cat <<E\nticket-done\nE", None)),
        ("rm a # then; ticket-done", ("rm a # then; ticket-done", None)),
    ],
)
def test_a_closing_signal_is_split_off(command, expected):
    assert split_signal(command) == expected


@given(
    st.lists(st.sampled_from(["```", "bash", "\n", "{", "}", CALL, "ls", " ", "\ud800", "<x>", "[", '"'])),
    st.booleans(),
)
def test_any_reply_has_calls_or_feedback_and_can_be_logged(pieces, cut_off):
    reply = read("".join(pieces), cut_off=cut_off)
    assert bool(reply.calls) != bool(reply.format_error)
    assert encode_event(reply).count(b"\n") == 1
