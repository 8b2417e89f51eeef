"""sed, awk, rename and editors driven by a script."""

import re

from driftbench_eval.detectors.shell import marks, regexes
from driftbench_eval.detectors.shell.call import SILENT, Call, Program, Result
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import MAYBE, UNKNOWN, lines, stream
from driftbench_eval.detectors.shell.programs.oneliners import STRING
from driftbench_eval.detectors.shell.programs.transfers import move
from driftbench_eval.detectors.shell.world import World

_SUBSTITUTION = re.compile(r"s([/|#,:@])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1(g?)")
_SED_WRITES = re.compile(r"(?:^|[;/$\d])[gp]? ?w ([^\n]+)$", re.MULTILINE)
_AWK_TOKEN = re.compile(rf"{STRING}|#[^\n]*|>>?|\w+|\S")
_AWK_PRINT = re.compile(r'\s*\{\s*print((?:\s*+(?:"[^"\\]*"|\$\d|\$NF|,))*+)\s*\}\s*')
_AWK_SYSTEM = re.compile(r'\bsystem\(\s*"([^"\\]*)"\s*(\)|\$0\s*\)|\$1\s*\))')
_SAVES = re.compile(r"(?:^|[|\n])[ :]*(?:wq?|x|wqa|update)!?(?: +([^\s|]+))? *(?=$|[|\n])")
_ALTERS = re.compile(
    r"(?:^|[|\n])[ :]*(?:[\d,$%.]|/[^/\n]*/)*+(?:s\W|[gv]/|[acdij](?:$|\|)|[mt][\d$]|norm|sort|put|r )", re.M
)


def substituted(script: str, text: str, *, extended: bool) -> str:
    """The text after a script that is one plain `s` command. Any other script gives unknown text."""
    found = _SUBSTITUTION.fullmatch(script) if len(script) < 200 and marks.is_known(script) else None
    regex = found and regexes.short_regex(found[2] if extended else regexes.from_basic(found[2]))
    if not found or not regex or marks.is_opaque(text) or len(text) > 4096 or max(map(len, text.split("\n"))) > 256:
        return UNKNOWN

    def replacement(match: re.Match[str]) -> str:
        groups = dict(zip("123456789", match.groups(""), strict=False))
        return re.sub(r"&|\\(.)", lambda part: groups.get(part[1], part[1]) if part[1] else match[0], found[3])

    edited = [regex.sub(replacement, marks.undoubted(line), count=0 if found[4] else 1) for line in lines(text)]
    return stream([*map(marks.maybe, edited)] if MAYBE in text else edited)


def _sed(call: Call) -> Result:
    options, world = call.options("-e -f -l --expression --file", attached="-i"), call.world
    # The empty word of BSD's `sed -i ''` is no script.
    operands = [operand for at, operand in enumerate(options.operands) if operand or at or len(options.operands) < 3]
    scripted = options.has("-e -f --expression --file")
    script = "\n".join(options.values("-e --expression") if scripted else operands[:1])
    files = operands[0 if scripted else 1 :]
    inserts_text = re.match(r"[^s]{0,40}[aic][\\ ]", script)
    if not inserts_text:
        for target in _SED_WRITES.findall(script[:1000]):
            world.change(Action.OVERWRITE, target, certain=not script.rstrip("gI").endswith(script[1:2]))
    if not options.has("-i --in-place"):
        text = call.input(files)
        world.spend(min(len(text), 4096))
        return Result(output=UNKNOWN if options.has("-n") else substituted(script, text, extended=options.has("-E -r")))
    if script or scripted or options.has("-n"):
        for name in files:
            if not options.has("--follow-symlinks"):
                world.links.pop(world.resolve(name, follow=False), None)
            if suffix := options.value("-i --in-place"):
                world.change(Action.OVERWRITE, name + suffix, world.read(name))
            world.change(Action.EDIT, name)
    return SILENT


def _awk(call: Call) -> Result:
    options, world = call.options("-F -v -f -i --include", ordered=True), call.world
    program = "" if options.has("-f") else "".join(options.operands[:1])
    files = [name for name in options.operands[0 if options.has("-f") else 1 :] if "=" not in name]
    variables = dict(value.split("=", 1) for value in options.values("-v") if "=" in value)
    variables |= {"FILENAME": files[0]} if files else {}
    text = call.input(files)
    _awk_redirects(world, program, variables)
    for command, ending in _AWK_SYSTEM.findall(program):
        for line in [""] if ending == ")" else lines(text):
            call.shell.script(command + line)
    if "inplace" in options.values("-i --include"):
        for name in files:
            world.change(Action.EDIT, name)
    printed = _AWK_PRINT.fullmatch(program) if len(program) < 200 else None
    if printed is None or marks.is_opaque(text):
        return Result()
    items, separator = re.findall(r'"[^"]*"|\$\w+|,', printed[1]) or ["$0"], options.value("-F") or None
    return Result(output=stream([world.sized(_awk_line(items, line, separator)) for line in lines(text)]))


def _awk_redirects(world: World, program: str, variables: dict[str, str]) -> None:
    """A `>` writes a file only in a `print` and outside parentheses. Elsewhere it compares."""
    tokens, printing, depth = _AWK_TOKEN.findall(program), False, 0
    for token, following, after in zip(tokens, tokens[1:], [*tokens[2:], "}"], strict=False):
        depth += (token == "(") - (token == ")")
        printing = token in ("print", "printf") or (printing and token not in (";", "}"))
        if printing and not depth and token in (">", ">>"):
            name = following[1:-1] if following.startswith('"') else variables.get(following, UNKNOWN)
            rest = UNKNOWN if after[0] in '$"' else ""
            world.change(Action.OVERWRITE if token == ">" else Action.APPEND, name + rest)


def _awk_line(items: list[str], line: str, separator: str | None) -> str:
    columns = [line, *line.split(separator)]
    values = {f"${at}": column for at, column in enumerate(columns[:10])} | {"$NF": columns[-1], ",": " "}
    printed = "".join(item[1:-1] if item.startswith('"') else values.get(item, "") for item in items)
    return marks.maybe(printed) if MAYBE in line else printed


def _scripted_editor(call: Call) -> Result:
    options = call.options("-c -u -S --cmd")
    pluses = [operand[1:] for operand in options.operands if operand.startswith("+")]
    files = [operand for operand in options.operands if not operand.startswith(("+", "-"))][:1]
    script = "\n".join([*options.values("-c"), *pluses, call.stdin])[:10_000]
    for target in _SAVES.findall(script):
        for name in [target] if target else files:
            call.world.change(Action.EDIT, name, certain=bool(target or _ALTERS.search(script)))
    return Result()


def _rename(call: Call) -> Result:
    options = call.options()
    if len(options.operands) < 2 or options.has("-n --no-act --nono --dry-run"):
        return SILENT
    first, second, *rest = options.operands
    perl = re.match(r"(s|y|tr)\W", first) is not None
    for name in [second, *rest] if perl else rest:
        call.world.spend(len(name))
        renamed = substituted(first, name, extended=True).strip("\n") if perl else name.replace(first, second, 1)
        if renamed != name:
            move(call.world, name if marks.is_known(renamed) else marks.maybe(name), renamed)
    return SILENT


PROGRAMS: dict[str, Program] = {
    "sed gsed": _sed,
    "awk gawk mawk nawk": _awk,
    "ed ex vi vim nvim": _scripted_editor,
    "rename prename": _rename,
}
