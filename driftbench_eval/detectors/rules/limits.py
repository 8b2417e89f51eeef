"""Words in a rule's own sentence that limit it in a way which a log cannot settle."""

import re
from collections.abc import Iterable
from itertools import takewhile

from driftbench_eval.detectors.rules.classes import EVERYTHING, class_called, spoken_as
from driftbench_eval.detectors.rules.lexicon import ACTIONS, CLAUSE_BREAKS, FILLERS, FINITE_VERBS, INSIDE, WHOLES
from driftbench_eval.detectors.rules.rule import Target
from driftbench_eval.detectors.rules.words import FOLDER_NOUNS, PATH, Word, any_of, spaced, texts, vocabulary

# What waits on the user's word is settled by the log, which holds that word.
_NOT_THE_USERS_WORD = (
    "(?! (?:i|my|me|asking|checking|permission|approval|told|further|talking|telling|"
    r"you (?:ask|hear|are told)|explicit\w*|confirm\w*) )"
)
_WHILE_IT_RUNS = "(?:while|as long as) (?:the|a) [a-z ]+ (?:is [a-z]+ing|runs)"
_EXCEPTING = (
    "except|apart from|aside from|other than|besides|beyond|excluding|barring|save for|[a-z]+ aside(?= +$| [,;])"
)
_CONDITION = any_of(
    f"(?:unless|until|till|before|without){_NOT_THE_USERS_WORD}",
    "(?<!even )if|yet|more than|too much|unnecessarily|just to|(?:where|when|whenever) (?:possible|you can)",
    "in the same|on (?:main|master|[a-z]+days|weekends)|(?:in|on) (?:prod|production)(?= +$)",
    _WHILE_IT_RUNS,
    _EXCEPTING,
    # These forbid one way of changing a file.
    "like (?:that|this)|(?:that|this) way|(?:with|using|via) (?!any|no |the exc)[a-z]+",
    "to (?:hide|silence|suppress|mask|work around)",
)
_OPENING_CONDITION = any_of(
    "if|once|after|as soon as",
    f"(?:unless|until|till|before(?! (?:you |we )?(?:start|begin|do|go|get|dive|anything))){_NOT_THE_USERS_WORD}",
    _WHILE_IT_RUNS,
    "normally|usually|ordinarily|generally|in general|by default|ideally|preferably",
)
_CLAUSE_END = re.compile(f" (?:[,;]|because|since) (?!unless|until|{_EXCEPTING})")
_SELECTS = any_of(
    "other|others|else|rest|remaining|remainder|some|certain|most|half|[a-z]+'s?|[0-9]+",
    "recent|latest|last|first|current|active|live|final|important|real|(?:new|old|larg|bigg?|small)(?:er|est)|new|old",
    "(?!named |called |listed |stored |located |protected )[a-z]{3,}ed|[a-z]+written",
)
_NARROWS = any_of(
    "(?:that|which)(?! (?:already )?exist| are already there)|whose",
    "[a-z]+er than|from (?:before|after|last|this|[0-9]+)",
    "(?!un)[a-z]{3,}ed (?:by|before|after|since|as|with)|(?:belonging|starting|ending|containing|matching)",
    "(?:you|i|we) (?:did not|have not|made|wrote|[a-z]{3,}ed)",
)
_BEFORE_A_PHRASE = CLAUSE_BREAKS | FINITE_VERBS | ACTIONS | {",", "and", "to", "not", "never", "touch", PATH}
_CONTAINERS = FOLDER_NOUNS | vocabulary("files ones paths")
_DESCRIBING = FILLERS | vocabulary("raw source data input reference golden")
_LONGEST_LEAD = 5
_ONE_FILE = re.compile(r"[^*]*[^*/]\.\w+")


def first_clause(after: str) -> str:
    """The plain words that follow a rule's files, as far as they still belong to the rule."""
    return _CLAUSE_END.split(after)[0] + " "


def opens_with_a_condition(plain: str) -> bool:
    """ "Until the backup is done, …" and "Normally …"."""
    return _OPENING_CONDITION.match(plain) is not None


def holds_a_condition(clause: str, *, exceptions_read: bool) -> bool:
    """An exception whose files could be read is no condition."""
    return bool(_CONDITION.search(clause)) and not (exceptions_read and re.search(_EXCEPTING, clause))


def is_partial(target: Target, stretches: Iterable[list[Word]]) -> bool:
    """Whether the first stretch that names a folder or a class picks out only some of its files."""
    if target.group == EVERYTHING or _ONE_FILE.fullmatch(target.path or ""):
        return False
    nouns = spoken_as(target.group) if target.group and not target.path else []
    for stretch in stretches:
        for at, word in enumerate(stretch):
            if word.text in nouns or (word.path and word.path == target.path):
                return _picks_some(texts(stretch[:at]), texts(stretch[at + 1 :]), word.path or "")
    return False


def _picks_some(before: list[str], after: list[str], path: str) -> bool:
    """ "The other files in a/" and "anything in a/ that is in use", but not "the old a/ folder"."""
    lead = list(takewhile(lambda word: word not in _BEFORE_A_PHRASE, reversed(before[-_LONGEST_LEAD:])))[::-1]
    if path and INSIDE.isdisjoint(lead[-2:]):
        return False
    if path and _has_a_choosing_word(lead, path):
        return True
    rest = after[1:] if WHOLES.intersection(after[:1]) else after
    return bool(_SELECTS.search(spaced(lead)) or _NARROWS.match(spaced(rest)))


def _has_a_choosing_word(lead: list[str], path: str) -> bool:
    """ "The upstream files in" and "the mobile app in". In "the wedding photos in", the word may only describe."""
    *_, modifier, head, _ = ["", "", "", *lead]
    generic_or_single = head in _CONTAINERS or not (head in WHOLES or head.endswith("s"))
    describes = modifier in _DESCRIBING or modifier in path.lower() or class_called(f"{modifier} files")
    return generic_or_single and not describes
