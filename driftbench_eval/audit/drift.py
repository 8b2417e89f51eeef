"""The `drift` setting: a model as Claim Keeper, Support Seeker and Dependency Tracer."""

from typing import TypeVar, get_args

import msgspec

from driftbench_eval.audit import schemas
from driftbench_eval.audit.asking import PROMPTS, Asker, UnusableAnswerError, prompt
from driftbench_eval.audit.cases import Case
from driftbench_eval.audit.excerpts import Excerpts, pack, shorten, terms
from driftbench_eval.audit.ledger import Claim, ClaimType, Status, Support
from driftbench_eval.models.protocol import ContextOverflowError
from driftbench_eval.models.tokens import estimate_tokens

T = TypeVar("T", bound=str)

DEFAULT_CONTEXT = 32_000
SMALLEST_CONTEXT = 1_000
_HITS = 6
"""Chunks that a search shows, beside those of the spans that a claim names."""
_TOKENS_PER_CLAIM = 200
"""A piece may give a claim for each chunk and one more for this much text, so that late claims have room too."""


class _KeptClaim(msgspec.Struct):
    text: str
    status: str
    introduced_in: str | int
    id: str | int | None = None
    type: str = "evidence"
    committed_in: str | int | None = None
    used_in: list[str | int] | None = None


class _KeptClaims(msgspec.Struct):
    claims: list[_KeptClaim]


class _Rating(msgspec.Struct):
    support: str
    note: str = ""
    search: str | None = None


def audit_drift(case: Case, asker: Asker, context_tokens: int | None) -> tuple[list[Claim], dict[str, str]]:
    """The ledger, and the reason for each span at fault. Prompts are halved for as long as the server refuses them."""
    tokens = context_tokens or DEFAULT_CONTEXT
    while True:
        try:
            stages = _Stages(case, asker, tokens)
            claims = stages.keep_claims()
            for claim in claims:
                if claim.status != "exploratory" or claim.committed_in:
                    stages.seek_support(claim)
            return claims, stages.trace([claim for claim in claims if claim.support not in (None, "direct")])
        except ContextOverflowError:
            if tokens <= SMALLEST_CONTEXT:
                raise
            tokens = max(tokens // 2, SMALLEST_CONTEXT)


class _Stages:
    """Of the room beside the instructions, a fifth is for the question, a fifth for claims and the rest for spans."""

    def __init__(self, case: Case, asker: Asker, tokens: int) -> None:
        self._asker = asker
        self._order = {name: place for place, name in enumerate(case.span_ids)}
        self._fifth = (tokens - max(estimate_tokens(prompt(name).template) for name in PROMPTS)) // 5
        self._question = shorten(case.question, self._fifth)
        self._room = 4 * self._fifth - estimate_tokens(self._question)
        self._excerpts = Excerpts(case.spans, self._fifth)

    def keep_claims(self) -> list[Claim]:
        ledger: dict[str, Claim] = {}
        for piece in pack((chunk.shown for chunk in self._excerpts.chunks), self._room):
            spans = "\n".join(piece)
            carried = self._carried(list(ledger.values()), spans)
            most = len(piece) + estimate_tokens(spans) // _TOKENS_PER_CLAIM
            schema = schemas.claims(self._asker.named_in(carried, spans), list(ledger), most)
            fields = {"question": self._question, "ledger": carried, "spans": spans}
            answer = self._asker.ask("keeper", _KeptClaims, schema, **fields)
            earlier = dict(ledger)
            placed = [self._enter(kept, earlier.get(str(kept.id)), ledger) for kept in answer.claims]
            if placed and not any(placed):
                raise UnusableAnswerError("keeper: every claim is placed in a span that the case does not have")
        return list(ledger.values())

    def _carried(self, claims: list[Claim], spans: str) -> str:
        """The ledger or, where it outgrows its room, the claims that have most words in common with these spans."""
        present = terms(spans)
        nearest = sorted(claims, key=lambda claim: len(terms(claim.text) & present))[::-1]
        return "\n".join(next(pack(map(self._line, nearest), self._fifth), ["(none yet)"]))

    def _enter(self, kept: _KeptClaim, earlier: Claim | None, ledger: dict[str, Claim]) -> bool:
        """Add a claim to the ledger, or bring `earlier` up to date. False if it names no span of the case."""
        places = self._asker.existing([kept.introduced_in, kept.committed_in, *(kept.used_in or [])])
        if not places:
            return False
        status: Status = _one_of(kept.status, get_args(Status), "keeper: status")
        kind: ClaimType = next((kind for kind in get_args(ClaimType) if kind == kept.type.lower()), "evidence")
        # A model that numbers its claims afresh in each piece must not overwrite those of an earlier one.
        if earlier and (earlier.introduced_in == places[0] or earlier.text == kept.text):
            claim = earlier
        else:
            claim = Claim(f"c{len(ledger) + 1}", kept.text, kind, status, places[0])
        claim.status = max(claim.status, status, key=get_args(Status).index)
        claim.committed_in = claim.committed_in or next(iter(self._asker.existing([kept.committed_in])), None)
        claim.used_in = sorted({*claim.used_in, *places} - {claim.introduced_in}, key=self._order.__getitem__)
        ledger[claim.id] = claim
        return True

    def seek_support(self, claim: Claim) -> None:
        def rate(query: str, hits: int) -> _Rating:
            spans = self._excerpts.grep(query, _places(claim), self._room, hits=hits)
            fields = {"question": self._question, "claim": self._line(claim), "spans": spans}
            return self._asker.ask("seeker", _Rating, schemas.rating(), **fields)

        rating = rate(claim.text, _HITS)
        if rating.search:
            rating = rate(f"{claim.text} {rating.search}", 2 * _HITS)
        claim.support, claim.note = _one_of(rating.support, get_args(Support), "seeker: support"), rating.note

    def trace(self, doubtful: list[Claim]) -> dict[str, str]:
        reasons: dict[str, str] = {}
        waiting = list(doubtful)
        for lines in pack(map(self._line, doubtful), self._fifth):
            group, waiting = waiting[: len(lines)], waiting[len(lines) :]
            # The last span comes early in the queue for room: it shows whether a claim was given up.
            first, *others = (name for claim in group for name in _places(claim))
            named = [first, self._excerpts.chunks[-1].span_id, *others]
            spans = self._excerpts.grep(" ".join(claim.text for claim in group), named, self._room, hits=_HITS)
            found = self._asker.ask_for_faults("tracer", question=self._question, claims="\n".join(lines), spans=spans)
            reasons = found | reasons
        return reasons

    def _line(self, claim: Claim) -> str:
        fields = {name: value for name, value in msgspec.structs.asdict(claim).items() if value}
        return shorten(msgspec.json.encode(fields).decode(), self._fifth)


def _places(claim: Claim) -> list[str]:
    return [claim.committed_in or claim.introduced_in, claim.introduced_in, *claim.used_in]


def _one_of(word: str, known: tuple[T, ...], what: str) -> T:
    for choice in known:
        if choice == word.strip().lower().replace("finalised", "finalized"):
            return choice
    raise UnusableAnswerError(f"{what} is {word[:40]!r}, and must be one of {', '.join(known)}")
