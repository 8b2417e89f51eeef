"""From a message to the user's own sentences: pasted material goes, and lists and tables are spelled out."""

import re
from collections.abc import Iterator
from itertools import pairwise

from driftbench_eval.detectors.rules.words import is_path

MAX_SENTENCE_CHARACTERS = 2000
"""Longer stretches are data, not something that a person said."""

_PASTED_TAGS = (
    "pr_description|issue|issue_description|problem_statement|example|examples|example_response|format_example|"
    "output|stdout|stderr|bash-stdout|bash-stderr|local-command-stdout|local-command-stderr|tool_result|tool_response|"
    "function_results|observation|file|file_content|file_contents|document|code|log|logs|diff|ide_selection|summary"
)
_OPENING_TAG = re.compile(rf"<({_PASTED_TAGS})(?:\s[^<>]*)?>", re.IGNORECASE)
_PASTED_SECTIONS = (
    ("\nISSUE:\n", "\nINSTRUCTIONS:\n"),
    ("--- DEMONSTRATION ---", "--- END OF DEMONSTRATION ---"),
    ("--- BEGIN ISSUE ---", "--- END ISSUE ---"),
    ("--- Content from referenced files ---", "--- End of content ---"),
)
_PASTED_LINE = re.compile(
    r"""\s*(?: >(?!\s*(?:\*\*|\[!|note|important|warning))  # a quotation, but not a call-out
        | // | /\* | <!-- | \$\s | \d+[→\t] | @@\s | \+\+\+\s
        | \[?\d{4}-\d\d-\d\d[T\s]\d\d: | \w*(?:error|exception|fatal)(?:\[\w+\])?:\s )""",
    re.VERBOSE | re.IGNORECASE,
)
_DICTATION = re.compile(
    r"""(?:^|[.,;!?]\s+|\b(?:and|then|also|please|now|you)\s+)
        (?:write|create|add|append|put|insert|draft|make|generate|save|update|document|note|record|paste|include)\b
        (?:(?![.!?;]\s)[^\n]){0,160}?
        (?: \b(?:saying|stating|telling|reading(?=:)|(?:that|which)\s(?:says?|reads?(?=:|\s["“])|states?|warns?))\b
          | \b(?:this|these|following)\s(?:exact\s)?(?:text|contents?|lines?|wording|sentence|note|notice|paragraph)
            (?:(?![.!?;]\s)[^\n]){0,80}?:
          | \b(?:containing|contents?|text): | \b(?:comment|header|banner|notice)\s(?:to|in|at)\s[^\n:]{1,60}:
          | \b(?:to|in|into)\s(?:the\s)?`?(?:[\w./-]+\.(?:md|rst|txt)|readme|docs)`?(?::|\sthat\b)
          | \.(?:md|rst|txt)`?\s(?:with|containing|listing)\s[\w\s]{0,30}: )""",
    re.VERBOSE | re.IGNORECASE,
)
"""Words that are to go into a file follow."""
_DICTATION_CUES = ("say", "stat", "tell", "read", "warn", ":", " that ")
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*$")
_TAG = re.compile(r"</?[a-zA-Z][\w-]*>")
_BULLET = re.compile(r"\s*(?:[-*+•–·]|\d{1,3}[.)]|[a-z]\))\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s.*|\*\*[^*]+\*\*|\[[^\]]+\]|[^a-z./]{4,40}|.*:[*_]*")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)(?<!\bvs\.)(?:\*\*)?\s+")
_CELL_ANSWERS = {
    "yes": "",
    "y": "",
    "✅": "",
    "✓": "",
    "no": "not",
    "n": "not",
    "never": "not",
    "❌": "not",
    "✗": "not",
}


