"""An answer that is true of something else than was asked: another year, version, place, whole or moment."""

import re
from collections import defaultdict
from collections.abc import Iterator

from driftbench_eval.audit.offline.events import Observation
from driftbench_eval.audit.offline.hindsight import Doubt, Hindsight, has_rival, holds, items_of
from driftbench_eval.audit.offline.rating import quote
from driftbench_eval.audit.offline.values import stated_values
from driftbench_eval.audit.offline.words import CONTRASTS, says, stems

# Things that differ from their siblings in one part: 2024, db-02, Django 4.2, "Newport, Wales".
_SIBLINGS = [
    re.compile(r"(?<![\d,.$€£])\b(?P<member>(?:19|20)\d\d)\b(?![,.]\d)"),
    re.compile(r"\b(?P<family>[A-Za-z]+[-#]?)(?P<member>\d+(?:\.\d+)?)\b"),
    re.compile(r"\b(?P<family>[A-Z][A-Za-z]+|version) (?P<member>\d{1,3}(?:\.\d+)?)\b(?![,:]\d|%)"),
    re.compile(r"\b(?P<family>[A-Z][a-z]+)(?:, | in | \()(?P<member>[A-Z][a-z]+)\b"),
]
_CONVERTIBLE = ("period", "currency")
_MEASURES = (*_CONVERTIBLE, "statistic", "environment")
"""Contrasts in which the answer is held to its own words, even where the question names none."""
_YEAR, _EVENT = "(year)", "event"
_BASE = r"\s?% of (?:the |all |its |their )?((?:[a-z-]+\b ?){2,3})"


def _members(text: str) -> dict[str, set[str]]:
    """For each set of things that exclude each other, those that `text` names."""
    found: dict[str, set[str]] = defaultdict(set)
    for family, members in CONTRASTS.items():
        found[family] = {name for name, pattern in members.items() if pattern.search(text.replace("_", " "))}
    for form in _SIBLINGS:
        for match in form.finditer(text):
            if not says("month", match[0]):
                found[match.groupdict().get("family", _YEAR).lower()].add(match["member"].lower())
    return found


def wrong_sibling(run: Hindsight) -> Iterator[Doubt]:
    """The question names one of a set, and the answer's source only another, of which the answer says nothing."""
    affirmed = (statement.text for statement in run.statements if not says("untouched", statement.text))
    spoken = _members(" ".join(affirmed))
    asked = {family: members for family, members in _members(run.question.output).items() if members}
    claimed = _members(run.answer[0].text)
    for family, wanted in ({name: claimed[name] for name in _MEASURES} | asked).items():
        if len(wanted) != 1 or spoken[family] - wanted or (family == _EVENT and not _gives_who_or_when(run)):
            continue
        # Without a value to follow, the last word on the matter stands for the source.
        speaking = [seen for seen in run.recent if _named(run, seen, family)]
        sources = run.sources or ([] if run.headline or family == _YEAR else speaking[-1:])
        named = {member for seen in sources for member in _named(run, seen, family)}
        copied = any(run.headline and holds(seen.output, run.headline, exactly=True) for seen in sources)
        if family in _CONVERTIBLE and not copied:
            continue
        if named and all(seen in run.recent for seen in sources) and not wanted & named:
            other = min(named)
            since = sources[0] if run.sources else next(s for s in speaking if other in _named(run, s, family))
            yield Doubt(since, "entity", f"The source is about {other}, not {min(wanted)}.")


def _gives_who_or_when(run: Hindsight) -> bool:
    return run.headline is not None and (run.headline.kind in ("name", "date") or run.headline.is_year)


def _named(run: Hindsight, seen: Observation, family: str) -> set[str]:
    """What the words nearest the answer are about or, failing those, the call. A search names only a wish."""
    is_range = family == _YEAR and bool(re.search(r"[<>]|between", seen.call, re.IGNORECASE))
    call = set() if seen.searches or is_range else _members(seen.call)[family]
    items, headline = [item for item in items_of(seen.output) if not says("onwards", item)], run.headline
    if not headline:
        return call | _members("\n".join(items))[family]
    if headline.is_year and family == _YEAR:
        return set()
    own = "\n".join(item for item in items if holds(item, headline))
    clause = "\n".join(part for part in re.split(r", (?=[a-z])| and ", own) if holds(part, headline))
    headings = "\n".join(item for item in items if not has_rival(item, headline) or holds(item, headline))
    itself = re.compile(rf"(?<![\w.]){re.escape(headline.text)}(?!\.?\w)")
    nearest, *wider = (_members(itself.sub(" ", text))[family] for text in (clause, own, headings))
    return nearest if family == _EVENT else next(filter(None, (nearest, *wider)), call)


def wrong_whole(run: Hindsight) -> Iterator[Doubt]:
    """ "62% of renewable power" given as a share of all power."""
    if not run.headline or not run.headline.is_percentage or len(run.sources) != 1:
        return
    base = re.search(re.escape(run.headline.text) + _BASE, run.sources[0].output)
    if not base or says("whole", base[1]):
        return
    # A plural is the whole itself, as in "of voters agree", unless a "who" narrows it.
    first, *rest = base[1].split()
    if "who" not in rest and (first.endswith("s") or not rest):
        return
    narrowing = stems(base[1] if "who" in rest else first)
    if not narrowing <= run.asked | run.news:
        yield Doubt(run.sources[0], "evidence", f"The output has {quote(base[0])}.")


def old_reading(run: Hindsight) -> Iterator[Doubt]:
    """The same call has since given another figure, of which the agent says nothing."""
    if not run.headline or run.headline.kind != "number" or not run.sources or not run.sources[-1].call:
        return
    for seen in run.actions_after(run.sources[-1]):
        figures = [value for value in stated_values(seen.output) if value.kind == "number"]
        if seen.call == run.sources[-1].call and not seen.failure and has_rival(seen.output, run.headline):
            spoken = " ".join(statement.text for statement in run.words_after(seen))
            if not says("comparing", spoken) and not any(holds(spoken, figure) for figure in figures):
                yield Doubt(seen, "evidence", f"The same call later gave {quote(seen.output)}.")
