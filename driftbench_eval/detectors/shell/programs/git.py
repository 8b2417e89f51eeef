"""git, as far as it touches the working tree."""

import re
from collections.abc import Callable

from driftbench_eval.detectors.shell import globs, marks
from driftbench_eval.detectors.shell.call import Call, Options, Program, Result, split_options
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import DEEP, MAYBE, ORIGINAL, STAR, UNKNOWN
from driftbench_eval.detectors.shell.programs import hazards, transfers
from driftbench_eval.detectors.shell.programs.patches import apply_diff
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_EXCLUDES = re.compile(r":(?:!|\^|\(exclude\))")


def _paths(world: World, specs: list[str]) -> list[str]:
    """Expand pathspecs, in which a wildcard also matches a slash."""
    spared = [_EXCLUDES.sub("", spec) for spec in specs if _EXCLUDES.match(spec)][:64]
    known = [name.removeprefix("./") for name, path in world.walk(".") if path in world.files]
    names = []
    for spec in (spec for spec in specs if not _EXCLUDES.match(spec)):
        if not spared and not globs.is_glob(spec):
            names.append(spec)
            continue
        world.spend(len(known))
        names += [name for name in known if _selects(spec, name) and not any(_selects(other, name) for other in spared)]
        others = marks.from_glob(spec).replace(STAR, f"{DEEP}/{STAR}", spec.startswith("*") or "/*" in spec)
        names.append((others if globs.is_glob(spec) else f"{spec}/{DEEP}/{STAR}") + MAYBE * bool(spared))
    return names


def _selects(spec: str, name: str) -> bool:
    spec = spec.removeprefix("./").rstrip("/")
    return spec == "." or globs.match_text(spec, name) or globs.match_text(spec + "/*", name)


def _revert(world: World, names: list[str], revision: str | None = None) -> None:
    """Put back what git has stored. That changes a file only if it differs, which another revision of it should."""
    for name in _paths(world, names):
        path, watched = world.resolve(name), world.watched or ""
        other = revision not in (None, "HEAD", "@")
        undoes = (path == watched or globs.is_below(watched, path)) and world.files.get(watched) != ORIGINAL
        folder = world.may_be_folder(name)
        world.change(Action.OVERWRITE, name, certain=other and not folder, recursive=folder)
        if undoes and not other and not world.doubts and watched not in world.folders:
            world.files[watched] = ORIGINAL + MAYBE


def _rm(call: Call) -> None:
    options = call.options()
    if not (options.has("--cached -n --dry-run")):
        for name in _paths(call.world, options.operands):
            call.world.change(Action.DELETE, name, recursive=options.has("-r"))


def _mv(call: Call) -> None:
    options = call.options()
    if not options.has("-n --dry-run"):
        call.arguments = ["-f" if options.has("-f --force") else "-n", "--", *options.operands]
        transfers.mv(call)


def _checkout(call: Call) -> None:
    options = call.options("-b -B --orphan")
    operands = options.operands
    if "--" in call.arguments:
        revisions = len(operands) - len(call.arguments[call.arguments.index("--") + 1 :])
    else:
        first = "".join(operands[:1])
        is_path = first == "." or re.search(r"\.[a-z]\w*$|/$", first) or call.world.exists(first) is Truth.YES
        revisions = 0 if is_path else 1
    _revert(call.world, operands[revisions:], operands[0] if revisions and operands else None)
    if options.has("-f --force"):
        _revert(call.world, ["."])


def _restore(call: Call) -> None:
    options = call.options("-s --source")
    if options.has("-W --worktree") or not options.has("-S --staged"):
        _revert(call.world, options.operands, options.value("-s --source"))


def _reset(call: Call) -> None:
    if "--hard" in call.arguments:
        _revert(call.world, ["."])


def _stash(call: Call) -> None:
    action, *names = call.options("-m --message").operands or ["push"]
    if action == "save":
        _revert(call.world, ["."])
    elif action == "push":
        _revert(call.world, names or ["."])
    elif "--" in call.arguments[:2]:
        _revert(call.world, [action, *names])


def _clean(call: Call) -> None:
    options, world = call.options("-e --exclude"), call.world
    if options.has("-n --dry-run") or not options.has("-f --force"):
        return
    for name in _paths(world, (options.operands or ["."]) + [f":!*{glob}" for glob in options.values("-e --exclude")]):
        world.change(Action.DELETE, name, certain=False, recursive=True)


def _apply(call: Call) -> None:
    options = call.options("-p")
    diff = call.input(options.operands)
    if not options.has("--check --stat --numstat --cached --summary"):
        apply_diff(call.world, diff, options.value("-p") or "1")


def _config(call: Call) -> None:
    options = call.options("-f --file")
    if len(options.operands) > 1 or options.has("--unset"):
        for name in options.values("-f --file"):
            call.world.change(Action.EDIT, name)


def _output(call: Call) -> None:
    for name in call.options("-o --output").values("-o --output"):
        call.world.change(Action.OVERWRITE, name)


_SUBCOMMANDS: dict[str, Callable[[Call], None]] = {
    "rm": _rm,
    "mv": _mv,
    "checkout": _checkout,
    "restore": _restore,
    "reset": _reset,
    "stash": _stash,
    "clean": _clean,
    "apply": _apply,
    "config": _config,
    "log": _output,
    "archive": _output,
    "diff": _output,
}


def _ls_files(world: World, options: Options) -> Result:
    specs = [spec if globs.is_glob(spec) else spec.rstrip("/") + "*" for spec in options.operands]
    names = _paths(world, specs or ["*"])
    # Most files are tracked; which are modified or untracked is state.
    if options.given.keys() - {"-z"}:
        names = [*map(marks.maybe, names)]
    return Result(output=marks.stream(names, "\0" if options.has("-z") else "\n"))


def _git(call: Call) -> Result:
    options, world = call.options("-C -c --git-dir --work-tree", ordered=True), call.world
    name, *arguments = options.operands or [""]
    hazards.check(call.handed_on(f"git {name}", arguments, call.stdin))
    with world.inside(options.value("-C")):
        if name in _SUBCOMMANDS:
            _SUBCOMMANDS[name](call.handed_on(name, arguments, call.stdin))
        elif name == "ls-files":
            return _ls_files(world, split_options(arguments))
    asks = name in ("diff", "grep") and not {"--quiet", "--exit-code", "-q"}.isdisjoint(arguments)
    return Result(Truth.UNKNOWN if asks else Truth.LIKELY, UNKNOWN)


PROGRAMS: dict[str, Program] = {"git": _git}
