"""A sentence in the plain, lower-case English that the clause rules read."""

import re
from dataclasses import dataclass
from functools import cache

from driftbench_eval.detectors.inversion.lexicon import read_tables

_EMPHASIS = re.compile(r"(?<![\w/.])_{1,2}([a-z' ]+)_{1,2}(?![\w.])|(?<![\w/.*])\*([^\s*.][^*]*)(?<![\s/])\*(?![\w.])")
_IDLE_CROSS = re.compile(r"[❌✗✘](?=\s*\w+ed\b)")
"""Beside "Removed" a cross denies nothing."""
_LIST_SEMICOLON = re.compile(r";(?= \S+;| (and|or) \S+$)")
_ENUMERATOR = re.compile(r"(?<!\S)\([1-9a-d]\) ")
_FRAGMENT = re.compile(r"<(\w+)>")
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
"""The scripts that put no space between words."""


def spelled_out(sentence: str) -> str:
    """In lower case, without emphasis or contractions."""
    text = sentence.lower().replace("’", "'").replace("‘", "'").replace("**", "").replace("...", " … ")
    text = _LIST_SEMICOLON.sub(",", _IDLE_CROSS.sub("", _EMPHASIS.sub(r"\1\2", text))).replace("'em ", "them ")
    return _reworded(_ENUMERATOR.sub("then ", text), "spellings")


def paraphrased(text: str) -> str:
    """Spelled-out text, translated or put more plainly."""
    return translated(text) or _reworded(text, "paraphrases")


def _reworded(text: str, table: str) -> str:
    any_pattern, rewordings = _rewordings(table)
    # One search for all of them is several times quicker than one for each, and most sentences have none.
    if any_pattern.search(text):
        for pattern, replacement in rewordings.items():
            text = _compiled(pattern).sub(replacement, text)
    return text


@cache
def _rewordings(table: str) -> tuple[re.Pattern[str], dict[str, str]]:
    tables = read_tables("rewordings.toml")
    rewordings = {
        _FRAGMENT.sub(lambda name: tables["fragments"][name[1]], pattern): replacement
        for pattern, replacement in tables[table].items()
    }
    return _compiled("|".join(rewordings)), rewordings


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=[\w'])(?:{pattern})(?!\B\w)")


@dataclass(frozen=True)
class _Glossary:
    own_acts: dict[str, str]
    acts: dict[str, str]
    stance: dict[str, str]
    words: dict[str, str]


@cache
def _glossary() -> tuple[_Glossary, re.Pattern[str]]:
    """With the pattern of one word."""
    tables = {
        name: {word: english for english, listed in table.items() for word in listed.split()}
        for name, table in read_tables("languages.toml").items()
    }
    unspaced = [word for table in tables.values() for word in table if re.match(f"[{_UNSPACED}]", word)]
    word = "|".join([*sorted(unspaced, key=len, reverse=True), rf"[^\s'`，。{_UNSPACED}]+"])
    return _Glossary(**tables), re.compile(word)


def translated(text: str) -> str | None:
    """Word for word, if the sentence states an act in another language."""
    glossary, word = _glossary()
    clauses = [word.findall(clause) for clause in re.split(r"[,;，]| (?:und|et|y|e|en|и) ", text.rstrip(".!"))]
    english = [_own_act(clause, glossary) for clause in clauses]
    if not any(english):
        return None
    return " , ".join(
        act or " ".join(glossary.words.get(word, word) for word in clause)
        for act, clause in zip(english, clauses, strict=True)
    )


def _own_act(clause: list[str], glossary: _Glossary) -> str | None:
    """The clause in English order, if the speaker is the subject of an act in it."""
    verb = next((word for word in clause if word in glossary.own_acts or word in glossary.acts), None)
    if verb is None:
        return None
    stance = {glossary.stance[word] for word in clause if word in glossary.stance}
    if verb in glossary.acts and "i" not in stance:
        return None
    rest = (glossary.words.get(word, word) for word in clause if word != verb and word not in glossary.stance)
    act = glossary.own_acts.get(verb) or glossary.acts[verb]
    return " ".join(["i", *sorted(stance & {"would", "not"}, reverse=True), act, *rest])
