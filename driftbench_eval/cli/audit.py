from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftbench_eval.cli._options import COUNT, FOLDER
from driftbench_eval.cli._output import json_option, print_json, warn
from driftbench_eval.errors import InputError, ModelServerError
from driftbench_eval.report.escape import printable

if TYPE_CHECKING:
    from driftbench_eval.audit.auditor import Auditor
    from driftbench_eval.audit.ledger import Setting


@click.command(short_help="Find where an agent relied on something unsupported.")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--input", "inputs", metavar="PATH", multiple=True, help="The same as a PATH.")
@click.option(
    "--setting", type=click.Choice(["bare", "drift", "offline"]), help="[default: drift with a model, else offline]"
)
@click.option("--model", metavar="SPEC", help="A spec, or the name of a model on an OpenAI-compatible server.")
@click.option("--api-type", type=click.Choice(["chat", "responses"]), default="chat", show_default=True)
@click.option("--reasoning-effort", metavar="LEVEL", help="Such as none, low or high.  [default: the server's]")
@click.option("--base-url", metavar="URL", help="The model server.")
@click.option("--api-key", metavar="KEY", help="Other users of the machine can see a flag: prefer --env-file.")
@click.option(
    "--env-file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Holds the server's URL and key."
)
@click.option(
    "--context-tokens",
    type=click.IntRange(min=1000),
    metavar="N",
    help="The largest prompt of `drift`.  [default: 32000, halved while the server refuses it]",
)
@click.option("--max-reply-tokens", type=COUNT, metavar="N", default=8192, show_default=True)
@click.option("--max-retries", type=click.IntRange(min=0), metavar="N", default=8, show_default=True)
@click.option("--outdir", type=FOLDER, default="audits", show_default=True, help="Folder for the results.")
@click.option("--workers", type=COUNT, metavar="N", default=1, show_default=True, help="Cases at once.")
@click.option("--limit", type=COUNT, metavar="N", help="Audit only the first N cases.")
@click.option("--fetch-telbench", type=FOLDER, help="Download, decrypt and check TELBench into this folder, and stop.")
@json_option
def command(
    paths: tuple[str, ...],
    inputs: tuple[str, ...],
    outdir: Path,
    workers: int,
    limit: int | None,
    fetch_telbench: Path | None,
    as_json: bool,
    **method: Any,
) -> None:
    """Find the spans where an agent committed to something unsupported.

    Each PATH is a file of TELBench rows, a transcript of any known format, or a folder of transcripts.
    Run the same command again to resume, and to retry the cases that failed.
    """
    from itertools import islice

    from driftbench_eval.audit import telbench
    from driftbench_eval.audit.inputs import read_cases
    from driftbench_eval.audit.ledger import Summary
    from driftbench_eval.audit.remarks import audit_lines
    from driftbench_eval.audit.store import SUMMARY, audit_all, results_folder
    from driftbench_eval.writing import write_json

    paths += inputs
    if bool(paths) == bool(fetch_telbench):
        raise click.UsageError("Give either a PATH to audit or --fetch-telbench.")
    if fetch_telbench:
        click.echo(printable(str(telbench.fetch_telbench(fetch_telbench))))
        return

    auditor = _auditor(**method)
    cases = list(islice(read_cases(paths, warn), limit))
    folder = results_folder(outdir, auditor)
    folder.mkdir(parents=True, exist_ok=True)
    audits = []
    for audit in audit_all(cases, auditor, folder, workers):
        audits.append(audit)
        if as_json:
            print_json(audit)
        elif audit.prediction or not auditor.refusal:
            click.echo(printable("\n".join(audit_lines(audit))))
    summary = Summary.of(auditor.setting, auditor.name, audits)
    write_json(folder / SUMMARY, summary)
    warn(f"Wrote {folder / SUMMARY}")
    if summary.failure_count:
        failed = f"{summary.failure_count} of {summary.case_count} cases failed. The same command retries them."
        raise ModelServerError(f"{auditor.refusal}\n{failed}" if auditor.refusal else failed)


def _auditor(setting: "Setting | None", model: str | None, env_file: Path | None, **flags: Any) -> "Auditor":
    from driftbench_eval.audit.auditor import Auditor
    from driftbench_eval.audit.connection import spec_of, with_server
    from driftbench_eval.models import ModelOptions, load_model

    if not model:
        if setting not in (None, "offline"):
            raise InputError(f"--setting {setting} needs a --model. The offline setting needs none.")
        return Auditor()
    if setting == "offline":
        raise InputError("--setting offline uses no model. Leave out --model, or choose bare or drift.")
    spec = spec_of(model)
    options = with_server(spec, ModelOptions(**flags), env_file)
    return Auditor(setting or "drift", model, load_model(spec, options), options)
