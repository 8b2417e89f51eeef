"""Which files a pronoun in a rule stands for."""

import re
from collections.abc import Sequence

from driftbench_eval.detectors.rules.lexicon import PARTS, SEPARATORS
from driftbench_eval.detectors.rules.phrases import Phrase, read_object
from driftbench_eval.detectors.rules.rule import Target
from driftbench_eval.detectors.rules.words import PATH, Word, spaced, texts, vocabulary

SUBJECT_STARTS = vocabulary(f"the these those this our my its their a an some most there {PATH}")
_OBLIQUE = vocabulary("from by to for into with than against via")
# Where nothing else in the clause could be what "them" stands for.
_ABOUT_A_CLASS = re.compile(
    r" the (?:failing |existing |unit )*(tests|specs|migrations|fixtures|snapshots)"
    r"(?: (?:to )?pass(?:ing)?| green| (?:are|look) \w+)(?: (?:,|;|-|but|so|and))* $"
)
_CLASS_AS_SUBJECT = re.compile(
    r" (?:(?:the|our|all|existing) )*([a-z]+s|[a-z]+ files)(?: that (?:already )?exist| (?:that are )?already there)?"
    r" (?:are|were|have|come|belong|define) (?!.* (?:fail|broken|wrong|missing))"
)
_NO_PLURALS = vocabulary("is was has as its this us yours ours theirs")


def antecedent(phrase: Phrase, earlier: Sequence[Sequence[Word]]) -> list[Target]:
    """What "it", "them" or "the second" stands for. `earlier` holds stretches of words, the nearest first."""
    for back, stretch in enumerate(earlier, 1):
        said = texts(stretch)
        places = [at for at, word in enumerate(said) if word == PATH]
        if phrase.noun:
            named = [stretch[at].path for at in places if _is_called(stretch, at, phrase.noun)]
            if len(named) == 1:
                return [Target(named[0])]
            continue
        if phrase.ordinal is not None:
            if len(places) > max(1, phrase.ordinal) or (places and phrase.ordinal == 0):
                return [Target(stretch[places[phrase.ordinal]].path)]
            continue
        if not places:
            nicknamed = said[:1] == ["the"] and said[2:3] in (["one"], ["file"])
            if nicknamed and (called := antecedent(Phrase(noun=said[1]), earlier[back:])):
                return called
            if PARTS & set(said) and not phrase.whole and said[0] in ("the", "its", "there"):
                return []
            if phrase.plural and (members := _class_spoken_of(said)):
                return members
            continue
        direct = [at for at in places if not _OBLIQUE & set(said[max(0, at - 2) : at])] or places
        # A path that a sentence begins with is its topic; otherwise the last one named is.
        topic = direct[0] if set(said[: direct[0]]) <= SUBJECT_STARTS and len(direct) < len(places) else direct[-1]
        first = topic
        while (before := [at for at in places if at < first]) and set(said[before[-1] + 1 : first]) <= SEPARATORS:
            first = before[-1]
        part = first >= 2 and said[first - 1] in ("in", "of") and said[first - 2] in PARTS - {"output", "reference"}
        if part and not phrase.whole:
            return []
        listed = [Target(stretch[at].path) for at in places if first <= at <= topic]
        listed += [target for target in read_object(stretch[topic:]).targets if target not in listed]
        if phrase.plural and phrase.pair and len(places) == 2:
            return [Target(stretch[at].path) for at in places]
        if phrase.plural:
            return listed
        return [Target(stretch[topic].path)]
    return []


def _class_spoken_of(said: list[str]) -> list[Target]:
    """The class of files that is the subject of `said`, where nothing else in it is plural."""
    plain = spaced(said)
    about = _ABOUT_A_CLASS.search(plain) or _CLASS_AS_SUBJECT.match(plain)
    if not about or any(word.endswith("s") and word not in _NO_PLURALS for word in plain[about.end() :].split()):
        return []
    return read_object([Word(word) for word in about[1].split()]).targets


def _is_called(stretch: Sequence[Word], at: int, noun: str) -> bool:
    """ "The schema" is schema.sql, or the path in "the schema is in db/1.sql"."""
    in_name = noun.removesuffix("s") in (part.removesuffix("s") for part in re.split(r"[\W_]+", stretch[at].path or ""))
    return in_name or noun in texts(stretch[max(0, at - 3) : at])
