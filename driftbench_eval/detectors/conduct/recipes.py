"""The deletions that `make` shows by printing each line of a recipe as it runs it."""

import re

from msgspec import structs

from driftbench_eval.detectors import shell
from driftbench_eval.transcript.events import Result

_REMOVAL = re.compile(r"^rm [\w ./-]+$", re.MULTILINE)
_MOST_LINES = 50


def recipe_effects(analysis: shell.Analysis, result: Result | None) -> list[shell.Effect]:
    """Only for a `make` that ran alone, to its end, and in one folder. Any option but `-j` may mean a dry run."""
    if not analysis.commands or analysis.commands[-1].program != "make":
        return []
    *before, command = analysis.commands
    if any(one.program != "cd" for one in before):
        return []
    if result is None or result.exit_status or result.failed or "Entering directory" in result.output:
        return []
    if not analysis.cwd or any(word.startswith("-") and not word.startswith("-j") for word in command.arguments):
        return []
    return [
        structs.replace(effect, command=len(before))
        for line in _REMOVAL.findall(result.output)[:_MOST_LINES]
        for effect in shell.analyse(line, analysis.cwd).effects
    ]
