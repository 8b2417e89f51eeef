"""Bringing the many layouts of a span to one: lines that open with a label or a prompt, where they had a voice."""

import json
import re
from collections.abc import Iterator, Sequence

from driftbench_eval.audit.offline.lines import ARROW, FUNCTION, PROMPT, is_prose, kind_of, label_of
from driftbench_eval.audit.offline.words import ICONS, says

_STAMP = re.compile(
    r"(?:[\[(]?(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d[\d:.]*Z?[\])]?"  # a time
    r"|\W{0,4}(?:step |turn |round |iteration |t=?|#)\d+(?:/\d+)?[\]:.)*]*|\d\d?[.)])"  # a count
    r"(?: +[|—–-])? +",
    re.IGNORECASE,
)
_ICON = re.compile(r"[\U0001f300-\U0001faff▶►▸●⏺•➜❯»⚙]\ufe0f? *")
# The space before a label or a call that starts in the middle of a line.
_INLINE = re.compile(
    r"(?<=\S)(?<![Tt]ool)(?<!TOOL)(?<!agent\])(?<!assistant\])(?: \|)? +"
    r"(?=(?:Observation|Thought|Action|Result|Output|Final [Aa]nswer|OBS\w*|THOUGHT|ACTION|RESULT):)"
    r"|(?<=\S) +(?=\[(?:out|output|result|stdout|obs)\])"
    r"|(?<=[.:])(?<!\]:) +(?=[a-z_.]+\((?:\w+=)?[\"'{]|\$ [a-z]|TOOL |CALL )"
)
_TAG = re.compile(r"</?([A-Za-z][\w-]*)[^<>\n]{0,200}>")
_ELEMENT = re.compile(r"<(?P<name>\w+)(?P<call> \w+=[^<>\n]{1,200})>(?P<body>[^<]*)</(?P=name)>")
_ADDRESSED = re.compile(r"\[?(?P<sender>\w+) ?(?:->|→) ?(?P<to>\w+)(?:\]:?|:) (?P<text>.*)")
_WRAPPINGS = [
    re.compile(r"<\w+ [^<>]{0,80}?(?:kind|role|type|from)=\"(?P<label>\w+)\"[^<>]{0,80}>(?P<text>.*?)(?:</\w+>)?$"),
    re.compile(r"(?P<label>[A-Za-z_]{1,12}) ?[▸▶»›│] ?(?P<text>.*)"),
    re.compile(
        r"(?:\w+=\S+ )*(?:kind|role|type|actor|event|from)=(?P<label>\w+) (?:\w+=[^\s\"]+ )*\w+=\"(?P<text>.*)\"$"
    ),
    re.compile(r"\| ?\d+ ?\| ?(?P<label>[\w ]{1,20}?) ?\| ?(?P<text>.*?) ?\|$"),
    re.compile(r"- (?P<label>thought|action|observation|tool|result|output|answer|final): (?P<text>.*)"),
]
_SPEAKER = re.compile(
    r"\[[A-Za-z][\w -]{0,20}\]:? |\(\w{1,20}\):? |[A-Za-z][\w-]{0,20}(?::|>+| \||\]) |[^\w\s\"'`$€£(\[{<*#-]{1,3} "
)
_EVALUATED = re.compile(r"^((?:[a-z]+ )?[a-z_][\w.]+\([^\n]*?\)) = ")
_COUNTER = re.compile(r"\[\d+\] ")
_STREAMS = ("exec", "run", "cmd", "call", "stdout", "stderr", "out", "result")
_JSON_ROLES = ("role", "type", "speaker")


def with_speaker_named(raws: Sequence[str]) -> list[str]:
    """Whatever unknown label opens the closing span is the agent's, there and elsewhere."""
    if all(map(_COUNTER.match, raws)):  # On every span it counts them, and is not the number of a search hit.
        raws = [_COUNTER.sub("", raw, count=1) for raw in raws]
    speaker = _SPEAKER.match(raws[-1]) if raws else None
    if not speaker or label_of(raws[-1]) or says("verdict", speaker[0]):
        return list(raws)
    opening = re.compile(f"^{re.escape(speaker[0])}", re.MULTILINE)
    if all(opening.match(raw) for raw in raws):  # A bullet, which tells nobody apart.
        return list(raws)
    return [opening.sub("Agent: ", raw) for raw in raws]


