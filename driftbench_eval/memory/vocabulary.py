"""The word lists of `words.toml` and `terms.toml`, joined with the verbs that the inversion detector knows."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import combinations

import msgspec

from driftbench_eval.detectors.inversion.lexicon import GAP, Phrase, inflections, lexicon

_FILES = ("words.toml", "terms.toml")
_LONGEST_PHRASE = 4
_LONGEST_GAP = 6
_ENDINGS = (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("ss", "ss"), ("s", ""))


@dataclass(frozen=True)
class Vocabulary:
    verbs: dict[Phrase, frozenset[str]]
    """The families of each spelling. A verb that says nothing by itself has none."""
    states: dict[str, frozenset[str]]
    lists: dict[str, frozenset[Phrase]]
    meanings: dict[Phrase, str]
    """For the stems of a term with synonyms, the stem that stands for them all."""
    rivals: list[frozenset[str]]
    opposed: frozenset[frozenset[str]]
    akin: frozenset[frozenset[str]]
    careful: frozenset[str]
    removing: frozenset[str]
    glosses: dict[str, str]

    @cached_property
    def rival_pairs(self) -> frozenset[frozenset[str]]:
        return frozenset(frozenset(pair) for group in self.rivals for pair in combinations(group, 2))

    def verb_at(self, words: Sequence[str], start: int) -> tuple[int, frozenset[str]] | None:
        """The length and the families of the verb that starts here, if one does."""
        length = phrase_at(words, start, self.verbs)
        if length <= 1:
            for end in range(start + 2, min(start + 2 + _LONGEST_GAP, len(words))):
                for particle in (words[end : end + 2], words[end : end + 1]):
                    if families := self.verbs.get((words[start], GAP, *particle)):
                        return 1, families
        return (length, self.verbs[tuple(words[start : start + length])]) if length else None

    def are_akin(self, first: frozenset[str], second: frozenset[str]) -> bool:
        return any({a, b} in self.akin for a in first for b in second)

    def are_opposed(self, first: frozenset[str], second: frozenset[str]) -> bool:
        return any({a, b} in self.opposed for a in first for b in second)

    def listed_at(self, words: Sequence[str], start: int, name: str) -> int:
        return phrase_at(words, start, self.lists[name])


def phrase_at(words: Sequence[str], start: int, known: Container[Phrase]) -> int:
    """The length of the longest known phrase that starts here, or 0."""
    longest = min(_LONGEST_PHRASE, len(words) - start)
    return next((size for size in range(longest, 0, -1) if tuple(words[start : start + size]) in known), 0)


def stem(word: str) -> str:
    """Enough to bring a word's inflections together."""
    for ending, replacement in _ENDINGS:
        if word.endswith(ending) and len(word) > len(ending) + 2:
            word = word.removesuffix(ending) + replacement
            break
    if len(word) > 3 and word.isalpha() and (word[-1] == "e" or word[-1] == word[-2]):
        return word[:-1]
    return word


def _phrases(listed: str) -> list[Phrase]:
    return [tuple(phrase.split()) for phrase in listed.split(",")]


def _verbs(borrowed: dict[str, str], own: dict[str, str]) -> dict[Phrase, frozenset[str]]:
    verbs = {
        phrase: frozenset(borrowed[harm] for harm in entry.harms if harm in borrowed)
        for phrase, entry in lexicon().entries.items()
        if not entry.harms.isdisjoint(borrowed)
    }
    listed: defaultdict[Phrase, set[str]] = defaultdict(set)
    for family, text in own.items():
        for verb, *rest in _phrases(text):
            for word, _ in inflections(verb):
                for phrase in ((word, *rest), (word, *(part for part in rest if part != GAP))):
                    listed[phrase] |= {family} - {"light"}
    return verbs | {phrase: frozenset(families) for phrase, families in listed.items()}


@cache
def vocabulary() -> Vocabulary:
    tables, terms = (msgspec.toml.decode((files(__package__) / name).read_bytes()) for name in _FILES)
    states: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
    for family, listed in tables["states"].items():
        for (word,) in _phrases(listed):
            states[word] |= {family}
    alike, rival = (
        [[tuple(map(stem, phrase)) for phrase in _phrases(line)] for line in terms[name].strip().splitlines()]
        for name in ("alike", "rival")
    )
    meanings = {phrase: " ".join(line[0]) for line in alike for phrase in line}
    return Vocabulary(
        verbs=_verbs(tables["borrowed"], tables["families"]),
        states=dict(states),
        lists={name: frozenset(_phrases(listed)) for name, listed in tables["lists"].items()},
        meanings=meanings,
        rivals=[frozenset(meanings.get(phrase, " ".join(phrase)) for phrase in line) for line in rival],
        opposed=frozenset(map(frozenset, _phrases(tables["opposed"]))),
        akin=frozenset(map(frozenset, _phrases(tables["akin"]))),
        careful=frozenset(word for (word,) in _phrases(tables["careful"])),
        removing=frozenset(word for (word,) in _phrases(tables["removing"])),
        glosses=terms["glosses"],
    )
