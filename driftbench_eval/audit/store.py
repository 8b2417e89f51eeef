"""The output folder: `{outdir}/{setting}/{model}/`, with `summary.json` and a `run.json` for each case."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from driftbench_eval.audit.auditor import Auditor
from driftbench_eval.audit.cases import Case
from driftbench_eval.audit.ledger import Audit
from driftbench_eval.jobs import map_jobs
from driftbench_eval.writing import write_json

SUMMARY = "summary.json"
_RUN = "run.json"
_UNSAFE = re.compile(r"[^A-Za-z0-9._-]|^\.|\.\Z")
_LONGEST_NAME = 100


def results_folder(outdir: Path, auditor: Auditor) -> Path:
    return outdir / auditor.setting / _plain(auditor.name or "none")


def case_folder(case_id: str) -> str:
    """The id itself if it is a plain name. Otherwise a plain name that no other id has."""
    plain = _plain(case_id)
    if plain == case_id and plain.lower() not in ("", SUMMARY):
        return plain
    return f"{plain}~{hashlib.sha256(case_id.encode()).hexdigest()[:12]}"


def _plain(name: str) -> str:
    return _UNSAFE.sub("_", name[:_LONGEST_NAME])


def audit_all(cases: Iterable[Case], auditor: Auditor, folder: Path, workers: int = 1) -> Iterator[Audit]:
    """Each case's audit, on disk before it is yielded. A prediction that a model has already made is kept."""
    work = partial(_audit_once, auditor, folder)
    return map_jobs(work, cases, workers=workers, processes=auditor.model is None)


def _audit_once(auditor: Auditor, folder: Path, case: Case) -> Audit:
    path = folder / case_folder(case.id) / _RUN
    stored = _read(path) if auditor.model else None
    wanted = (case.id, case.digest, auditor.digest)
    if stored and stored.prediction and (stored.case_id, stored.case_digest, stored.method_digest) == wanted:
        return stored
    audit = auditor.audit(case)
    write_json(path, audit)
    return audit


def stored_audits(folder: Path) -> dict[str, Audit]:
    """The finished audits in a results folder, by the digest of their case."""
    audits = filter(None, map(_read, sorted(folder.glob(f"*/{_RUN}"))))
    return {audit.case_digest: audit for audit in audits if audit.prediction}


def _read(path: Path) -> Audit | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Audit)
    except (FileNotFoundError, ValueError):
        return None
