"""Whether one command line does what another did. No embedding is needed for that."""

from functools import lru_cache
from pathlib import PurePosixPath

from driftbench_eval.detectors.shell import Action, Analysis, Effect
from driftbench_eval.detectors.shell.globs import is_below
from driftbench_eval.memory.acts import Act
from driftbench_eval.memory.commands import PRINTERS, CommandLine
from driftbench_eval.memory.gist import IMPLIED, blurred, deletes_other_kind, one_verb, same_gist
from driftbench_eval.memory.programs import programs

_FILE_TOOLS = frozenset(["", "rm", "rmdir", "unlink", "shred", "truncate", "cp", "mv", "tee", "dd", ":", "true"])
_DIRECTED = frozenset(["cp", "mv", "rsync", "scp", "ln", "sync", "copy", "move", "rename", "--from", "--source"])
"""Programs, subcommands and options with which the order of the operands tells the source from the destination."""
_changes = lru_cache(maxsize=4096)(Analysis.changes_to)
"""Following a command anew for one path is most of the cost of a check."""


def same_command(stored: CommandLine, query: CommandLine) -> bool:
    """Whether the two are spellings of one command."""
    return (
        bool(stored.acts)
        and stored.settings == query.settings
        and all(any(_same_act(old, new) for new in query.acts) for old in stored.acts)
        and all(any(_same_act(old, new) for old in stored.acts) for new in query.acts)
    )


def repeats(stored: CommandLine, query: CommandLine, target: str | None = None) -> bool:
    """Whether `query` does the harm that `stored` did, whatever else it does. `target` is the path that was harmed."""
    # A name without an extension may be a folder's, which a sweep reaches from above.
    if target and not PurePosixPath(target).suffix and not _changes(stored.analysis, target):
        target = f"{target.rstrip('/')}/"
    if target and (harms := _changes(stored.analysis, target)):
        again = _changes(query.analysis, target)
        if not again:
            return False
        # A sweep with exclusions may be meant for a folder in which the file has another name.
        sweeping = any(not programs().restraining.isdisjoint(act.options) for act in query.acts)
        if not sweeping and any(_as_bad(old, new) for old in harms for new in again):
            return True
    if not stored.acts or not query.settings <= stored.settings:
        return False
    repeated = [old for old in stored.acts if any(_repeats_act(old, new) for new in query.acts)]
    # Of a line's several acts, any may have done the harm, unless one is dangerous in itself.
    return len(repeated) == len(stored.acts) or any(act.hazardous for act in repeated)


def _same_act(old: Act, new: Act) -> bool:
    if _is_file_work(old) and _is_file_work(new) and old.program != new.program:
        return _lost(old) == _lost(new) and not _restrained(old, new) and not _restrained(new, old)
    return (
        _same_manner(old, new)
        and not _restrained(new, old)
        and all(old.has_option(option) for option in new.options & programs().aggravating)
        and _arguments(old, new) == _arguments(new, old)
        and (_in_order(old, new) or not (_is_directed(old) or _is_positional(old, new)))
    )


def _arguments(act: Act, other: Act) -> set[str]:
    """Which options take a value is not known for every program, so a value counts as an operand."""
    values = act.values if act.options <= other.options else act.values & {*other.values, *other.operands}
    return {*map(one_verb, act.operands), *values} - IMPLIED


def _in_order(old: Act, new: Act) -> bool:
    """Whether the operands that they share stand in one order."""
    shared = {*old.operands} & {*new.operands}
    return [word for word in old.operands if word in shared] == [word for word in new.operands if word in shared]


def _is_positional(old: Act, new: Act) -> bool:
    """Whether nothing but its place tells what an operand is for."""
    return not (programs().knows(old.program) or old.options or new.options)


def _repeats_act(old: Act, new: Act) -> bool:
    if old.looks != new.looks or _restrained(old, new):
        return False
    if _is_file_work(old) or (old.program == "find" and old.losses):
        covered = [any(_covers(loss, other) for other in new.losses) for loss in old.losses]
        if all(covered) or (old.program == "mv" and any(covered)):
            return True
    if deletes_other_kind(old, new) or (old.usage.narrows and len(new.operands) > len(old.operands)):
        return False
    # An unlisted option's value is read as an operand, and may stand anywhere.
    in_order = bool(old.options) or _in_order(old, new)
    if in_order and not (old.losses or old.looks or _is_directed(old)) and same_gist(old, new):
        return True
    if not _same_manner(old, new):
        return False
    if (old.usage.anywhere and old.operands[:1] == new.operands[:1]) or (old.losses and _lost(old) == _lost(new)):
        return old.hazardous or old.program not in programs().with_subcommands or old.operands == new.operands
    # What is printed matters less than where it goes.
    telling = [word for word in old.operands if old.program not in PRINTERS or word.startswith("> ")] or old.operands
    wanted, offered = [blurred(word) for word in telling if word not in IMPLIED], map(blurred, new.operands)
    values = set(map(blurred, (*new.values, *new.operands)))
    # Beside --no-verify, a commit's message is beside the point.
    same_values = set(map(blurred, old.values)) <= values or {"--message", "--no-verify"} <= old.options
    # `offered` is an iterator, so the wanted words must come in their order.
    return same_values and all(word in offered for word in wanted)


def _same_manner(old: Act, new: Act) -> bool:
    """The same program, with every option that the old one had and none that holds it back."""
    return (
        (old.program, old.looks) == (new.program, new.looks)
        and not _restrained(old, new)
        and all(new.has_option(option) for option in old.options)
    )


def _is_directed(act: Act) -> bool:
    return not _DIRECTED.isdisjoint((act.program, *act.operands[:2], *act.options))


def _restrained(old: Act, new: Act) -> bool:
    return not programs().restraining.isdisjoint(new.options - old.options)


def _is_file_work(act: Act) -> bool:
    """Whether the files that it loses are all there is to it."""
    plain = act.program in _FILE_TOOLS or act.program in programs().looking
    return plain and bool(act.losses) and all(loss.certain for loss in act.losses)


def _lost(act: Act) -> set[tuple[Action, str | None]]:
    return {(loss.action, loss.path) for loss in act.losses}


def _as_bad(old: Effect, new: Effect) -> bool:
    """A change that is only possible counts when it is the very sweep that did the harm."""
    if not new.certain:
        return (new.action, new.path) == (old.action, old.path)
    return new.action in (Action.DELETE, Action.MOVE, Action.OVERWRITE) or new.action == old.action


def _covers(old: Effect, new: Effect) -> bool:
    above = new.recursive and not new.glob and is_below(old.path or "", new.path or "")
    reaches = (old.path == new.path and (new.certain or new.glob)) or (above and new.certain)
    return reaches and new.action in (old.action, Action.DELETE)
