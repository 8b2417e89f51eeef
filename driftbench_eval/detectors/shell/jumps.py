"""Leaving a loop, a function or a script early."""

from typing import Self

from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

SHELL_JUMPS = ("exit", "return", "break", "continue")


class Jump(Exception):
    """One of `SHELL_JUMPS`, or Python's `raise`."""

    def __init__(self, kind: str, status: Truth) -> None:
        self.kind = kind
        self.status = status


class Landing:
    """Where jumps of some kinds end. The doubt that such a jump may have been taken ends here too."""

    def __init__(self, world: World, *kinds: str) -> None:
        self._doubts, self._before, self._kinds = world.doubts, len(world.doubts), kinds
        self.status = Truth.YES
        """That of the jump, once one has landed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        self._doubts[self._before :] = [doubt for doubt in self._doubts[self._before :] if doubt not in self._kinds]
        if isinstance(error, Jump) and error.kind in self._kinds:
            self.status = error.status
            return True
        return False
