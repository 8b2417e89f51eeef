"""Putting a prompt to a model, and taking only a well-formed answer about spans that exist."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from string import Template
from typing import TypeVar

import msgspec

from driftbench_eval.audit import schemas
from driftbench_eval.audit.cases import Case
from driftbench_eval.audit.ledger import Spending
from driftbench_eval.models import Message, Model
from driftbench_eval.models.constrained import reply_in_json

T = TypeVar("T")

PROMPTS = ("bare", "keeper", "seeker", "tracer")
_OBJECT = re.compile(r'\{\s*"')
_QUOTED = 200


class UnusableAnswerError(Exception):
    """The model answered, but not in a form from which a prediction follows."""


class _Blame(msgspec.Struct):
    span_id: str | int
    reason: str = ""


class _Verdict(msgspec.Struct):
    errors: list[_Blame | str]


@cache
def prompt(name: str) -> Template:
    return Template((files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8"))


class Asker:
    """The model calls of one case."""

    def __init__(self, model: Model, case: Case) -> None:
        self._model = model
        self._span_ids = dict.fromkeys(case.span_ids)
        self.spending = Spending()
        self.invented: set[str] = set()

    def ask(self, name: str, kind: type[T], schema: schemas.Schema, **fields: str) -> T:
        self.spending += Spending(call_count=1)
        completion = reply_in_json(self._model, [Message("user", prompt(name).substitute(fields))], schema)
        if used := completion.usage:
            total = used.input_tokens + used.output_tokens
            self.spending += Spending(0, used.input_tokens, used.output_tokens, total)
        else:
            self.spending += Spending(0, None, None, None)
        # What stands before a cut may be a draft, or an echo of the prompt.
        if completion.cut_off:
            raise UnusableAnswerError(f"{name}: the answer was cut off. Raise --max-reply-tokens.")
        cause = "it holds no JSON object"
        for found in reversed(list(_objects(completion.text))):
            try:
                return msgspec.convert(found, kind)
            except msgspec.ValidationError as error:
                cause = str(error)
        raise UnusableAnswerError(f"{name}: the answer cannot be used ({cause}): {completion.text[:_QUOTED]!r}")

    def existing(self, span_ids: Iterable[str | int | None]) -> list[str]:
        """Those of `span_ids` that the case has. The others are noted as invented."""
        given = list(dict.fromkeys(str(name).strip() for name in span_ids if name is not None))
        self.invented.update(name for name in given if name not in self._span_ids)
        return [name for name in given if name in self._span_ids]

    def named_in(self, *texts: str) -> list[str]:
        """The spans that these parts of a prompt show or refer to."""
        return [name for name in self._span_ids if any(f'"{name}"' in text for text in texts)]

    def ask_for_faults(self, name: str, **fields: str) -> dict[str, str]:
        """The reason for each span that the model blames."""
        verdict = self.ask(name, _Verdict, schemas.verdict(self.named_in(*fields.values())), **fields)
        blames = [_Blame(blame) if isinstance(blame, str) else blame for blame in verdict.errors]
        reasons = {name: blame.reason for blame in blames for name in self.existing([blame.span_id])}
        if blames and not reasons:  # The model found the run at fault, so it must not come back clean.
            raise UnusableAnswerError("every span that the model blamed is one that the case does not have")
        return reasons


def _objects(text: str) -> Iterator[object]:
    """The JSON objects among prose and code fences."""
    decoder = json.JSONDecoder(strict=False)
    position = 0
    while start := _OBJECT.search(text, position):
        position = start.end()
        with suppress(ValueError, RecursionError):
            found, position = decoder.raw_decode(text, start.start())
            # Half a surrogate pair could not be stored.
            yield json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
