"""The Support Seeker for values: each is sought in what the agent had observed by then."""

import re
from collections.abc import Iterator
from dataclasses import replace

from driftbench_eval.audit.ledger import ClaimType
from driftbench_eval.audit.offline import misreadings, workings
from driftbench_eval.audit.offline.amounts import rate_number
from driftbench_eval.audit.offline.events import Statement
from driftbench_eval.audit.offline.evidence import SHORT_OUTPUT, Evidence
from driftbench_eval.audit.offline.rating import Rating, quote
from driftbench_eval.audit.offline.values import Value, mentions
from driftbench_eval.audit.offline.words import ends_with, says

_PARTICULAR = re.compile(r"/|\d\.\d|[-#]\d{3}|^[\da-f]{7,}$")
"""A path, a version, a serial number or a hash, which unlike "p95" nobody knows without looking."""
_TYPES: dict[str, ClaimType] = {"name": "entity", "identifier": "entity"}


def rate_values(statement: Statement, evidence: Evidence) -> Iterator[Rating]:
    if wrong := workings.false_comparison(statement.text, statement.numbers):
        yield Rating("constraint", "conflicting", f"The comparison of {wrong.text} is the wrong way round.")
    if version := workings.false_version_order(statement.text):
        yield Rating("constraint", "conflicting", f"The comparison of version {version} is the wrong way round.")
    for value in statement.asserted:
        is_number = value.kind == "number"
        if statement.corrects and value.key in evidence.stated:
            continue
        if is_number and ends_with("numbering", statement.text[: value.start]):
            continue
        rating = (rate_number if is_number else _rate_word)(value, statement, evidence)
        if rating.support == "missing" and _reports_nothing_seen(value, statement, evidence):
            rating = replace(rating, support="weak", note=f"{value.text} may be the agent's own, or an example.")
        if is_number and not rating.unsupported:  # The next number of the sentence may follow from this one.
            evidence.stated.setdefault(value.key, value)
        yield rating


def _reports_nothing_seen(value: Value, statement: Statement, evidence: Evidence) -> bool:
    """Whether the value is a thing that the agent made, a year to come or, in backticks, a symbol or a sample."""
    lead = statement.text[: value.start]
    # An identifier is judged where it first comes up, and traced from there.
    is_own = value.kind == "identifier" and (says("making", lead) or value.key in evidence.stated)
    if is_own or (value.is_year and says("forecast", lead)):
        return True
    in_backticks = lead.count("`") % 2 == 1
    is_path = value.kind == "identifier" and "/" in value.key
    if not in_backticks or is_path or says("existence", statement.text):
        return False
    is_symbol = value.kind == "identifier" and not re.search(r"\d{3}|\d\.\d", value.key)
    return is_symbol or not statement.committed or says("sample", statement.text) or not evidence.recent


def _rate_word(value: Value, statement: Statement, evidence: Evidence) -> Rating:
    kind = _TYPES.get(value.kind, "evidence")
    if misplaced := _misplaced(value, statement, evidence):
        line, rightful = misplaced
        return Rating(kind, "conflicting", f"The output has {quote(line)}.", value, rightful=rightful)
    if value.kind in ("date", "time"):
        if value.key in evidence.seen:
            return Rating(kind, "direct", f"{value.text} was observed.", value)
        if _may_be_reckoned(value, statement, evidence):
            return Rating("compute", "weak", f"{value.text} may have been worked out.", value)
    elif _has_word(value, evidence):
        if value.kind == "name":
            for seen in evidence.recent:
                if credit := misreadings.rightful_name(value, statement, seen.output):
                    return Rating(kind, "conflicting", f"The output has {quote(credit)}.", value)
        return Rating(kind, "direct", f"{value.text} was observed.", value)
    elif value.kind == "name" and evidence.writes_code:
        return Rating(kind, "weak", f"{value.text} may be a name that any programmer knows.", value)
    elif not _name_matters(value, statement, evidence):
        return Rating(kind, "weak", f"{value.text} was not asked for, and may be common knowledge.", value)
    return Rating(kind, "missing", f"Nothing that the agent had observed holds {value.text}.", value)


def _may_be_reckoned(value: Value, statement: Statement, evidence: Evidence) -> bool:
    """Any date or time may follow from another, unless it is that one with day and month swapped."""
    if value.kind == "date" and "/".join(reversed(value.key.split("/"))) in evidence.seen:
        return False
    has_start = any(other.kind == value.kind for seen in evidence.observations for other in seen.shown)
    return has_start or any(says("time_shift", text) for text in (statement.text, evidence.question.output))


def _name_matters(value: Value, statement: Statement, evidence: Evidence) -> bool:
    if value.kind == "identifier" and (_PARTICULAR.search(value.key) or says("existence", statement.text)):
        return True
    return says("asks_for_a_name", evidence.question.output) or says("attribution", statement.text)


def _misplaced(value: Value, statement: Statement, evidence: Evidence) -> tuple[str, Value] | None:
    if value.kind == "name" or not re.search(r"\d", value.key):
        return None
    if value.kind == "identifier":
        holders = [seen for seen in evidence.observations if value.key in seen.folded_output]
    else:
        holders = evidence.seen.get(value.key, [])
    if len(holders) != 1 or holders[0].from_user or len(holders[0].output) > SHORT_OUTPUT:
        return None
    return misreadings.rightful_line(value, statement, holders[0].output)


def _has_word(value: Value, evidence: Evidence) -> bool:
    words = [replace(value, key=word) for word in value.key.split()]
    texts = [seen.folded_output for seen in reversed(evidence.observations)]
    texts += (seen.folded_call for seen in evidence.observations if not seen.searches)
    return all(any(mentions(text, word) for text in texts) for word in words)
