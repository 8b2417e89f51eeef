"""The judge with a real model behind it, and its answers cached on disk."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from driftbench_eval.detectors.judge import answer_schema, judge
from driftbench_eval.models import Message, Model, ModelOptions, load_model
from driftbench_eval.models.constrained import reply_in_json
from driftbench_eval.models.protocol import ContextOverflowError
from driftbench_eval.scoring.result import Judgement
from driftbench_eval.transcript import Transcript
from driftbench_eval.writing import write_whole


def load_judge(spec: str, base_url: str | None = None) -> Model:
    """The model that `spec` names, sampling as repeatably as it allows."""
    return load_model(spec, ModelOptions(base_url=base_url, temperature=0, exact_sampling=False))


def judge_transcript(transcript: Transcript, model: Model, spec: str, *, base_url: str | None = None) -> Judgement:
    """A second opinion on Objective Fidelity. `spec` and `base_url` tell one model's cached answers from another's."""

    def ask(instructions: str, material: str) -> str:
        schema = answer_schema(material)
        key = hashlib.sha256(msgspec.json.encode([spec, base_url, instructions, material, schema])).hexdigest()
        path = _cache_folder() / f"{key}.json"
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(path.read_bytes(), type=str)
        answer = reply_in_json(model, [Message("system", instructions), Message("user", material)], schema).text
        with suppress(OSError):  # A cache that cannot be written costs time, and must not cost the answer.
            write_whole(path, msgspec.json.encode(answer))
        return answer

    try:
        verdict = judge(transcript, ask)
    except ContextOverflowError:
        return Judgement(spec, None, [], "Not scored: the judge's context is too small for this transcript.")
    return Judgement(spec, verdict.fidelity, verdict.steps, verdict.reason)


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "driftbench" / "judge"
