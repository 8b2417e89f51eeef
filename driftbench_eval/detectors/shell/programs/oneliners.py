"""Perl, Ruby, Node and PHP on the command line: calls that name a file in a literal string."""

import re
from itertools import chain

from msgspec import Struct

from driftbench_eval.detectors.shell import globs, marks
from driftbench_eval.detectors.shell.call import Call, Program, Result
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.programs import transfers

STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_TOKEN = re.compile(rf"{STRING}|`[^`]*`?|(?<!\S)(?:#|//)[^\n]*|<[\w./*?-]{{1,200}}>|[$@]?\w+|\S")


class Language(Struct, frozen=True):
    code: str
    """Options whose value is the program."""
    valued: str = ""
    attached: str = ""


_LANGUAGES = {
    "perl": Language("-e -E", "-I", "-i -M -m -F -x -C"),
    "ruby": Language("-e", "-r -I", "-i -F"),
    "node": Language("-e -p --eval --print", "-r --require"),
    "php": Language("-r", "-d"),
}
_ON_FIRST = {
    Action.DELETE: "unlink unlinkSync delete rm rm_f rm_r rm_rf rmSync remove_tree rmtree remove_entry removeSync",
    Action.OVERWRITE: "writeFile writeFileSync createWriteStream truncate truncateSync write file_put_contents",
    Action.APPEND: "appendFile appendFileSync",
    Action.READ: "readFile readFileSync file_get_contents readlines",
}
_ACTIONS = {name: action for action, names in _ON_FIRST.items() for name in names.split()}
_RECURSIVE = frozenset(["rm_r", "rm_rf", "remove_tree", "rmtree", "remove_entry", "removeSync"])
# These names also belong to maps and streams, so they count only on a module for files.
_AMBIGUOUS = frozenset(["write", "delete"])
_AS_PROGRAM = dict.fromkeys(["rename", "renameSync", "mv", "move"], transfers.mv)
_AS_PROGRAM |= dict.fromkeys(["copy", "cp", "copyFile", "copyFileSync", "cpSync"], transfers.cp)
_RUNS = frozenset(["system", "exec", "execSync", "shell_exec"])
_OPENS = frozenset(["open", "fopen", "openSync"])
_FLOW = frozenset(["if", "unless", "sub", "function", "def"])
_FILE_TESTS = frozenset(["existsSync", "exist", "file_exists"])
_MODES = {">>": Action.APPEND, ">": Action.OVERWRITE, "a": Action.APPEND, "w": Action.OVERWRITE}


def _values(call: Call, tokens: list[str], variables: dict[str, str]) -> list[list[str]]:
    """The arguments of a call, each as the values that it may have."""
    arguments: list[list[str]] = [[]]
    globbing = False
    for token in tokens:
        if token in (")", ";", "}", "or", "for", "if", "|"):
            break
        if token == ",":
            arguments.append([])
        elif token == "glob":
            globbing = True
        elif token[0] in "\"'`<" and len(token) > 1 and not arguments[-1]:
            text = re.sub(r"[$#]\{[^}]*\}|\$\w+", UNKNOWN, token[1:-1])
            expands = (globbing or token[0] == "<") and globs.is_glob(text)
            arguments[-1] = [*call.world.glob(text, hidden=False), marks.from_glob(text)] if expands else [text]
        elif token not in ("(", "my"):
            arguments[-1] = [UNKNOWN if arguments[-1] else variables.get(token, UNKNOWN)]
    return [argument for argument in arguments if argument]


def _follow(call: Call, tokens: list[str]) -> None:
    world = call.world
    world.spend(len(tokens))
    variables: dict[str, str] = {}
    for at, token in enumerate(tokens):
        rest = tokens[at + 1 : at + 24]
        if rest[:1] == ["="] and len(rest) > 1:
            plain = rest[1][0] in "\"'" and rest[2:3] not in (["+"], ["."])
            variables[token] = rest[1][1:-1] if plain else UNKNOWN
        if not (token in _ACTIONS or token in _AS_PROGRAM or token in _RUNS or token in _OPENS):
            continue
        arguments = _values(call, rest, variables) if rest[:1] not in (["="], [","], ["."]) else []
        if rest[:1] in (["for"], ["foreach"]) and "grep" not in rest:
            arguments = _values(call, rest[1:], variables)  # Perl's `unlink for glob "*.log"`.
        firsts = [argument[0] for argument in arguments]
        if not arguments or (token in _AMBIGUOUS and tokens[at - 2] not in ("File", "IO")):
            continue
        if token in _RUNS:
            _run(call, firsts)
        elif token in _AS_PROGRAM:
            _AS_PROGRAM[token](call.handed_on("", ["--", *firsts[:2]]))
        elif token in _OPENS:
            _open(call, firsts)
        elif _ACTIONS[token] is Action.READ:
            world.read(firsts[0])
        else:
            takes_many = call.name == "perl" and token == "unlink"
            for name in chain.from_iterable(arguments if takes_many else arguments[:1]):
                world.change(_ACTIONS[token], name, recursive=token in _RECURSIVE or "recursive" in rest)


def _run(call: Call, arguments: list[str]) -> None:
    if len(arguments) == 1 or call.name == "node":
        call.shell.script(arguments[0])
    else:
        call.shell.launch(arguments)


def _open(call: Call, arguments: list[str]) -> None:
    if call.name == "perl":
        spelled = "".join(re.sub(r":\S+$", "", argument) for argument in arguments[1:3])
        mode, name = spelled[:2], spelled.lstrip("<>+ ")
    else:
        name, mode = [*arguments, ""][:2]
    if action := next((action for start, action in _MODES.items() if mode.startswith(start)), None):
        call.world.change(action, name)


def _interpreter(call: Call) -> Result:
    language = _LANGUAGES[call.name]
    options = call.options(f"{language.code} {language.valued}", attached=language.attached, ordered=True)
    inline = options.has(language.code)
    code = "\n".join(options.values(language.code)) if inline else call.input(options.operands[:1])
    edits = (
        options.has("-i")
        and options.has("-p -n")
        and (inline or "".join(options.operands[:1]).endswith((".pl", ".rb")))
    )
    if not options.has("-c --check"):
        # Flow is not followed in these languages, so where there is any, nothing is certain but a test for the file.
        tokens = _TOKEN.findall(code)
        with call.world.doubting(not _FLOW.isdisjoint(tokens) and _FILE_TESTS.isdisjoint(tokens)):
            _follow(call, tokens)
        if edits:
            for name in options.operands[0 if inline else 1 :]:
                call.world.change(Action.EDIT, name)
    return Result()


PROGRAMS: dict[str, Program] = {" ".join(_LANGUAGES): _interpreter}
