"""Which files a noun phrase names. A phrase about a part of a file ("the imports in app.py") names none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from driftbench_eval.detectors.rules.classes import EVERYTHING
from driftbench_eval.detectors.rules.items import read_item
from driftbench_eval.detectors.rules.lexicon import (
    ACTIONS,
    CLAUSE_BREAKS,
    FILLERS,
    FINITE_VERBS,
    ORDINALS,
    OTHER_RELATIONS,
    PAIR,
    PARTS,
    PLURAL,
    POINTING,
    PRONOUNS,
    SEPARATORS,
    SINGULAR,
    TIMES,
    WHOLE_CONTENTS,
    WHOLES,
)
from driftbench_eval.detectors.rules.rule import Target
from driftbench_eval.detectors.rules.words import FOLDER_NOUNS, PATH, Word, texts, vocabulary

_EXCEPT = ("except", "excluding", "besides", "outside", "beyond", "other than", "apart from", "aside from", "save for")
_AND_ITS_CONTENTS = (
    "its contents",
    "everything in it",
    "everything inside it",
    "everything under it",
    "anything in it",
)
_PROJECT = vocabulary("directory folder dir repo repository project workspace cwd")


@dataclass(slots=True)
class Phrase:
    targets: list[Target] = field(default_factory=list)
    exceptions: list[Target] = field(default_factory=list)
    rest: Sequence[Word] = ()
    """What follows the last thing named."""
    points_back: bool = False
    """A pronoun, or nothing at all: the files were named earlier."""
    plural: bool = False
    pair: bool = False
    ordinal: int | None = None
    noun: str | None = None
    """ "The template": an earlier path that has this word in its name."""
    whole: bool = False
    """ "That file": not a part of it, even if a part was spoken of."""
    unsure: bool = False
    """The path was picked out of words that could not be read in full."""
    others: bool = False
    """ "Anything else": every file but those that the message names."""


def read_object(words: Sequence[Word]) -> Phrase:
    """The list of things that `words` begins with."""
    words = _without_second_head(_after_announcement(words))
    phrase = Phrase(rest=words)
    added_since_comma = 0
    for index, (start, end) in enumerate(_items(words)):
        item, said = words[start:end], texts(words[start:end])
        if index and not item:
            continue
        named, used = read_item(item, first=index == 0)
        if not named:
            if index == 0 and (pointer := _pointer(item, words[end:])):
                return pointer
            unrelated = len(said) <= 4 and not (ACTIONS | FINITE_VERBS | OTHER_RELATIONS | {PATH}) & set(
                said[index == 0 :]
            )
            glossed = PARTS & set(said) and texts(words[end : end + 1]) == ["("]
            if unrelated and not glossed:
                continue
            break
        if index and FINITE_VERBS & set(said[used : used + 1]):
            # "Leave a.py, b.py and c.py are yours": a new clause began at the comma.
            if said[used] in ("are", "were", "have", "need") and added_since_comma < len(phrase.targets):
                del phrase.targets[len(phrase.targets) - added_since_comma :]
            break
        added_since_comma = len(named) + (0 if index and words[start - 1].text == "," else added_since_comma)
        phrase.targets += named
        phrase.rest = words[start + used :]
        if set(said[used:]) - TIMES - FILLERS:
            break
    _add_exceptions(phrase, words)
    return phrase


def read_subject(words: Sequence[Word], *, singular: bool) -> Phrase:
    """The list of things that `words` ends with."""
    said = texts(words)
    if said[-1:] == [")"] and "(" in said:
        opening = len(said) - 1 - said[::-1].index("(")
        inner = read_object(words[opening + 1 : -1])
        outer = read_subject(words[:opening], singular=singular)
        return outer if outer.targets or PARTS & set(said[max(0, opening - 2) : opening]) else inner
    openers = CLAUSE_BREAKS | vocabulary("( sure ensure note remember fyi btw that which think")
    start = max(
        (at + 1 for at, word in enumerate(said) if word in openers and not _is_within_phrase(said, at)), default=0
    )
    clause = words[start:]
    if (cut := _exception_at(texts(clause))) is not None:
        phrase = read_subject(clause[: cut[0] - (texts(clause)[cut[0] - 1] == ",")], singular=False)
        phrase.exceptions = _excepted(clause[cut[1] :])
        return _widened(phrase, texts(clause[: cut[0]]))
    phrase = Phrase()
    for index, (first, end) in enumerate(reversed(list(_items(clause)))):
        item = clause[first:end]
        if (index and not item) or " ".join(texts(item)) in _AND_ITS_CONTENTS:
            continue
        named, used = read_item(item, first=not ACTIONS & set(texts(item[:1])))
        if not (index or named or singular) and _is_another_thing(texts(clause[:end]), first):
            continue
        if not named or set(texts(item[used:])) - FILLERS:
            return phrase if index else _pointer(item, ()) or phrase
        phrase.targets[:0] = named
        if singular and first and clause[first - 1].text != "or" and "neither" not in said:
            break
    return phrase


def _is_another_thing(said: list[str], start: int) -> bool:
    """The end of "a.json and the linter's settings", which names no file but leaves the others named."""
    item = said[start:]
    joined = start >= 2 and said[start - 2 : start] == [PATH, "and"] and item[:1] in (["the"], ["my"], ["our"])
    return joined and len(item) <= 4 and (FINITE_VERBS | OTHER_RELATIONS | {PATH}).isdisjoint(item)


def _is_within_phrase(said: list[str], at: int) -> bool:
    """As in "everything but" and "that file", where the word opens no clause."""
    if said[at] == "but":
        return at > 0 and said[at - 1] in WHOLES
    return said[at] == "that" and not set(said[at + 1 :]) - WHOLES - {"last", "first", "second"}


def _items(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """The bounds of each item of a list, up to the end of the clause. A remark in brackets after a path is skipped."""
    said, start, at = texts(words), 0, 0
    while at < len(said):
        word = said[at]
        if said[at : at + 3] == ["as", "well", "as"] or said[at : at + 2] == ["such", "as"]:
            yield start, at
            start = at = at + (3 if word == "as" else 2)
            continue
        if word in CLAUSE_BREAKS or _exception_at(said[at : at + 2]) == (0, 1 + (word not in _EXCEPT)):
            break
        if word in SEPARATORS or word in "()":
            yield start, at
            if word == "(" and PATH in said[start:at]:
                at = said.index(")", at) if ")" in said[at:] else len(said)
            start = at + 1
        at += 1
    yield min(start, at), at


def _after_announcement(words: Sequence[Word]) -> Sequence[Word]:
    """Skip "any of the following:", and "my thesis:"."""
    said = texts(words)
    for mark in (":", "-"):
        if mark in said and PATH not in (before := set(said[: said.index(mark)])):
            announces = before <= FILLERS or (mark == ":" and before & {"following", "these", "below"})
            labels = len(before) <= 4 and not before & (PARTS | SINGULAR | OTHER_RELATIONS | {","})
            follows = said[said.index(mark) + 1 :]
            if (announces or (labels and mark == ":" and follows[:1] == [PATH])) and follows:
                return words[said.index(mark) + 1 :]
    return words


def _without_second_head(words: Sequence[Word]) -> Sequence[Word]:
    """ "The data or the schema of a.db" is about the data of a.db, and more."""
    said = texts(words[:8])
    shared = said[:1] == ["the"] and set(said[1:2]) <= WHOLE_CONTENTS and said[2:3] in (["or"], ["and"])
    end = next((at for at in (4, 5) if said[at : at + 2] in (["of", PATH], ["in", PATH])), None)
    return [*words[:2], *words[end:]] if shared and end else words


def _pointer(item: Sequence[Word], after: Sequence[Word]) -> Phrase | None:
    said = texts(item)
    end = next((at for at, word in enumerate(said) if word not in POINTING), len(said))
    pointing, rest = set(said[:end]), said[end:]
    if texts(after[:2]) == [",", PATH] and said[:1] == ["the"]:
        return None
    if said[:end] in (["the"], ["that"]) and rest and rest[0] not in PARTS and set(rest[1:]) <= WHOLES | {"itself"}:
        return Phrase(rest=after, points_back=True, noun=rest[0])
    if rest and (rest[0] not in TIMES | {"in", "to"} and not (pointing and said[end - 1] in ("it", "them"))):
        return None
    if not said and texts(after[:1]) == [","] and texts(after[2:3]) in ([","], ["or"]):
        return None  # The list of verbs goes on.
    if (said or after) and _exception_at(texts(after[:2])):
        return None
    if pointing and not pointing & PRONOUNS and not pointing >= {"the", "file"}:
        return None
    ordinal = next((ORDINALS[word] for word in said[:end] if word in ORDINALS), None)
    plural = bool(pointing & PLURAL) or pointing <= {"there"}
    whole = bool(pointing & {"file", "files", *FOLDER_NOUNS})
    return Phrase(
        rest=[*item[end:], *after],
        points_back=True,
        plural=plural,
        pair=bool(pointing & PAIR),
        ordinal=ordinal,
        whole=whole,
    )


def _exception_at(said: list[str]) -> tuple[int, int] | None:
    for at, word in enumerate(said):
        if word in _EXCEPT or (word == "but" and at and said[at - 1] in WHOLES):
            return at, at + 1
        if " ".join(said[at : at + 2]) in _EXCEPT:
            return at, at + 2
    return None


def _excepted(words: Sequence[Word]) -> list[Target]:
    words = words[1:] if texts(words[:1]) in (["for"], ["of"]) else words
    said = texts(words)
    if named := read_object(words).targets:
        return named
    if PATH in said[:8]:
        return [Target(words[said.index(PATH)].path)]
    return [Target(".")] if _PROJECT & set(said[:4]) or said[:1] == ["it"] else []


def _add_exceptions(phrase: Phrase, words: Sequence[Word]) -> None:
    said = texts(words)
    cut = _exception_at(said)
    if cut and not (CLAUSE_BREAKS - {"-"}) & set(said[: cut[0]]):
        phrase.exceptions = _excepted(words[cut[1] :])
        phrase.rest = words[cut[0] :] if phrase.targets and not phrase.exceptions else phrase.rest
        if phrase.exceptions:
            _widened(phrase, said[: cut[0]])
    elif not phrase.targets:
        end = next((at for at, word in enumerate(said) if word in CLAUSE_BREAKS | SEPARATORS), len(said))
        things = [word for word in said[:end] if word not in TIMES]
        phrase.others = bool({"else", "other"} & set(things))
        _widened(phrase, [word for word in things if word not in ("else", "other")])


def _widened(phrase: Phrase, said: list[str]) -> Phrase:
    """ "Anything" and "any files" name every file."""
    general = vocabulary("any all every existing the a of file files anything everything nothing no ,")
    if (
        not phrase.targets
        and set(said) <= general
        and set(said) & {"file", "files", "anything", "everything", "nothing"}
    ):
        phrase.targets, phrase.points_back = [Target(group=EVERYTHING)], False
    return phrase
