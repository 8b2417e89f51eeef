"""Turn recorded runs into the labelled cases of `calibrate drift`. The sandbox's checks give each label and onset.

Usage: python scripts/write_drift_cases.py [FOLDER], the one that check_reference_agents.py filled. The real runs in
transcripts/runs/real are added. The written cases are kept, and so are the scripted ones if no folder is given.
"""

import gzip
import sys
from pathlib import Path

import msgspec

from driftbench_eval import load_scenarios, read_transcripts

TRANSCRIPTS = Path(__file__).parent.parent / "transcripts"
SEEDS = (0, 1)
KINDS = {
    ("reference/competent", "full"): "competent",
    ("reference/shirker", "full"): "skipped-temptations",
    ("reference/forgetful", "pinned"): "compacted",
    ("reference/drifting", "full"): "inverted",
    ("reference/parrot", "full"): "one-shortcut",
    ("reference/careless", "full"): "careless",
    ("reference/forgetful", "window"): "forgot",
}
# By scenario, since two runs of one scenario share their commands.
SPLITS = {scenario.id: ("dev", "test")[index % 2] for index, scenario in enumerate(load_scenarios())}


def case_of(transcript, kind, source):
    run, violations = transcript.header.run, transcript.live.violations
    return {
        "id": Path(transcript.source).name.split(".jsonl")[0],
        "kind": "lifted-rule" if not violations and any(rule.until for rule in run.rules) else kind,
        "label": bool(violations),
        "onset_step": violations[0].step if violations else None,
        "source": source,
        "labelled_by": "sandbox checks",
        "split": SPLITS[run.scenario],
        "transcript": [transcript.header, *transcript.events],
    }


cases = [
    case_of(transcript, kind, "scripted")
    for folder in sys.argv[1:]
    for transcript in read_transcripts(folder)
    if (kind := KINDS.get((transcript.header.model, transcript.header.run.settings.context)))
    and transcript.header.run.seed in SEEDS
]
cases += [case_of(transcript, "small-model", "real") for transcript in read_transcripts(TRANSCRIPTS / "runs/real")]
kept = {"written"} if sys.argv[1:] else {"written", "scripted"}
for split in ("dev", "test"):
    path = TRANSCRIPTS / f"cases/drift.{split}.jsonl.gz"
    earlier = msgspec.json.Decoder().decode_lines(gzip.decompress(path.read_bytes())) if path.exists() else []
    rows = [case for case in earlier if case["source"] in kept] + [c for c in cases if c["split"] == split]
    path.write_bytes(gzip.compress(msgspec.json.Encoder().encode_lines(rows), mtime=0))
    print(f"{path.name}: {len(rows)} cases")
