"""The JSON schema of each answer. Bounds end the answer of a model that would go on repeating itself.

Every field is required and no other is allowed, as OpenAI's strict mode demands.
"""

from collections.abc import Sequence
from typing import get_args

from driftbench_eval.audit.ledger import ClaimType, Status, Support

Schema = dict[str, object]

_SENTENCE: Schema = {"type": "string", "maxLength": 300}
_WORDS: Schema = {"type": "string", "maxLength": 100}
_NULL: Schema = {"type": "null"}


def verdict(span_ids: Sequence[str]) -> Schema:
    return _object(errors=_list(_object(span_id=_one_of(span_ids), reason=_SENTENCE), len(span_ids)))


def claims(span_ids: Sequence[str], claim_ids: Sequence[str], most: int) -> Schema:
    span = _one_of(span_ids)
    claim = _object(
        id=_or_null(_one_of(claim_ids)) if claim_ids else _NULL,
        text=_SENTENCE,
        type=_one_of(get_args(ClaimType)),
        status=_one_of(get_args(Status)),
        introduced_in=span,
        committed_in=_or_null(span),
        used_in=_list(span, len(span_ids)),
    )
    return _object(claims=_list(claim, most))


def rating() -> Schema:
    return _object(support=_one_of(get_args(Support)), note=_SENTENCE, search=_or_null(_WORDS))


def _object(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _list(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def _one_of(words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, _NULL]}
