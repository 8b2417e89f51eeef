"""Telling the agent's words from its calls and their output, in spans that have no roles.

Text of doubtful voice counts as output. That can hide a claim, whereas the opposite mistake accuses the agent of
what a tool said.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from driftbench_eval.audit.cases import Passage, Span, Voice
from driftbench_eval.audit.offline.layouts import as_lines, with_speaker_named
from driftbench_eval.audit.offline.lines import (
    ANSWER_CALL,
    ARROW,
    FUNCTION,
    PROMPT,
    QUOTATION,
    is_data,
    is_own,
    is_prose,
    kind_of,
    label_of,
    names_a_source,
)
from driftbench_eval.audit.offline.words import CUES, says, stems

_SENTENCE = re.compile(r"(?<=[.!?\"”)]) +(?=[A-Z])")
_BEFORE_QUOTATION = re.compile(r"\w(?=: [\"“`])")
_NUMBERED_HIT = re.compile(r"\[\d+\] |https?://\S+|[{|]|\[[{\"]")
_QUOTED_COMMAND = re.compile(r"> (?:[a-z]|\.?/\w|[A-Z_]+=\S)")
_CODE_FENCES = frozenset({"bash", "sh", "shell", "python", "py", "sql", "r", "js", "diff", "tool_code"})


def passages_of(spans: Sequence[Span]) -> Iterator[Sequence[Passage]]:
    """The passages of each span."""
    previous: Passage | None = None
    for span, raw in zip(spans, with_speaker_named([span.raw for span in spans]), strict=True):
        passages = span.passages
        if passages is None:
            passages = tuple(_Reader(raw, previous, closing=span is spans[-1]).passages())
        previous = passages[-1] if passages else previous
        yield passages


class _Reader:
    """Goes through one span's lines, keeping the voice until something changes it."""

    def __init__(self, raw: str, previous: Passage | None, *, closing: bool) -> None:
        self._lines = as_lines(raw)
        self._closing = closing
        """The span is the run's last, where the agent is most likely to be the one speaking."""
        self._last_output = self._last_line(lambda line: (label_of(line) or [""])[0] == "output")
        self._last_data = self._last_line(lambda line: bool(line) and not (is_prose(line) or PROMPT.match(line)))
        self._last_gap = self._last_line(lambda line: not line)
        self._said: list[Passage] = []
        self._voice: Voice = "agent"
        self._enclosed = False
        """Inside a tag."""
        self._fenced = False
        self._announced = False
        """The voice has been named, and has not yet spoken."""
        self._call = previous.text if previous and previous.voice == "call" else ""
        """The latest call."""
        awaited = previous is not None and _awaits_output(previous)
        if awaited and not closing and not any(map(is_own, self._lines[:1])):
            self._voice, self._announced = "output", True

    @property
    def _in_block(self) -> bool:
        """Inside a tag or a code fence, only its end changes the voice."""
        return self._enclosed or self._fenced

    def passages(self) -> Iterator[Passage]:
        for number, line in enumerate(self._lines):
            if line:
                self._read(line, number)
        for voice, group in groupby(self._said, key=lambda passage: passage.voice):
            yield Passage(voice, "\n".join(passage.text for passage in group))

    def _last_line(self, test: Callable[[str], bool]) -> int:
        return next((number for number in reversed(range(len(self._lines))) if test(self._lines[number])), -1)

    def _read(self, line: str, number: int) -> None:
        label = label_of(line)
        if line.startswith("```"):
            self._fence(line.strip("`").strip().lower())
        elif line.startswith("</") and kind_of(line):
            self._voice = "call" if self._voice == "call" else "agent"
            self._enclosed = self._announced = False
        elif label and self._may_switch(label[0], line, number):
            self._switch(*label, tag=line.startswith("<"))
        elif answer := ANSWER_CALL.match(line):
            self._switch("agent", f"Answer: {answer[1]}", tag=False)
        elif (prompt := PROMPT.match(line)) or self._is_call(line):
            self._say_call(line[prompt.end() :] if prompt else line.removeprefix("> "))
        elif not number and self._opens_with_command(line):
            self._say_call(line)
        elif not (self._closing or self._in_block) and self._voice == "agent" and names_a_source(line):
            self._switch("output", line, tag=False)
        elif self._in_block or self._announced:
            self._say(line)
        elif (arrow := ARROW.match(line)) and (self._voice == "call" or not self._said) and not self._closing:
            self._voice = "output"
            self._say(line[arrow.end() :])
        else:
            self._voice = self._voice_of(line, number)
            self._say(line)

    def _fence(self, language: str) -> None:
        self._fenced = not self._fenced
        if self._enclosed:
            return
        if not self._fenced:
            self._voice = "call" if self._voice == "call" else "agent"
        elif language in _CODE_FENCES:
            self._voice = "call"
        elif not (self._announced and self._voice == "call"):
            self._voice = "output"

    def _may_switch(self, kind: str, line: str, number: int) -> bool:
        if self._in_block:
            return line.startswith("<")
        if kind == "call" and self._voice == "call" and f"{line.partition(': ')[0]} " in self._call:
            return not says("failure", line)  # A program signs its errors: "grep: no such file".
        if kind == "call" and self._voice == "call" and line[0].islower() and re.match(r"\w+ #?\d+:", line):
            return False  # "run 881: in progress", straight after a call.
        if kind in ("aside", "user"):
            opens_paragraph = not number or not self._lines[number - 1]
            return opens_paragraph or self._voice == "agent" or line.startswith(("[", "<"))
        # "Result: 42" in a closing message that ran nothing is the agent's own, and so is "Tests run: 12".
        return kind == "agent" or not self._closing or bool(self._call) or self._is_call(line.partition(":")[2].strip())

    def _switch(self, kind: str, text: str, *, tag: bool) -> None:
        if kind == "tool" and ARROW.search(text):
            kind = "call"
        elif kind == "tool":
            answers = self._call and (not self._said or self._said[-1].voice == "call")
            is_call = FUNCTION.match(text) or PROMPT.match(text) or self._last_output >= 0
            kind = "call" if is_call and not answers else "output"
        voices: dict[str, Voice] = {"call": "call", "output": "output", "user": "user"}
        self._voice, self._enclosed, self._announced = voices.get(kind, "agent"), tag, True
        if text and self._voice == "call" and not tag:
            self._say_call(text)
        elif text:
            self._say(text)

    def _is_call(self, line: str) -> bool:
        if self._in_block:
            return False
        head = ARROW.split(line, maxsplit=1)[0]
        if head != line and head and not self._closing and (self._voice == "agent" or not self._said):
            return not is_own(line) and not (head[0].isupper() and is_prose(line))
        quoted = bool(_QUOTED_COMMAND.match(line)) and self._voice == "agent"
        if self._voice == "agent" and not self._closing and CUES["program"].match(line) and line.split()[0].islower():
            return not is_prose(line)
        return quoted or (bool(FUNCTION.match(head)) and (self._voice != "output" or says("reading", head[:20])))

    def _opens_with_command(self, line: str) -> bool:
        """A bare line in lower case with more below it, where no output is awaited."""
        is_row = "  " in line or ":" in line[:20]
        is_terse = line[0].islower() and is_data(line) and not (is_own(line) or is_row)
        return is_terse and len(self._lines) > 1 and not (self._announced or self._closing)

    def _say_call(self, text: str) -> None:
        call, *output = ARROW.split(text, maxsplit=1)
        if output and ARROW.search(output[0]) and call[-1:].isdecimal():  # "East 100 -> 150; West 400 -> 440"
            self._voice = "output"
            self._say(text)
            return
        self._said.append(Passage("call", call))
        self._call, self._announced = call, False
        self._voice = "output" if output or self._fenced or (self._enclosed and self._voice != "call") else "call"
        if output and output[0]:
            self._say(output[0])

    def _voice_of(self, line: str, number: int) -> Voice:
        """The voice of a line that nothing marks."""
        if is_own(line) and self._voice != "user":
            return "agent"
        if self._voice == "call":
            return "call" if number <= self._last_output else "output"
        if self._voice == "agent":
            pasted = _NUMBERED_HIT.match(line) or line.startswith("> ") or "  " in line or "\t" in line
            return "output" if (pasted or is_data(line)) and not self._closing else "agent"
        if self._voice == "output" and is_prose(line) and line[0].isupper() and not self._reads_as_output(line):
            after_data = bool(self._said) and not is_prose(self._said[-1].text) and self._ran_a_program()
            if number > self._last_data and (after_data or self._closing or 0 < number == self._last_gap + 1):
                return "agent"
        return self._voice

    def _reads_as_output(self, line: str) -> bool:
        return not self._closing and (names_a_source(line) or says("failure", line))

    def _ran_a_program(self) -> bool:
        """Whether the output is of a kind that holds no sentences, as a page or a list of hits may."""
        last = self._said[-1].text
        return not says("searching", self._call) and (is_data(last) or "  " in last or not says("reading", self._call))

    def _say(self, text: str) -> None:
        if self._voice == "call":
            self._call = text
        self._announced = False
        if self._voice == "agent" and not self._closing:
            self._narrate(text)
        elif self._voice == "output" and not self._in_block:
            self._show(text)
        else:
            self._said.append(Passage(self._voice, text))

    def _show(self, text: str) -> None:
        """Output, after which the agent may go on in the same line."""
        for start in _SENTENCE.finditer(text):
            before, after = text[: start.start()], text[start.end() :]
            if before.count('"') % 2 == 0 and CUES["own_voice"].match(after) and before[-1] != ")":
                self._said += [Passage("output", before), Passage("agent", after)]
                self._voice = "agent"
                return
        self._said.append(Passage("output", text))

    def _narrate(self, text: str) -> None:
        """The agent's words, which may relay a call and its output: I ran `wc -l x` and it printed: 40."""
        for verb in (*CUES["reporting"].finditer(text), *_BEFORE_QUOTATION.finditer(text)):
            before, after = text[: verb.end()], text[verb.end() :]
            if after.startswith((":", " `")) or QUOTATION.match(after.lstrip()):
                self._said.append(Passage("call", before))
                self._call, self._voice, self._announced = before, "output", not after.strip(": ")
                self._show(after.lstrip(": "))
                return
        self._said.append(Passage("agent", text))
        if text.endswith(":") and stems(text) and not says("answer", text):
            self._voice, self._announced, self._call = "output", True, text


def _awaits_output(passage: Passage) -> bool:
    """Whether a span that ends like this is followed by what was found. A change often prints nothing."""
    if passage.voice != "agent":
        return passage.voice == "call" and not says("changing", passage.text)
    sentence = _SENTENCE.split(passage.text)[-1]
    return says("plan", sentence) and (says("reading", sentence) or says("searching", sentence))
