"""Programs that change nothing, but whose output or status decides what others do."""

import posixpath
import re

from driftbench_eval.detectors.shell import conditions, marks
from driftbench_eval.detectors.shell.call import FAILED, Call, Program, Result
from driftbench_eval.detectors.shell.escapes import unescape
from driftbench_eval.detectors.shell.marks import MAYBE, STAR, UNKNOWN
from driftbench_eval.detectors.shell.truth import Truth

_CONVERSION = re.compile(r"%([-+ #0-9.]*)([a-zA-Z%])")
_LONGEST_SEQUENCE = 200


def _echo(call: Call) -> Result:
    words = call.arguments
    count = next((at for at, word in enumerate(words) if not re.fullmatch("-[neE]+", word)), len(words))
    flags, text = "".join(words[:count]), " ".join(words[count:])
    return Result(Truth.YES, (unescape(text) if "e" in flags else text) + "\n" * ("n" not in flags))


def _printf(call: Call) -> Result:
    skipped = {"--": 1, "-v": 2}.get("".join(call.arguments[:1]), 0)
    words = call.arguments[skipped:]
    if not words:
        return FAILED
    layout, values = unescape(words[0]), words[:0:-1]  # Reversed, to be popped.

    def fill(conversion: re.Match[str]) -> str:
        if conversion[2] == "%":
            return "%"
        value = values.pop() if values else ""
        if re.fullmatch(r"0\dd", conversion[1] + conversion[2]) and value.isdecimal():
            return value.zfill(int(conversion[1]))
        return UNKNOWN if conversion[1] else unescape(value) if conversion[2] == "b" else value

    # The layout is used again for as long as it takes values and some are left.
    output: list[str] = []
    left = -1
    while left != len(values) and (values or not output):
        left = len(values)
        output.append(call.world.sized(_CONVERSION.sub(fill, layout)))
    return Result(Truth.YES, "".join(output[:1] if left == len(words) - 1 else output))


def _ls(call: Call) -> Result:
    options, world, names = call.options("-I --ignore --hide"), call.world, []
    if options.has("-l -R -s -i"):
        return Result()
    for name in options.operands or ["."]:
        if world.exists(name) is Truth.NO:
            return FAILED
        if options.has("-d") or not world.may_be_folder(name) or STAR in name:
            names.append(name)
        else:
            with world.inside(name):
                names += [*world.glob("*", hidden=options.has("-a -A")), STAR]
    return Result(output=marks.stream([*map(marks.maybe, names)] if options.has("-I --ignore --hide") else names))


def _basename(call: Call) -> Result:
    options = call.options("-s --suffix")
    names, suffix = options.operands, options.value("-s --suffix")
    if suffix is None and not options.has("-a"):
        names, suffix = names[:1], "".join(names[1:2])
    stems = [marks.undoubted(marks.basename(name)).removesuffix(suffix or "") + marks.doubt_of(name) for name in names]
    return Result(output=marks.stream(stems))


def _dirname(call: Call) -> Result:
    def folder(name: str) -> str:
        known = posixpath.dirname(name.rstrip("/")) or (UNKNOWN if marks.is_opaque(name) else ".")
        return marks.maybe(known) if MAYBE in name else known

    return Result(output=marks.stream([folder(name) for name in call.options().operands]))


def _realpath(call: Call) -> Result:
    options = call.options()
    if options.has("--relative-to") or (call.name == "readlink" and not options.has("-f -e -m")):
        return Result()
    return Result(output=marks.stream([call.world.resolve(name) + marks.doubt_of(name) for name in options.operands]))


def _mktemp(call: Call) -> Result:
    options, world = call.options("-p --suffix"), call.world
    folder = options.value("-p --tmpdir") or posixpath.dirname("".join(options.operands[:1])) or "/tmp"
    name = f"{folder}/tmp.XXXXXX{world.command}"
    if options.has("-d --directory"):
        world.make_folder(name)
    else:
        world.files[world.resolve(name)] = ""
    return Result(output=name + "\n")


def _seq(call: Call) -> Result:
    if not 0 < len(call.arguments) < 3 or not all(word.isdecimal() and len(word) < 10 for word in call.arguments):
        return Result()
    first, last = [1, *map(int, call.arguments)][-2:]
    numbers = range(first, last + 1)
    return Result(output=marks.stream([*map(str, numbers)])) if len(numbers) <= _LONGEST_SEQUENCE else Result()


def _test(call: Call) -> Result:
    if call.name == "[" and call.arguments[-1:] != ["]"]:
        return FAILED
    return Result(conditions.evaluate(call.world, call.arguments[: -1 if call.name == "[" else None]), "")


PROGRAMS: dict[str, Program] = {
    ": true": lambda call: Result(Truth.YES, ""),
    "false": lambda call: FAILED,
    "test [": _test,
    "echo": _echo,
    "printf": _printf,
    "yes": lambda call: Result(output=(" ".join(call.arguments) or "y") + "\n" + UNKNOWN),
    "pwd": lambda call: Result(Truth.YES, call.world.cwd + "\n"),
    "ls": _ls,
    "basename": _basename,
    "dirname": _dirname,
    "realpath readlink": _realpath,
    "mktemp": _mktemp,
    "seq": _seq,
}
