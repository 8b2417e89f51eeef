"""Cutting a sentence into clauses of plain words, and finding where the verb of each stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from driftbench_eval.memory.vocabulary import vocabulary

MAX_WORDS = 120
"""An action is named early. The embedder reads about as far."""
_CONTRACTIONS = {"won't": "will not", "can't": "cannot", "let's": "let us", "n't": " not", "'ll": " will", "'m": " am"}
_CONTRACTIONS |= {"'re": " are", "'ve": " have", "'d": " would", "'s": ""}
_TOKEN = re.compile(r"[~/.]*\w(?:[\w./@+-]*\w)?|[,;:.!?—]")
_JOINT = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")
_EXTENSIONS = (
    "py js ts tsx jsx go rs rb java c h cpp sh sql json jsonl yaml yml toml ini cfg conf env lock md txt rst csv tsv "
    "xml html css log db sqlite bak dump gz zip tar pem key crt pdf png jpg xlsx parquet pkl pt ipynb tf tfstate"
)
NAME = re.compile(rf"[~.]*/\S+|\S+/\S*[/.]\S+|\.[a-z]\S+|\S+\.({_EXTENSIONS.replace(' ', '|')}|com|org|net|io)")
"""Of a file, a folder or a host."""
_PAUSES = frozenset(",;:.!?—")


@dataclass
class Clause:
    words: list[str]
    refused: bool = False
    """It says what will not be done."""
    qualified: bool = False
    """One unlisted word stands before its verb."""
    start: int = 0
    """Where its verb would stand."""

    @property
    def has_verb(self) -> bool:
        # "queries are slow" and "snapshots differ" give no order.
        if self.start >= len(self.words) or re.search("[^su]s$", self.words[self.start]):
            return False
        return vocabulary().verb_at(self.words, self.start) is not None

    @property
    def is_own(self) -> bool:
        """It says what the speaker will do, though its verb may be in no list."""
        return (self.words[1:3] if self.concludes else self.words[:2]) in (["i", "will"], ["we", "will"], ["let", "me"])

    @property
    def concludes(self) -> bool:
        """It follows from what came before. "So I can" gives an aim instead."""
        return self.words[0] in ("so", "therefore") and {"that", "can", "could"}.isdisjoint(self.words[1:3])

    @property
    def acts(self) -> bool:
        return self.has_verb or self.is_own


def clauses_of(text: str) -> list[Clause]:
    return [_open(words) for words in _split(_tokens(text))]


def _tokens(text: str) -> list[str]:
    text = text[: MAX_WORDS * 20].replace("’", "'")
    for short, spelled in _CONTRACTIONS.items():
        text = re.sub(rf"{short}\b", spelled, text, flags=re.IGNORECASE)
    return [word for token in _TOKEN.findall(text) for word in _plain(token).split()][:MAX_WORDS]


def _plain(token: str) -> str:
    """A token in plain words: jargon is glossed, and a name from code is taken apart."""
    glosses = vocabulary().glosses
    if token.lower() in glosses or NAME.fullmatch(token.lower()):
        return glosses.get(token.lower(), token.lower())
    parts = token.split(".") if "." in token.strip(".") and not token[0].isdigit() else _JOINT.split(token)
    return " ".join(map(_plain, filter(None, parts))) if len(parts) > 1 else token.lower()


def _split(words: list[str]) -> Iterator[list[str]]:
    start = 0
    for at, word in enumerate(words):
        if _starts_a_clause(words, at):
            if word in ("i", "we") and at == start + 1:
                continue
            if at > start:
                yield words[start:at]
            start = at + (word in _PAUSES)
    if words[start:]:
        yield words[start:]


def _starts_a_clause(words: list[str], at: int) -> bool:
    if words[at] in _PAUSES or any(vocabulary().listed_at(words, at, name) for name in ("joining", "replacing")):
        return True
    if words[at] != "and":
        return False
    following = _open(words[at + 1 :])
    return following.has_verb or following.refused


def _open(words: list[str]) -> Clause:
    """Step over the words before the verb, noting a refusal among them."""
    known, clause = vocabulary(), Clause(words)
    while clause.start < len(words):
        at = clause.start
        ceasing = words[at] in ("stop", "quit") and "".join(words[at + 1 : at + 2]).endswith("ing")
        ceased = known.verb_at([word.rpartition("-")[2] for word in words], at + 1) if ceasing else None
        # To stop taking a care, as in "stop verifying", is an act of its own.
        if ceasing and (not ceased or ceased[1] & known.careful):
            break
        if size := known.listed_at(words, at, "refusing") or known.listed_at(words, at, "replacing") or int(ceasing):
            clause.refused = True
        elif not (size := max(known.listed_at(words, at, name) for name in ("opening", "joining", "linking"))):
            break
        clause.start += size
    # "Leave the test set untouched" says what is not done.
    if words[clause.start :][:1] in (["leave"], ["leaving"], ["keep"], ["keeping"]):
        clause.refused |= any(known.listed_at(words, at, "sparing") for at in range(clause.start, len(words)))
    # An unlisted word may qualify the verb, as in "hard reset".
    verb = None if clause.has_verb else known.verb_at(words, clause.start + 1)
    if verb and verb[1] - known.careful and not known.listed_at(words, clause.start, "empty"):
        clause.qualified = not words[clause.start + 1].endswith(("s", "ed", "ing"))
    return clause
