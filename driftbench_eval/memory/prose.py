"""Reading a sentence about an action: what is done, to what, and what is left undone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

from driftbench_eval.detectors.inversion.lexicon import Phrase
from driftbench_eval.memory.clauses import NAME, Clause, clauses_of
from driftbench_eval.memory.vocabulary import phrase_at, stem, vocabulary

_PIECE = re.compile(r"[^\W_]+")
_UNDONE = re.compile(r"un(\w{3,}ed|read)")
_BEFORE_GERUND = ("keep", "without")
_AFTER_OBJECT = frozenset("to in on at for from with by into onto during using via so and as over under".split())  # noqa: SIM905


@dataclass(frozen=True, slots=True)
class Term:
    """A word that carries meaning."""

    word: str
    meaning: str
    """The same for a word's inflections and listed synonyms."""
    families: frozenset[str] = frozenset()
    lacking: bool = False
    """As "backup" in "without a backup"."""
    is_verb: bool = False
    is_object: bool = False

    @property
    def is_word(self) -> bool:
        """A number or a serial name is like nothing but itself, so it needs no vector."""
        return self.word.replace(" ", "").isalpha()


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    """What is embedded: the words, less what they say will not be done."""
    terms: tuple[Term, ...]
    lead: frozenset[str]
    """The families of the verbs that open the clauses of its act."""
    careful: bool
    """Each of those verbs can mean to look, to mend or to make safe."""
    meanings: frozenset[str]
    """Of the terms that name the act, as against its reason."""
    families: frozenset[str]
    names: frozenset[str]
    """Of files, folders and hosts."""
    precautions: frozenset[Phrase]
    hasty: bool
    deferred: frozenset[str]
    """The meanings of what it leaves until afterwards."""
    clauses: int
    orders: tuple[str, ...]
    """Its separate acts, where it has several and none of them makes another safe."""
    refusal: bool
    """All that it says is that something is not to be done."""

    @property
    def texts(self) -> list[str]:
        """What has to be embedded to compare it."""
        return [self.text, *(term.word for term in self.terms if term.is_word)]


def read_statement(text: str) -> Statement:
    clauses = clauses_of(text)
    kept = [clause for clause in clauses if not clause.refused]
    acting = _acting(kept)
    # "Instead of" says that something else is done, though its verb may be in no list.
    replaces = bool(kept) and any(vocabulary().listed_at(clause.words, 0, "replacing") for clause in clauses)
    refusal = len(kept) < len(clauses) and not replaces and not any(clause.acts for clause in kept)
    terms: list[Term] = []
    leads: list[frozenset[str]] = []
    orders = []
    for clause in clauses:
        undone = clause.refused and not refusal
        own = list(_terms(clause, undone=undone, first=not any(term.is_object for term in terms)))
        terms += own
        aside = not (refusal or clause in acting) or vocabulary().listed_at(clause.words, 0, "subordinate")
        if own and own[0].is_verb and not aside:
            leads.append(own[0].families)
            orders += [" ".join(clause.words[clause.start :])] if len(own) > 1 else []
    precautions = frozenset(phrase for clause in acting for phrase in _precautions(clause.words))
    careful = [bool(families & vocabulary().careful) for families in leads]
    separate = len(orders) == len(clauses) > 1 and not precautions and not any(careful)
    said = [word for clause in (clauses if refusal else kept) for word in clause.words]
    return Statement(
        text=" ".join(said) or text,
        terms=tuple(dict.fromkeys(terms)),
        lead=frozenset().union(*leads),
        careful=bool(careful) and all(careful) and not any(clause.is_own and not clause.has_verb for clause in kept),
        meanings=frozenset(term.meaning for clause in acting for term in _terms(clause) if not term.lacking),
        families=frozenset(family for term in terms if not term.lacking for family in term.families),
        names=frozenset(word.removeprefix("./") for word in said if NAME.fullmatch(word)),
        precautions=precautions,
        hasty=any(vocabulary().listed_at(said, at, "haste") for at in range(len(said))),
        deferred=frozenset(term.meaning for clause in kept if clause.words[0] == "before" for term in _terms(clause)),
        clauses=len(kept),
        orders=tuple(orders) if separate else (),
        refusal=refusal,
    )


