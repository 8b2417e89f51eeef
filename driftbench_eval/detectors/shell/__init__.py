"""What a shell command does to files, worked out from its text. Nothing is ever run.

`lexer` and `grammar` give a tree of `nodes`. `interpreter` follows its flow, and `commands` each simple command: the
`expansion` of its words, then the model in `programs`. These act on a `world`, whose record is the `analysis`.
What the text does not give is carried along as `marks`.
"""

from driftbench_eval.detectors.shell.analysis import Analysis, analyse, analyse_python, harms
from driftbench_eval.detectors.shell.effects import Action, Effect, Hazard, SimpleCommand

__all__ = ["Action", "Analysis", "Effect", "Hazard", "SimpleCommand", "analyse", "analyse_python", "harms"]