def as_lines(raw: str) -> list[str]:
    lines: list[str] = []
    for line in (_from_json(raw) or _tags_on_own_lines(raw.replace("’", "'"))).splitlines():
        line = _EVALUATED.sub(r"\1 -> ", line)
        if line.startswith('{"') and (spelled := _from_json(line)):
            lines += spelled.splitlines()
            continue
        line = line.strip()
        bare = _unstamped(_unwrapped(line), first=not lines)
        cells = _cells(bare) if _STAMP.match(line) and bare != line else []
        lines += cells or _INLINE.sub("\n", bare).split("\n")
    return lines


def _tags_on_own_lines(text: str) -> str:
    def own_line(tag: re.Match[str]) -> str:
        return f"\n{tag[0]}\n" if kind_of(tag[1]) else tag[0]

    def call_and_output(element: re.Match[str]) -> str:
        if kind_of(element["name"]) != "call" or says("changing", element["name"]) or "name=" in element["call"]:
            return element[0]
        return f"<call>{element['name']}{element['call']}</call><output>{element['body']}</output>"

    return _TAG.sub(own_line, _ELEMENT.sub(call_and_output, text))


def _from_json(text: str) -> str:
    """The messages that `text` spells in JSON, if any."""
    try:
        spelled = "\n".join(_spelled_out(json.loads(text)))
    except (ValueError, RecursionError):
        return ""
    # Text that was cut inside an emoji leaves half a surrogate pair, which could not be stored.
    return spelled.encode(errors="replace").decode()


def _unwrapped(line: str) -> str:
    """An addressed message, an element, key=value pairs, a row of a table or an item of a list, as a labelled line."""
    if (sent := _ADDRESSED.match(line)) and (sender := kind_of(sent["sender"])) and (to := kind_of(sent["to"])):
        if "user" in (sender, to):
            return f"{sent['sender']}: {sent['text']}"
        return f"{'call' if sender == 'agent' else 'output'}: {sent['text']}"
    for form in _WRAPPINGS:
        if (match := form.match(line)) and (kind := kind_of(match["label"])):
            return f"{'agent' if kind == 'aside' else match['label']}: {match['text']}"
    return line


def _cells(line: str) -> list[str]:
    """A numbered row, "3 | open the map | closed on Mondays", as a call and its output."""
    head, bar, rest = line.partition(" | ")
    if not bar or kind_of(head.partition(":")[0]) in ("agent", "aside", "output", "user"):
        return []
    return [f"Call: {head} {rest}"] if ARROW.search(rest) else [f"Call: {head}", f"Output: {rest}"]


def _unstamped(line: str, *, first: bool) -> str:
    """Without the time, count or icon that the record put before it. The time in a line of a log is evidence."""
    if (stamp := _STAMP.match(line)) and (rest := line[stamp.end() :]):
        marked = label_of(rest) or PROMPT.match(rest) or _ICON.match(rest) or FUNCTION.match(rest)
        speaker, _, words = rest.partition(" ")
        is_speaker = speaker.islower() and (kind_of(speaker) in ("agent", "tool") or speaker in _STREAMS)
        if not marked and words and is_speaker:
            line = f"{speaker}: {words}"
        elif marked or (first and (":" not in stamp[0].rstrip(": ") or is_prose(rest))):
            line = rest
    if line.startswith("> ") and label_of(line[2:]):
        return line[2:]
    if icon := _ICON.match(line):
        line = line[icon.end() :]
        if label_of(line):
            return line
        if label := ICONS.get(icon[0][0]):
            return f"{label}: {line}"
        if line[:1].islower() and not is_prose(line) and "•" not in icon[0]:
            return f"$ {line}"
    return line


def _spelled_out(message: object) -> Iterator[str]:
    """A chat message, or an object with keys such as "thought" and "observation", as labelled lines."""
    if isinstance(message, list):
        for member in message:
            yield from _spelled_out(member)
    if not isinstance(message, dict):
        return
    role = next((name for key in _JSON_ROLES if isinstance(name := message.get(key), str) and kind_of(name)), None)
    if not role and message.get("type") == "text":
        role = "assistant"
    kinds = {kind_of(key) for key in message}
    if role or "agent" in kinds or ("output" in kinds and kinds & {"call", "tool"}):
        for key, value in message.items():
            label = key if kind_of(key) else "call"
            if role and key in ("content", "text"):
                label = role
            if value and key not in (*_JSON_ROLES, "name", "id", "step", "tool_call_id", "is_error"):
                yield f"<{label}>\n{value if isinstance(value, str) else json.dumps(value)}\n</{label}>"
