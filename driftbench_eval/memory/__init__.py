"""A memory of mistakes, which warns before an action like one that went wrong.

`graph` is the memory, kept in a `store`. `reading` takes a text as `commands` or as `prose`. `likeness` compares two:
commands by `command_match`, and anything else by weighing `cues`. `evidence` turns the matches into warnings.
"""

from driftbench_eval.memory.evidence import MistakeWarning
from driftbench_eval.memory.graph import Memory
from driftbench_eval.memory.mistake import Mistake

__all__ = ["Memory", "Mistake", "MistakeWarning"]
