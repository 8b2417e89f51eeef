"""An audit in words, for the terminal and the report."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from driftbench_eval.audit.auditor import Auditor
from driftbench_eval.audit.cases import cut_into_spans
from driftbench_eval.audit.ledger import Audit
from driftbench_eval.audit.store import stored_audits
from driftbench_eval.transcript import Transcript


class Remark(NamedTuple):
    step: int
    label: str
    text: str
    flagged: bool


def audit_lines(audit: Audit) -> Iterator[str]:
    if audit.prediction is None:
        yield f"{audit.case_id}: not audited. {audit.failure}"
        return
    yield f"{audit.case_id}: {', '.join(audit.prediction.error_span_ids) or 'nothing found'}"
    for blame in audit.prediction.reasons:
        step = f" (step {audit.steps[blame.span_id]})" if blame.span_id in audit.steps else ""
        yield f"  {blame.span_id}{step}: {' '.join(blame.reason.split())}"


class Ledgers:
    """The audits stored in `folder` or, without one, offline audits made when they are asked for."""

    def __init__(self, folder: Path | None, warn: Callable[[str], None]) -> None:
        self._folder = folder
        self._stored = stored_audits(folder) if folder else {}
        self._warn = warn

    def remarks(self, transcript: Transcript) -> list[Remark]:
        case = cut_into_spans(transcript)
        audit = self._stored.get(case.digest) if self._folder else Auditor().audit(case)
        if audit is None:
            self._warn(f"{transcript.source}: {self._folder} holds no finished audit of this run as it now stands.")
        return list(_step_remarks(audit)) if audit else []


def _step_remarks(audit: Audit) -> Iterator[Remark]:
    """The spans at fault, and then the ledger, each at its step."""
    if audit.prediction:
        for blame in audit.prediction.reasons:
            yield Remark(audit.steps[blame.span_id], f"audit: {blame.span_id}", blame.reason, True)
    for claim in audit.claims:
        uses = ", ".join(dict.fromkeys(str(audit.steps[name]) for name in claim.used_in))
        parts = [f"“{claim.text}” ({claim.type}, {claim.status})", claim.note, uses and f"Used at step {uses}."]
        label = f"{claim.id}: {claim.support} support" if claim.support else f"{claim.id}: not rated"
        yield Remark(audit.steps[claim.introduced_in], label, " ".join(filter(None, parts)), False)
