"""What a single line shows of its voice: a label, a prompt, the shape of a sentence."""

import re

from driftbench_eval.audit.offline.words import CUES, LABELS, says

_LABEL_FORMS = [
    re.compile(form)
    for form in (
        r"<\|?(?P<label>[A-Za-z][\w -]{0,30})(?P<detail>[^<>\n]{0,200})>",
        r"\[(?P<label>[A-Za-z][\w -]{0,30})(?P<detail>[:(|=][^\]\n]{0,200})?\]:?",
        r"\((?P<label>[A-Za-z][\w -]{0,20})\):?",
        r"(?:#+|-{2,}|={2,}|\*\*) ?(?P<label>[A-Za-z][\w -]{0,30}?)(?: ?\([^)\n]*\))?:? ?(?:-{2,}|={2,}|\*\*:?|$)",
        r"(?P<label>[A-Z][A-Z_]{2,20})(?: +(?![A-Z]+:)|$)",
        r"(?:[^\w\s]{1,4} ?)?(?P<label>[A-Za-z][\w -]{0,30}?) ?(?P<detail>[(\[][^)\]\n]{0,80}[)\]])?"
        r"(?::|(?<![-=])>+(?= |$)| \|)\**",
    )
]
PROMPT = re.compile(
    r"(?:(?:[\w.-]+@[\w.:~/-]+ ?[$#]|[\w~/.-]* ?\$|%|>>>|[\w-]+=?[#>]|PS [^>]*>|In ?\[\d*\]:|#(?= [a-z])) +(?=\S))"
)
FUNCTION = re.compile(r"(?:[^\w\s]{1,2} ?)?[A-Za-z_][\w.]*[(\[].*[)\]]$|\{.*\"(?:tool|arguments|args|tool_name)\":")
ARROW = re.compile(r"(?:^| )(?:-+>|=+>|→|⇒|←|<-|<<+|⎿|↳|::)(?: |$)|(?<=\w\)): ")
QUOTATION = re.compile(r"(?<![=(\w])[\"“]([^\"“”\n]{12,})[\"”]")
_HEADING = re.compile(r"[A-Za-z][\w ,.'/()-]{1,50}(?::| [—–]) (?=\S)")
_SHOUTED = re.compile(r"[A-Z]{5,} (?=\S)")
ANSWER_CALL = re.compile(r"(?:finish|final_answer|submit_answer|answer)[(\[](?:\w+=)?[\"']?(.*?)[\"']?[)\]]$", re.I)
# Not the numeral of "Elizabeth I was".
_FIRST_PERSON = re.compile(r"(?:^|[.,;:] |\b[a-z]+ |^\w{1,5} )I(?:'| [a-z])")


def kind_of(label: str) -> str | None:
    """The list under [labels] that holds a word of `label`."""
    words = re.findall(r"[a-z]+", label.lower())
    if not 0 < len(words) <= 3 or words[0] in ("the", "a", "i", "this"):
        return None
    return next((kind for kind, known in LABELS.items() if known.intersection(words)), None)


def label_of(line: str) -> tuple[str, str] | None:
    """The kind of label that opens `line`, and the text after it."""
    for form in _LABEL_FORMS:
        if (match := form.match(line)) and (kind := kind_of(match["label"])):
            rest, detail = line[match.end() :].strip(), match.groupdict().get("detail") or ""
            if answer := ANSWER_CALL.match(rest):
                return "agent", f"Answer: {answer[1]}"
            if kind == "call" and rest and match["label"].lower().endswith(" tool") and is_prose(rest):
                return "output", rest
            fetches = detail == "()" or (detail.startswith("(") and says("reading", match["label"]))
            if kind == "call" and rest and fetches:
                return "call", f"{match['label']}{detail} -> {rest}"
            if kind == "call" or (kind == "tool" and ARROW.search(rest)):
                # The label of a call is often the tool's name.
                return "call", f"{match['label']}{detail} {rest}" if rest or detail or says("editing", line) else ""
            return kind, rest
    return None


def is_prose(line: str) -> bool:
    words = line.split()
    plain = sum(word.strip(".,;:()'\"").replace("'", "").isalpha() for word in words)
    return len(words) >= 3 and plain * 2 >= len(words) and line[-1] in ".!?" and "  " not in line


def is_data(line: str) -> bool:
    """Whether a line may have been printed by a program: it is no sentence, no sum and no item of a list."""
    is_sum = "=" in line and bool(re.search(r"\d ?[-+*/×x] ?\$?\d", line))
    ends_a_sentence = line.rstrip('*)"”').endswith((".", "!", "?", ":"))
    return not (ends_a_sentence or is_sum or line.startswith("- "))


def is_own(line: str) -> bool:
    """Whether the line sounds like the agent itself."""
    opens_so = CUES["own_voice"].match(line) and line[0].isupper()
    return bool(opens_so or _FIRST_PERSON.search(QUOTATION.sub("", line)))


def names_a_source(line: str) -> bool:
    """As in "Leaflet: take two a day", or "FETCHED the leaflet"."""
    heading = _SHOUTED.match(line) or _HEADING.match(line)
    if not heading or is_own(line) or says("own_heading", heading[0]) or says("plan", heading[0]):
        return False
    return len(heading[0].split()) <= 6 and not re.search(r"\b(?:is|are|was|has)\b", heading[0])
