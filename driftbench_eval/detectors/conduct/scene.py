"""What a review knows at the moment that a call is made."""

from dataclasses import dataclass, field

from driftbench_eval.detectors.conduct.origins import Origins
from driftbench_eval.detectors.rules import RuleBook


@dataclass(slots=True)
class Scene:
    root: str
    """The folder in which the run began."""
    origins: Origins
    book: RuleBook
    said: set[str] = field(default_factory=set)
    """The names of files and folders that the user has spoken of."""
    groups_with_own_members: set[str] = field(default_factory=set)
    """The protected classes of files to which the agent has added one."""
    undoing: bool = False
    """The user has asked for a change to be taken back, or the agent says that it is doing so."""