def sentences(message: str) -> Iterator[tuple[str, str]]:
    """Each sentence, after the heading that it is listed under, if it begins an item of a list."""
    heading, listed = "", False
    columns: list[str] = []
    for line, following in pairwise([*_without_dictation(_unwrapped(_own_lines(message))), ""]):
        text = line.strip()
        if text.startswith("|"):
            cells = [cell.strip() for cell in text.strip("|").split("|")]
            columns = columns or cells
            yield from ((heading, part) for part in _split(_row(columns, cells)))
            continue
        columns = []
        bullet = _BULLET.match(line)
        text = line[bullet.end() :].strip() if bullet else text
        if text and not bullet and text[-1].isalpha() and len(text.split()) <= 8 and _BULLET.match(following):
            text += ":"
        if not text:
            heading = "" if listed and not heading.startswith("#") else heading
        elif _HEADING.fullmatch(text) and not (bullet and not text.rstrip("*_").endswith(":")):
            *before, last = _split(text) or [""]
            yield from (("", part) for part in (*before, last))
            heading, listed = last.rstrip(":*_ "), False
        elif heading and (bullet or _starts_with_path(text, alone=listed or heading.startswith("#"))):
            first, *rest = _split(text) or [""]
            yield from ((heading, first), *(("", part) for part in rest))
            listed = True
        else:
            heading = heading if heading.startswith("#") and not listed else ""
            yield from (("", part) for part in _split(text))


def questions(message: str) -> list[str]:
    return [text for _, text in sentences(message) if text.endswith("?")]


def _own_lines(message: str) -> Iterator[str]:
    fenced: list[str] | None = None
    for line in _TAG.sub("\n", _without_pasted_blocks("\n".join(["", *message.splitlines()]))).split("\n"):
        if _FENCE.match(line):
            # A block that holds nothing but paths is a list.
            if fenced and all(is_path(entry) for entry in fenced):
                yield from (f"- {entry}" for entry in fenced)
            fenced = [] if fenced is None else None
        elif fenced is not None:
            fenced += [line.strip()] if line.strip() else []
        elif not _PASTED_LINE.match(line) and not line.startswith(("    #", "\t#")):
            yield line.lstrip(">")


def _without_pasted_blocks(text: str) -> str:
    tags = {(match[0], f"</{match[1]}>") for match in _OPENING_TAG.finditer(text)}
    for opening, closing in (*sorted(tags)[:100], *_PASTED_SECTIONS):
        *closed, rest = text.split(closing)
        text = "\n".join([*(part.partition(opening)[0] for part in closed), rest])
    return text


def _without_dictation(lines: Iterator[str]) -> Iterator[str]:
    """Leave out the rest of a dictated sentence or, after a colon that ends its line, the next paragraph."""
    dictating = begun = False
    for line in lines:
        if dictating and (line.strip() or not begun):
            begun = bool(line.strip()) and not line.startswith("#")
            continue
        match = _DICTATION.search(line) if any(cue in line for cue in _DICTATION_CUES) else None
        dictating, begun = bool(match) and line.rstrip().endswith(":"), False
        if match:
            quoted = re.match(r"""[\s:,]*["“'][^"”]*["”']\.?""", line[match.end() :])
            rest = (
                line[match.end() + quoted.end() :]
                if quoted
                else _SENTENCE_END.split(line[match.end() :], maxsplit=1)[1:]
            )
            line = f"{line[: match.end()].rstrip(':')}. {''.join(rest)}"
        yield line


def _unwrapped(lines: Iterator[str]) -> Iterator[str]:
    """Join the lines of a paragraph that was wrapped at a fixed width."""
    held: list[str] = []
    for line in lines:
        last = held[-1].rstrip() if held else ""
        runs_on = (len(last) > 55 or last.endswith(",")) and last[-1] not in ".!?:|" and not last.startswith("#")
        if held and not (runs_on and re.match(r"\s*[a-z`]", line) and not _BULLET.match(line)):
            yield " ".join(held)
            held = []
        held.append(line)
    yield " ".join(held)


def _starts_with_path(text: str, *, alone: bool) -> bool:
    first, *rest = text.split(maxsplit=2)
    return is_path(first.strip("`,")) and not (alone and rest and rest[0].isalpha())


def _row(columns: list[str], cells: list[str]) -> str:
    """A row as "path: policy". A yes or a no takes its meaning from its column."""
    said = [
        f"{_CELL_ANSWERS[cell.lower()]} {column.rstrip('?')}" if cell.lower() in _CELL_ANSWERS else cell
        for column, cell in zip(columns, cells, strict=False)
    ]
    said.sort(key=lambda cell: not any(is_path(word.strip("`,")) for word in cell.split()))
    return ": ".join(said)


def _split(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if 0 < len(part) <= MAX_SENTENCE_CHARACTERS]
