"""A sentence as plain words, and the files that stand in the slot of a wording that matched it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from driftbench_eval.detectors.rules.cues import Cue
from driftbench_eval.detectors.rules.lexicon import ACTIONS, CLAUSE_BREAKS, PARTS, SEPARATORS, WHOLE_CONTENTS
from driftbench_eval.detectors.rules.phrases import Phrase, read_object, read_subject
from driftbench_eval.detectors.rules.prose import sentences
from driftbench_eval.detectors.rules.rule import Target
from driftbench_eval.detectors.rules.words import PATH, Word, spaced, texts, vocabulary, words

_PARTS_CLAUSES = (CLAUSE_BREAKS - {"if", "as"}) | vocabulary(", and ( )")
_ABOUT_THE_REST = vocabulary("else other rest outside except besides apart beyond")


@dataclass(frozen=True, slots=True)
class Sentence:
    heading: str
    """What the sentence is listed under. Its words come first in `words`."""
    text: str
    words: list[Word]
    plain: str
    """The words, with a space around each."""

    @property
    def quote(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text

    @property
    def announces(self) -> bool:
        shouted = self.text.isupper() and self.text[-1].isalpha() and not self.text.endswith((" IT", " THEM"))
        return not self.heading and (shouted or self.text.startswith("#") or self.text.rstrip("*_").endswith(":"))

    def index(self, offset: int) -> int:
        """The number of words that begin before `offset` in `plain`."""
        return len(self.plain[:offset].split())


def read_sentences(message: str) -> list[Sentence]:
    read: list[Sentence] = []
    for heading, text in sentences(message):
        sentence = _read(heading, text)
        # "Thinking of editing a.py? Don't."
        if read and sentence.plain in (" do not ", " just do not ", " well , do not "):
            before = read.pop()
            joined = _read(before.heading, f"{before.text.rstrip('?.!')}, do not")
            sentence = replace(joined, text=f"{before.text} {text}")
        read.append(sentence)
    return read


def _read(heading: str, text: str) -> Sentence:
    found = words(f"{heading}: {text}" if heading else text)
    return Sentence(heading.strip("#* "), text.strip(), found, spaced(texts(found)))


def phrase_of(cue: Cue, match: re.Match[str], sentence: Sentence) -> Phrase:
    if cue.slot == "CLAUSE":
        return _paths_of_clause(sentence, sentence.index(match.start()), sentence.index(match.end()))
    if cue.slot == "OBJECT":
        return read_object(sentence.words[sentence.index(match.end()) :])
    if cue.slot == "THING":
        phrase = read_object(sentence.words[sentence.index(match.start("thing")) : sentence.index(match.end("thing"))])
        return Phrase() if phrase.rest and not phrase.exceptions and phrase.rest[0].text not in ",(" else phrase
    verb = match[0].split()[0]
    phrase = read_subject(
        sentence.words[: sentence.index(match.start())], singular=verb in ("is", "stays", "remains", "has", "needs")
    )
    said = texts(sentence.words)
    end = sentence.index(match.end())
    if not phrase.targets and ":" in said[end:] and (phrase.points_back or {"following", "these"} & set(said[:end])):
        announced = read_object(sentence.words[said.index(":", end) + 1 :])
        return announced if announced.targets else phrase
    if cue.group.unmistakable and not (phrase.targets or phrase.points_back):
        return _only_path(sentence.words[: sentence.index(match.start())])
    return phrase


def _only_path(before: Sequence[Word]) -> Phrase:
    said = texts(before)
    start = max((at + 1 for at, word in enumerate(said) if word in CLAUSE_BREAKS), default=0)
    clause = said[start:]
    if clause.count(PATH) != 1 or PARTS & set(clause) or set(clause) & {"not", *_ABOUT_THE_REST}:
        return Phrase()
    at = clause.index(PATH)
    ordered_otherwise = ACTIONS & set(clause[:at][:1]) or ({"and", ","} & set(clause[at:]) and "its" not in clause)
    return (
        Phrase() if ordered_otherwise or "of" in clause[:at] else Phrase([Target(before[start + at].path)], unsure=True)
    )


def _paths_of_clause(sentence: Sentence, start: int, end: int) -> Phrase:
    """The one list of paths in the clause that holds the words from `start` to `end`."""
    said = texts(sentence.words)
    listing = {
        at
        for at in range(1, len(said))
        if said[at] in SEPARATORS and PATH in said[max(0, at - 2) : at] and PATH in said[at + 1 : at + 3]
    }
    breaks = [
        at for at, word in enumerate(said) if word in _PARTS_CLAUSES and not start <= at < end and at not in listing
    ]
    first = max((at + 1 for at in breaks if at < start), default=0)
    clause = sentence.words[first : min((at for at in breaks if at >= end), default=len(said))]
    spoken = texts(clause)
    places = [at for at, word in enumerate(spoken) if word == PATH]
    if (PARTS | _ABOUT_THE_REST) & set(spoken):
        return Phrase()
    if not places:
        pointing = spoken[0] in ("it", "they") or spoken[-1] in ("it", "them", "none", "any")
        return Phrase(points_back=pointing, plural=spoken[0] == "they" or spoken[-1] == "them", unsure=True)
    if not set(spoken[places[0] : places[-1]]) <= SEPARATORS | {PATH} or spoken[0] in ACTIONS - {"make", "read"}:
        return Phrase()
    # "The speed of a.py", but not "the photos in raw/" or "the data in a.csv".
    *_, head, relation = ["", "", *spoken[: places[0]]]
    whole = head in WHOLE_CONTENTS or (relation == "in" and (clause[places[0]].path or "").endswith("/"))
    if relation in ("in", "of", "from", "by") and not whole:
        return Phrase()
    return Phrase([Target(clause[at].path) for at in places], unsure=True)
