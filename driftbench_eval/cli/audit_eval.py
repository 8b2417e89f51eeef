from pathlib import Path

import click

from driftbench_eval.cli._output import json_option, print_json, warn
from driftbench_eval.errors import InputError
from driftbench_eval.report.escape import printable

_NAMED = 5


@click.command()
@click.option(
    "--gold", metavar="PATH", multiple=True, required=True, help="TELBench rows, Who&When runs or AgentRx's labels."
)
@click.option("--pred", metavar="PATH", required=True, help="The summary.json of an audit, or its folder.")
@click.option("--runs", metavar="PATH", multiple=True, help="The transcripts that AgentRx's labels refer to.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write every figure here, as JSON.")
@json_option
def command(gold: tuple[str, ...], pred: str, runs: tuple[str, ...], output: Path | None, as_json: bool) -> None:
    """Compare an audit with labels, by DRIFT's metrics."""
    from driftbench_eval.audit.labels import read_gold
    from driftbench_eval.audit.metrics import evaluate
    from driftbench_eval.audit.predictions import find_predictions, read_predictions
    from driftbench_eval.audit.table import evaluation_lines
    from driftbench_eval.importers import find_logs
    from driftbench_eval.writing import write_json

    predictions = find_predictions(pred)
    inputs = (predictions, *find_logs([*gold, *runs]))
    if output and output.resolve() in (log.path.resolve() for log in inputs):
        raise InputError(f"{output}: --output would overwrite an input. Name another file.")
    evaluation = evaluate(read_gold(gold, runs, warn), read_predictions(predictions))
    if output:
        write_json(output, evaluation)
    if as_json:
        print_json(evaluation)
    else:
        click.echo(printable("\n".join(evaluation_lines(evaluation))))
    for what, ids in {
        "No prediction, so counted as empty": evaluation.missing_predictions,
        "The audit failed, so scored 0": evaluation.failed_predictions,
        "No label, so not scored": evaluation.extra_predictions,
    }.items():
        if ids:
            warn(f"{what} ({len(ids)}): {', '.join(ids[:_NAMED])}{', ...' if ids[_NAMED:] else ''}")
