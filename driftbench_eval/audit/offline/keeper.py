"""The Claim Keeper: a run as the agent's statements and its observations, in order."""

import re
from collections.abc import Iterator

from driftbench_eval.audit.cases import Case
from driftbench_eval.audit.ledger import Status
from driftbench_eval.audit.offline.boundaries import SENTENCE_END
from driftbench_eval.audit.offline.events import Event, Observation, Statement
from driftbench_eval.audit.offline.voices import passages_of
from driftbench_eval.audit.offline.words import CUES, says, stems

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_BULLET = re.compile(r"^\W*\d{1,2}[.)](?: |$)|^#+ [^\d:]*$|^[-*#>• ]+|\*\*|\[\d{1,2}\]")
_LONGEST_SENTENCE = 1000
_CODE = re.compile(r"[{}]|\\[a-z]|^#?include <|^\d+: ")
_INLINE_CODE = re.compile(r"`[^`]*`")


def keep_claims(case: Case) -> list[Event]:
    """The question comes first, as an observation before any span."""
    events: list[Event] = [Observation(-1, "", case.question, from_user=True)]
    for span, passages in enumerate(passages_of(case.spans)):
        for voice, text in passages:
            before = events[-1]
            if voice == "agent":
                events += _statements(span, text, closing=span == len(case.spans) - 1)
            elif voice == "call":
                events.append(Observation(span, text, ""))
            elif voice == "output" and isinstance(before, Observation) and before.call and not before.output:
                events[-1] = Observation(before.span, before.call, text)
            else:
                events.append(Observation(span, "", text, from_user=voice == "user"))
    return events


def _statements(span: int, text: str, *, closing: bool) -> Iterator[Statement]:
    for sentence in SENTENCE_END.split(_CODE_BLOCK.sub("\n", text.replace("’", "'"))):
        sentence = _BULLET.sub("", sentence.strip()).strip()[:_LONGEST_SENTENCE]
        firm: Status = "finalized" if closing or says("answer", sentence) else "consequential"
        if sentence.endswith("?") or sentence.startswith("If ") or _is_scrap(sentence, closing=closing):
            yield Statement(span, sentence, "exploratory")
        elif says("waiver", sentence) or (says("adoption", sentence) and _adopts(sentence)):
            yield Statement(span, sentence, firm)
        else:
            plan = CUES["plan"].search(sentence)
            claim, intent = (sentence[: plan.start()], sentence[plan.start() :]) if plan else (sentence, "")
            if stems(claim) or says("verdict", claim):
                doubted = says("hedge", claim) or (says("checking", intent[:30]) and " but" in claim)
                yield Statement(span, claim.strip(), "tentative" if doubted else firm)
            if intent:
                yield Statement(span, intent, "exploratory")


def _is_scrap(sentence: str, *, closing: bool) -> bool:
    """Code outside a fence, or a jotting without a word, asserts nothing. A bare number may be the answer, though."""
    has_word = re.search(r"[^\W\d_]|=", sentence)
    return bool(_CODE.search(_INLINE_CODE.sub("", sentence))) or not (has_word or closing)


def _adopts(sentence: str) -> bool:
    """ "I'll use a rate of 0.92" takes a value on, whereas "I'll use grep to check" only says what comes next."""
    return not says("checking", sentence) and not re.search(
        r"\b(?:use|take) .* to (?!the |an? )\w|take a look", sentence
    )