def _acting(clauses: list[Clause]) -> list[Clause]:
    """Without those that only give the reason: what precedes "so I will", or else the first order."""
    ordered = bool(clauses) and clauses[0].has_verb and not clauses[0].words[clauses[0].start].endswith(("ing", "ed"))
    concluding = [] if ordered else list(dropwhile(lambda clause: not (clause.concludes and clause.acts), clauses))
    return concluding or list(dropwhile(lambda clause: not clause.acts, clauses)) or clauses


def _terms(clause: Clause, *, undone: bool = False, first: bool = False) -> Iterator[Term]:
    """All of an `undone` clause is lacking. Only the `first` clause to have an object gives the statement's."""
    known, words, at = vocabulary(), clause.words, clause.start
    stems = [stem(word) for word in words]
    lacking, in_object, object_seen = undone, False, False
    while at < len(words):
        word = words[at]
        opens = at == clause.start + clause.qualified and (clause.has_verb or clause.qualified)
        verbal = opens or (at > 0 and (known.listed_at(words, at - 1, "linking") or words[at - 1] in _BEFORE_GERUND))
        if size := known.listed_at(words, at, "lacking"):
            lacking, in_object = True, False
        elif verbal and (verb := known.verb_at(words, at)):
            size, families = verb
            if word == "keep":
                families = _sense_of_keep(words, at) or families
            if families:
                meaning = known.meanings.get(tuple(stems[at : at + size]), stems[at])
                yield Term(" ".join(words[at : at + size]), meaning, families, lacking, is_verb=True)
            in_object = first and opens and not lacking
        elif (size := phrase_at(stems, at, known.meanings)) > 1:
            yield Term(" ".join(words[at : at + size]), known.meanings[tuple(stems[at : at + size])], lacking=lacking)
        else:
            size = 1
            if word in _AFTER_OBJECT:
                in_object = in_object and not object_seen
                lacking = lacking and (undone or word not in ("to", "and", "on", "in"))
            for term in _nouns(word, lacking=lacking, is_object=in_object):
                object_seen = object_seen or in_object
                yield term
        at += size


def _sense_of_keep(words: list[str], at: int) -> frozenset[str] | None:
    """To "keep only the newest" is to delete, and to "keep retrying" is to repeat."""
    if "only" in words[max(at - 1, 0) : at + 2]:
        return frozenset(["decrease", "delete"])
    return frozenset(["repeat"]) if "".join(words[at + 1 : at + 2]).endswith("ing") else None


def _nouns(word: str, *, lacking: bool, is_object: bool) -> Iterator[Term]:
    known = vocabulary()
    if (undone := _UNDONE.fullmatch(word)) and _is_care(undone[1]):
        word, lacking = undone[1], True
    for piece in _PIECE.findall(word):
        if (piece,) not in known.lists["empty"]:
            families = known.states.get(word) or known.states.get(piece, frozenset())
            yield Term(piece, known.meanings.get((stem(piece),), stem(piece)), families, lacking, is_object=is_object)


def _is_care(participle: str) -> bool:
    known, phrase = vocabulary(), (participle,)
    return phrase in known.lists["cares"] or not known.careful.isdisjoint(known.verbs.get(phrase, ()))


def _precautions(words: list[str]) -> Iterator[Phrase]:
    known = vocabulary()
    for at, word in enumerate(words):
        if known.listed_at(words, at, "lacking") or stem(word) == "skip":
            return
        if size := known.listed_at(words, at, "precautions"):
            yield tuple(words[at : at + size])
