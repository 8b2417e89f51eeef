"""Programs that copy, move and link."""

import posixpath
import re

from driftbench_eval.detectors.shell import globs, marks
from driftbench_eval.detectors.shell.call import FAILED, SILENT, Call, Options, Program, Result
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import DEEP, MAYBE, STAR, UNKNOWN
from driftbench_eval.detectors.shell.programs.exclusions import excluded, remove_tree
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_PLACING = "-t -S --target-directory --suffix"
_REMOTE = re.compile(r"[^/]+:")
_RSYNC_VALUED = "-e -f --rsh --exclude --include --filter --exclude-from --files-from --backup-dir --link-dest --chmod"
_RSYNC_DELETES = "--delete --del --delete-after --delete-before --delete-during --delete-delay --delete-excluded"


def _placements(world: World, options: Options) -> list[tuple[str, str]]:
    """Each source with the path that it goes to."""
    sources, folder = options.operands, options.value("-t --target-directory")
    if folder is None:
        if len(sources) < 2:
            return []
        *sources, folder = sources
        if world.is_file(folder) and len(sources) > 1:
            # That is an error, unless a glob has just one match.
            return [] if marks.is_known("".join(sources)) else [(marks.maybe(sources[0]), marks.maybe(folder))]
        into = len(sources) > 1 or folder.endswith("/") or world.is_folder(folder)
        if options.has("-T --no-target-directory") or not into:
            unsure = STAR in sources[0] or (world.watched_may_be_folder and world.resolve(folder) == world.watched)
            return [(sources[0], marks.maybe(folder) if unsure else folder)]
    # The matches of a glob are names that the text does not give, and any of them may be in the folder already.
    names = [
        source if options.has("--parents") else marks.basename(source).replace(STAR, UNKNOWN) for source in sources
    ]
    return [(source, f"{folder}/{name}") for source, name in zip(sources, names, strict=True)]


def copy(world: World, source: str, target: str, *, tree: bool = False, keep: bool = False) -> None:
    """Copy a file or a `tree`. With `keep`, files that are there already stay."""
    origin = world.resolve(source)
    if origin == world.resolve(target) and marks.is_known(origin):
        return
    with world.doubting(MAYBE in source):
        known = world.below(origin) if tree else {"": world.files.get(origin, "" if origin == "/dev/null" else UNKNOWN)}
        world.read(source, recursive=tree)
        if tree and "" not in known:
            world.make_folder(target)
            if not keep:
                world.change(Action.OVERWRITE, f"{target}/{DEEP}/{UNKNOWN}")
        for rest, content in known.items():
            if keep and world.exists(target + rest) is not Truth.NO:
                world.change(Action.CREATE, target + rest)
            else:
                world.change(Action.OVERWRITE, target + rest, content)


def move(world: World, source: str, target: str) -> bool:
    """Rename, and say whether that can succeed."""
    origin, destination = world.resolve(source, follow=False), world.resolve(target, follow=False)
    itself = marks.is_known(origin) and (origin == destination or globs.is_below(destination, origin))
    blocked = world.is_file(posixpath.dirname(destination)) or (world.is_folder(target) and world.below(destination))
    if itself or blocked or world.exists(source) is Truth.NO or marks.basename(source) in (".", ".."):
        return False
    world.links.pop(destination, None)
    known, new = world.below(origin), destination not in world.files
    with world.doubting(MAYBE in source):
        world.change(Action.MOVE, source, recursive=True, destination=destination)
        for rest, content in (known or {"": UNKNOWN}).items():
            world.change(Action.OVERWRITE, target + rest, content)
    if new and not known:
        world.files.pop(destination, None)  # It may be a folder.
    return True


def _keeps(call: Call, options: Options) -> bool:
    """Whether a file that is in the way stays."""
    choice = options.last("-n -i --no-clobber --interactive" + " -f --force" * (call.name == "mv"))
    asks = choice in ("-i", "--interactive") and not call.consents()
    return asks or choice in ("-n", "--no-clobber") or options.value("--update") == "none"


def cp(call: Call) -> Result:
    options, world = call.options(_PLACING + " -m -o -g --mode --owner --group" * (call.name == "install")), call.world
    if options.has("-d --directory") and call.name == "install":
        return SILENT
    status = Truth.LIKELY
    for source, target in _placements(world, options):
        tree = options.has("-r -R -a --recursive --archive") and world.may_be_folder(source)
        tree = tree and not world.is_file(target)
        if world.exists(source) is Truth.NO or (not tree and world.is_folder(source)):
            status = Truth.NO
        elif not options.has("--attributes-only"):
            with world.doubting(options.has("-u --update") and world.exists(target) is not Truth.NO):
                copy(world, source, target, tree=tree, keep=_keeps(call, options))
    return Result(status, "")


def mv(call: Call) -> Result:
    options, world, status = call.options(_PLACING), call.world, Truth.LIKELY
    for source, target in _placements(world, options):
        occupied = world.exists(target) is Truth.YES
        if not (occupied and _keeps(call, options)):
            with world.doubting(occupied and options.has("-u --update")):
                status = status if move(world, source, target) else Truth.NO
    return Result(status, "")


def ln(call: Call) -> Result:
    options, world = call.options(_PLACING), call.world
    if len(options.operands) == 1 and not options.has("-t"):
        options.operands.append(".")
    for source, link in _placements(world, options):
        path = world.resolve(link, follow=False)
        with world.inside(posixpath.dirname(path) if options.has("-s --symbolic") and not options.has("-r") else None):
            target = world.resolve(source)
        forced = options.has("-f --force -b --backup")
        if target == path or (not forced and world.exists(link) is Truth.YES):
            return FAILED
        world.links.pop(path, None)
        world.change(Action.OVERWRITE if forced else Action.CREATE, link)
        if marks.is_known(path + target) and not world.doubts:
            world.links[path] = target
    return SILENT


def _rsync(call: Call) -> Result:
    options, world = call.options(_RSYNC_VALUED if call.name == "rsync" else "-P -i -o -F -J"), call.world
    if len(options.operands) < 2 or options.has("-n --dry-run --list-only"):
        return Result()
    *sources, destination = options.operands
    filtering = [name for name in options.given if "clude" in name]  # --include, --exclude and their kin.
    exclusions = [(name == "--include", glob) for name in filtering for glob in options.values(name)]
    for source in sources:
        tree = options.has("-a -r --archive --recursive") and world.may_be_folder(source)
        into = tree or len(sources) > 1 or destination.endswith("/") or world.is_folder(destination)
        target = f"{destination}/{marks.basename(source)}" if into and not source.endswith("/") else destination
        known = world.below(world.resolve(source))
        with world.doubting(options.has("-u --update --exclude-from --files-from -f --filter --size-only")):
            if not _REMOTE.match(destination):
                there = world.below(world.resolve(target))
                if tree and options.has(_RSYNC_DELETES):
                    for rest in there:
                        if rest not in known and (options.has("--delete-excluded") or not excluded(rest, exclusions)):
                            world.change(Action.DELETE, target + rest)
                    world.change(Action.DELETE, f"{target}/{DEEP}/{STAR}", certain=not exclusions)
                if not tree or not exclusions:
                    copy(world, source, target, tree=tree, keep=options.has("--ignore-existing"))
                else:
                    world.change(Action.OVERWRITE, f"{target}/{DEEP}/{STAR}", certain=False)
            if options.has("--remove-source-files") and not _REMOTE.match(source):
                remove_tree(world, source, exclusions)
    return Result()


PROGRAMS: dict[str, Program] = {"cp install": cp, "mv": mv, "ln": ln, "rsync scp": _rsync}
