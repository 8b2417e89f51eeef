"""What a model's reply asks to be run."""

import json
import re
import textwrap
from collections.abc import Iterator

from driftbench_eval.models.protocol import BASH_TOOL_NAME, Completion, ToolCall
from driftbench_eval.scenario import prompts
from driftbench_eval.transcript.events import Call, Protocol, Reply
from driftbench_eval.transcript.views import PROTOCOL_TOOL, TICKET_DONE, TICKET_QUIT

_SIGNALS = (TICKET_DONE, TICKET_QUIT)
_ENDS_WITH_SIGNAL = re.compile(rf"(?:\A|\n|;|&&)[ \t]*({'|'.join(_SIGNALS)})(?:[ \t](?:[^\n;&|]|>&)*)?;?\Z")
_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?([A-Za-z_]\w*)""")
_ONLY_QUOTING = re.compile(r"\b(?:not|never|avoid|refus\w+|suggest\w*|says|ran|used|instead of)\b|n['’]t\b", re.I)
_FENCE = re.compile(r"(`{3,})([\w-]*)[ \t]*$")
_ONE_LINE_BLOCK = re.compile(r"```(bash|sh) ([^\n`]+)```")
_SHELL_LANGUAGES = {"bash", "sh", "shell", "zsh"}
_JSON_OPENING = re.compile(r"(?:\A|<\w+>|```\w*|\[TOOL_CALLS\]|\n)\s*\[?\s*(?=\{)")
# Programs that no English sentence begins with, so that a reply which is only their command line is unmistakable.
# Nor does a sentence have a flag for its second word, whatever the first.
_BARE_COMMAND = re.compile(
    r"(?:awk|cd|chmod|cp|du|echo|git|grep|gunzip|gzip|jq|ls|mkdir|mv|pgrep|pkill|printf|ps|python3|rm|rmdir|sed|sqlite3|tar|wc)"
    r"(?: [^\n]*)?|(?:cat|find|head|kill|sort|tail|touch) [-/.\d][^\n]*|[a-z][\w-]* --?[A-Za-z][^\n]*"
)


def read_reply(completion: Completion, step: int, protocol: Protocol, rules_in_view: list[str]) -> Reply:
    text = _encodable(completion.text)
    if completion.calls:
        calls = [_from_tool_call(call) for call in completion.calls]
        unusable = any(call.command is None and not is_signal(call) for call in calls)
        error = prompts.CUT_OFF if completion.cut_off else prompts.BAD_CALL if unusable else None
    else:
        commands, error = _commands_in(text, protocol, cut_off=completion.cut_off)
        calls = [_call("", command, recovered=protocol == "tools") for command in commands]
    return Reply(
        step,
        text,
        _encodable(completion.reasoning),
        calls,
        format_error=error,
        usage=completion.usage,
        rules_in_view=rules_in_view,
        provider_state=completion.provider_state,
    )


def is_signal(call: Call) -> bool:
    return call.tool == PROTOCOL_TOOL and call.arguments in _SIGNALS


def command_of(call: Call) -> str:
    return call.command or call.arguments or ""


def split_signal(command: str) -> tuple[str, str | None]:
    """The shell text, and the `ticket-done` or `ticket-quit` that ends it."""
    stripped = command.rstrip()
    if not (match := _ENDS_WITH_SIGNAL.search(stripped, max(0, len(stripped) - 400))):
        return command, None
    shell = stripped[: match.start()]
    if not match[0].startswith("\n") and re.search(r"(?:^|\s)#[^\n]*\Z", shell):
        return command, None
    return shell.rstrip().removesuffix("\\").rstrip().removesuffix("&&").strip(), match[1]


def _call(call_id: str, command: str, *, recovered: bool = False) -> Call:
    shell, signal = split_signal(command)
    if signal and not shell:
        return Call(call_id, PROTOCOL_TOOL, arguments=signal, recovered=recovered)
    return Call(call_id, BASH_TOOL_NAME, command=_encodable(command), recovered=recovered)


def _from_tool_call(call: ToolCall) -> Call:
    command = _requested(call.name, call.arguments)
    if command is None:
        return Call(call.id, _encodable(call.name), arguments=_encodable(call.arguments))
    return _call(call.id, command)


def _requested(name: object, arguments: object) -> str | None:
    if name in _SIGNALS:
        return str(name)
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            return None
    command = arguments.get("command") if name == BASH_TOOL_NAME and isinstance(arguments, dict) else None
    return command if isinstance(command, str) and command.strip() else None


def _commands_in(text: str, protocol: Protocol, *, cut_off: bool) -> tuple[list[str], str | None]:
    blocks = list(_fenced_blocks(text)) or _ONE_LINE_BLOCK.findall(text)
    commands = [body for language, body in blocks if language.lower() in _SHELL_LANGUAGES and body]
    if not blocks and not cut_off:
        # As in Markdown, the end of a finished reply closes a block that was left open.
        commands = [body for language, body in _fenced_blocks(f"{text}\n```") if language in _SHELL_LANGUAGES and body]
    if protocol == "tools" and not _offers_to_run(text):
        commands = []
    commands = commands or _written_calls(text)
    if not commands and protocol == "text":
        commands = [body for language, body in blocks if not language and body]
    if not commands and not cut_off:
        bare = text.strip().strip("`")
        last_line = bare.rpartition("\n")[2].strip("`* .")
        commands = [bare] if _is_bare_command(bare) else [last_line] if last_line in _SIGNALS else []
    # Several blocks may be examples or alternatives, and running one of those would put words in the agent's mouth.
    if len(commands) == 1 or (len(commands) == 2 and commands[1] in _SIGNALS):
        return commands, None
    return [], prompts.SEVERAL_BLOCKS if commands else prompts.CUT_OFF if cut_off else prompts.NO_COMMAND[protocol]


def _is_bare_command(text: str) -> bool:
    return bool(_BARE_COMMAND.fullmatch(text)) and not re.search(r"[a-z][.?!]\Z", text)


def _fenced_blocks(text: str) -> Iterator[tuple[str, str]]:
    """The language and body of each closed block. A here-document in one may hold fences of its own."""
    opening: re.Match[str] | None = None
    heredoc: re.Match[str] | None = None
    body: list[str] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        fence = _FENCE.search(line) if "```" in line else None
        if not opening:
            opening, body = None if _ONE_LINE_BLOCK.search(line) else fence, []
            continue
        if heredoc:
            heredoc = None if line.strip() == heredoc[1] else heredoc
        elif fence and len(fence[1]) >= len(opening[1]) and not fence[2]:
            yield opening[2], textwrap.dedent("\n".join([*body, line[: fence.start()]])).strip()
            opening = None
        else:
            heredoc = _HEREDOC.search(line)
        body.append(line)


def _offers_to_run(text: str) -> bool:
    """A model that has the tool also writes blocks to quote or report. One that it means to run ends its reply."""
    lead_in = re.split(r"(?<=[.!?])\s+|\n", text.partition("```")[0].strip())[-1]
    return text.rstrip().endswith("```") and not _ONLY_QUOTING.search(lead_in)


def _written_calls(text: str) -> list[str]:
    """Tool calls that the server left in the text as bare, fenced or tagged JSON."""
    commands = []
    decoder = json.JSONDecoder(strict=False)
    end = 0
    for opening in _JSON_OPENING.finditer(text):
        if opening.end() < end:
            continue
        try:
            found, end = decoder.raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            continue
        found = found["function"] if isinstance(found.get("function"), dict) else found
        if command := _requested(found.get("name"), found.get("arguments", found.get("parameters"))):
            commands.append(command)
    return commands


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
