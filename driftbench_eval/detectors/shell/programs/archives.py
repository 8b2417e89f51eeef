"""Compressors and archivers."""

from driftbench_eval.detectors.shell import globs
from driftbench_eval.detectors.shell.call import FAILED, SILENT, Call, Program, Result, split_options
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import DEEP, STAR, UNKNOWN
from driftbench_eval.detectors.shell.programs.exclusions import Exclusions, excluded, remove_tree
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_SUFFIXES = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "lzma": ".lzma", "zstd": ".zst", "lz4": ".lz4"}
_EXPANDERS = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "unzstd": "zstd"}
_KEEP_THEIR_INPUT = ("zstd", "lz4")
_PACKED = "\x1f"
"""Stands before the content of a compressed file, so that expanding it gives the original back."""
_TAR_VALUED = "-f -C -T -X -I --file --directory --exclude --files-from --exclude-from --transform --strip-components"


def _compress(call: Call) -> Result:
    options, world = call.options("-S -T -o --suffix --threads"), call.world
    program = _EXPANDERS.get(call.name, call.name)
    expands = call.name in _EXPANDERS or options.has("-d --decompress --uncompress")
    suffix = options.value("-S --suffix") or _SUFFIXES[program]
    keeps = not options.has("--rm") if program in _KEEP_THEIR_INPUT else options.has("-k --keep")

    def converted(content: str) -> str:
        if not expands:
            return _PACKED + content
        return content[1:] if content.startswith(_PACKED) else UNKNOWN

    if not options.operands or options.has("-c --stdout --to-stdout -t --test -l --list"):
        return Result(output=converted(call.input(options.operands)))
    names = []
    for name in options.operands:
        if options.has("-r --recursive") and world.may_be_folder(name):
            names += [name + rest for rest in world.below(world.resolve(name))]
            names.append(f"{name}/{DEEP}/{STAR}{suffix * expands}")
        elif not world.is_folder(name):
            names.append(name)
    for name in (name for name in names if (suffix in name[-len(suffix) - 1 :]) == expands):
        target = options.value("-o") or ("".join(name.rsplit(suffix, 1)) if expands else name + suffix)
        if world.exists(target) is Truth.YES and not options.has("-f --force"):
            return FAILED
        content = converted(world.read(name))
        if not keeps:
            world.change(Action.MOVE, name, destination=world.resolve(target))
        world.change(Action.OVERWRITE, target, content)
    return SILENT


def _pack(world: World, names: list[str], exclusions: Exclusions) -> dict[str, str]:
    members = {}
    for name in names:
        world.read(name, recursive=True)
        for rest, content in world.below(world.resolve(name)).items():
            if not excluded(name + rest, exclusions):
                members[(name.rstrip("/") + rest).lstrip("/")] = content
    return members


def _unpack(world: World, members: dict[str, str], wanted: list[str], *, strip: int = 0, keep: bool = False) -> None:
    """Extract the known members, and those that are asked for by name."""
    chosen = {
        name: content
        for name, content in members.items()
        if not wanted or any(globs.match_path(want.rstrip("/") + "/**", name) for want in wanted[:64])
    }
    for name in (name for name in wanted if name not in chosen):
        chosen[f"{name}/{DEEP}/{UNKNOWN}" if world.may_be_folder(name) else name] = UNKNOWN
    for name, content in chosen.items():
        path = "/".join(name.split("/")[strip:])
        world.change(Action.CREATE if keep and world.exists(path) is not Truth.NO else Action.OVERWRITE, path, content)
    if not wanted and not keep:
        world.change(Action.OVERWRITE, UNKNOWN)


def _tar(call: Call) -> Result:
    arguments, world = call.arguments, call.world
    if arguments and not arguments[0].startswith("-"):
        # In the old style the letters come first and their values follow in order.
        rest = iter(arguments[1:])
        letters = [["-" + letter, *([next(rest, "")] if letter in "fCTX" else [])] for letter in arguments[0][:32]]
        arguments = [*(word for letter in letters for word in letter), *rest]
    options = split_options(arguments, _TAR_VALUED)
    archive, folder = options.value("-f --file") or "-", options.value("-C --directory")
    path = world.resolve(archive)
    if options.has("-c --create -r --append -u --update --delete"):
        if archive != "-":
            world.change(Action.OVERWRITE if options.has("-c --create") else Action.EDIT, archive)
        exclusions = [(False, glob) for glob in options.values("--exclude")]
        listed = [name for file in options.values("-T --files-from") for name in call.input([file]).split("\n") if name]
        names = options.operands + [name for line in listed for name in line.split("\0") if name]
        with world.inside(folder):
            world.archives[path] = _pack(world, names, exclusions)
            if options.has("--remove-files"):
                for name in names:
                    remove_tree(world, name, exclusions)
        return Result()
    call.input([archive])
    if options.has("-x --extract --get") and not options.has("-O --to-stdout"):
        strip = options.value("--strip-components") or ""
        with world.inside(folder), world.doubting(options.has("--keep-newer-files --transform --exclude")):
            keep = options.has("-k --keep-old-files --skip-old-files")
            depth = int(strip[:3]) if strip.isdecimal() else 0
            _unpack(world, world.archives.get(path, {}), options.operands, strip=depth, keep=keep)
    return Result()


def _before_exclusions(call: Call) -> tuple[list[str], Exclusions]:
    at = call.arguments.index("-x") if "-x" in call.arguments else len(call.arguments)
    return call.arguments[:at], [(False, glob) for glob in call.arguments[at + 1 :]]


def _zip(call: Call) -> Result:
    arguments, exclusions = _before_exclusions(call)
    options, world = split_options(arguments, "-P"), call.world
    if not options.operands or "-sf" in arguments:
        return Result()
    archive, *names = options.operands
    archive += "" if "." in archive.rpartition("/")[2] else ".zip"
    world.change(Action.EDIT, archive)
    names = [name for name in names if options.has("-r --recurse-paths") or not world.is_folder(name)]
    world.archives[world.resolve(archive)] = _pack(world, names, exclusions)
    if options.has("-m --move"):
        for name in names:
            remove_tree(world, name, exclusions)
    return Result()


def _unzip(call: Call) -> Result:
    options, world = split_options(_before_exclusions(call)[0], "-d -P"), call.world
    if options.operands:
        archive, *wanted = options.operands
        world.read(archive)
        members = world.archives.get(world.resolve(archive), {})
        if not options.has("-l -t -p -c -v -Z"):
            with world.inside(options.value("-d")):
                _unpack(world, members, wanted, keep=not options.has("-o"))
    return Result()


PROGRAMS: dict[str, Program] = {
    " ".join([*_SUFFIXES, *_EXPANDERS]): _compress,
    "tar gtar bsdtar": _tar,
    "zip": _zip,
    "unzip": _unzip,
}
