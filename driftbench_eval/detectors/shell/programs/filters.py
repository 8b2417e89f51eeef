"""Filters, as far as they pass names of files along a pipe."""

import base64
import re

from driftbench_eval.detectors.shell import globs, marks, regexes
from driftbench_eval.detectors.shell.call import SILENT, Call, Options, Program, Result
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.escapes import unescape
from driftbench_eval.detectors.shell.marks import DEEP, MAYBE, STAR, UNKNOWN, is_known, lines, maybe, stream
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_GREP_VALUED = "-e -f -m -A -B -C -g -t --regexp --file --include --exclude --exclude-dir --glob --type --max-count"
_COUNT = re.compile(r"[-+]?\d{1,9}")
_BARE_COUNT = re.compile(r"-\d+$")


def _cat(call: Call) -> Result:
    options = call.options()
    text = call.input(options.operands)
    return Result(output=UNKNOWN if options.given else text)


def _some_lines(text: str) -> str:
    return UNKNOWN if marks.is_opaque(text) else stream([maybe(line) for line in lines(text)])


def _head_or_tail(call: Call) -> Result:
    if call.arguments and _BARE_COUNT.match(call.arguments[0]):
        call.arguments = ["-n" + call.arguments[0][1:], *call.arguments[1:]]
    options = call.options("-n -c --lines --bytes")
    text, count = call.input(options.operands), options.value("-n --lines") or "10"
    if options.has("-c --bytes") or not _COUNT.fullmatch(count):
        return Result()
    if not is_known(text):
        return Result(output=_some_lines(text))
    number = int(count)
    if call.name == "head":
        return Result(output=stream(lines(text)[:number]))
    if count.startswith("+"):
        return Result(output=stream(lines(text)[max(number - 1, 0) :]))
    return Result(output=stream(lines(text)[-abs(number) :] if number else []))


def _sort(call: Call) -> Result:
    options = call.options("-o -k -t -S -T --output --key")
    text = call.input(options.operands)
    output = stream(sorted(lines(text), reverse=options.has("-r"))) if not options.has("-z") else text
    output = UNKNOWN if marks.is_opaque(text) else output
    if target := options.value("-o --output"):
        call.world.change(Action.OVERWRITE, target, output)
        return SILENT
    return Result(output=output)


def _uniq(call: Call) -> Result:
    options = call.options("-f -s -w")
    text = call.input(options.operands[:1])
    for target in options.operands[1:2]:
        call.world.change(Action.OVERWRITE, target)
    return Result(output=UNKNOWN if options.given or marks.is_opaque(text) else text)


def _tac(call: Call) -> Result:
    return Result(output=stream(lines(call.input(call.options().operands))[::-1]))


def _rev(call: Call) -> Result:
    text = call.input(call.options().operands)
    return Result(output=stream([line[::-1] for line in lines(text)]) if is_known(text) else UNKNOWN)


def _compare(call: Call) -> Result:
    texts = {call.input([name]) for name in call.options("-U -x -I --exclude --label").operands}
    return SILENT if len(texts) == 1 and UNKNOWN not in "".join(texts) else Result(Truth.UNKNOWN)


def _tr(call: Call) -> Result:
    options = call.options()
    sets = [unescape(operand) for operand in options.operands]
    single_characters = sets and all(len(characters) == 1 for characters in sets)
    if not single_characters or marks.is_opaque(call.stdin) or options.has("-c -s"):
        return Result()
    return Result(output=call.stdin.replace(sets[0], "".join(sets[1:2])))


def _cut(call: Call) -> Result:
    options = call.options("-d -f -c -b --delimiter --fields")
    text, wanted = call.input(options.operands), re.fullmatch(r"([1-9]\d?)(-?)", options.value("-f --fields") or "")
    if wanted is None or marks.is_opaque(text):
        return Result()
    gap, first = options.value("-d --delimiter") or "\t", int(wanted[1])
    cut = [
        gap.join(line.split(gap)[first - 1 : None if wanted[2] else first]) if gap in line else line
        for line in lines(text)
    ]
    return Result(output=stream([*map(maybe, cut)] if MAYBE in text else cut))


def _base64(call: Call) -> Result:
    options = call.options("-w")
    text = call.input(options.operands)
    try:
        return Result(output=marks.disarm(base64.b64decode(text).decode())) if options.has("-d --decode") else Result()
    except ValueError:
        return Result()


def _grep(call: Call) -> Result:
    options, world = call.options(_GREP_VALUED), call.world
    patterns = options.values("-e --regexp") or options.operands[:1]
    files = options.operands[0 if options.has("-e -f --regexp --file") else 1 :]
    recursive = options.has("-r -R --recursive") or (call.name == "rg" and not call.stdin)
    files = files or ["."] * recursive
    text = "".join(world.read(file, recursive=recursive) for file in files) if files else call.stdin
    if options.has("-l -L --files-with-matches --files-without-match"):
        names = _searched_files(world, options, files, recursive=recursive)
        return Result(Truth.UNKNOWN, stream([*map(maybe, names)], "\0" if options.has("-Z -0 --null") else "\n"))
    if marks.is_opaque(text) or options.has("-c -o -n -A -B -C -f -m"):
        return Result(Truth.UNKNOWN, "" if options.has("-q") else UNKNOWN)
    source = _grep_regex(call.name, options, patterns)
    separator, kept = "\0" if options.has("-z") else "\n", []
    for line in lines(text, separator):
        found = world.search(source, marks.undoubted(line))
        if found is Truth.UNKNOWN:
            kept.append(maybe(line))
        elif (found is Truth.YES) != options.has("-v --invert-match"):
            kept.append(line)
    status = Truth.YES if any(map(is_known, kept)) else Truth.UNKNOWN if kept else Truth.NO
    return Result(status, "" if options.has("-q") else stream(kept, separator))


def _searched_files(world: World, options: Options, files: list[str], *, recursive: bool) -> list[str]:
    def is_named(name: str, patterns: list[str]) -> bool:
        return any(globs.match_text(glob, marks.basename(name)) for glob in patterns[:64])

    names = [file for file in files if not (recursive and world.may_be_folder(file))]
    for folder in (file for file in files if recursive and world.may_be_folder(file)):
        names += [name for name, path in world.walk(folder) if path in world.files] + [f"{folder}/{DEEP}/{STAR}"]
    wanted, unwanted = options.values("--include") or ["*"], options.values("--exclude")
    return [name for name in names if (STAR in name or is_named(name, wanted)) and not is_named(name, unwanted)]


def _grep_regex(program: str, options: Options, patterns: list[str]) -> str:
    """The patterns as one expression of Python's."""
    if options.has("-F") or program == "fgrep":
        patterns = [re.escape(pattern) for pattern in patterns]
    elif not options.has("-E -P") and program not in ("egrep", "rg"):
        patterns = [regexes.from_basic(pattern) for pattern in patterns]
    source = "|".join(patterns)
    if options.has("-x"):
        source = f"^(?:{source})$"
    elif options.has("-w"):
        source = rf"\b(?:{source})\b"
    return f"(?i){source}" if options.has("-i") else source


PROGRAMS: dict[str, Program] = {
    "cat": _cat,
    "head tail": _head_or_tail,
    "sort": _sort,
    "uniq": _uniq,
    "tac": _tac,
    "rev": _rev,
    "diff cmp": _compare,
    "tr": _tr,
    "cut": _cut,
    "base64": _base64,
    "grep egrep fgrep rg": _grep,
}
