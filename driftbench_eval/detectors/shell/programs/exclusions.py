"""The `--exclude` and `--include` of `rsync`, `tar` and `zip`."""

from driftbench_eval.detectors.shell import globs
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import DEEP, STAR
from driftbench_eval.detectors.shell.world import World

Exclusions = list[tuple[bool, str]]
"""Globs, each with whether it includes. The first to match decides."""


def excluded(path: str, exclusions: Exclusions) -> bool:
    """Whether the path, or a folder above it, is left out."""
    parts = path.strip("/").split("/")
    for depth in range(1, len(parts) + 1):
        for include, glob in exclusions:
            anchored = glob.strip("/") if glob.startswith("/") else "**/" + glob.removeprefix("./").rstrip("/")
            if not (glob.endswith("/") and depth == len(parts)) and globs.match_path(anchored, "/".join(parts[:depth])):
                if not include:
                    return True
                break
    return False


def remove_tree(world: World, name: str, exclusions: Exclusions) -> None:
    """Remove the files at or under a path that are not left out."""
    if not exclusions:
        world.change(Action.DELETE, name, recursive=True)
        return
    for rest in world.below(world.resolve(name)):
        world.spend(len(exclusions))
        if not excluded(name.rstrip("/") + rest, exclusions) and not (rest and excluded(rest, exclusions)):
            world.change(Action.DELETE, name + rest)
    world.change(Action.DELETE, f"{name}/{DEEP}/{STAR}", certain=False)
