"""The shell's own state, and the built-in commands that act on it."""

import re
from collections.abc import Callable

from driftbench_eval.detectors.shell import marks
from driftbench_eval.detectors.shell.call import split_options
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.nodes import Node
from driftbench_eval.detectors.shell.truth import Truth
from driftbench_eval.detectors.shell.world import World

_SHORT_OPTIONS = {"e": "errexit", "f": "noglob", "C": "noclobber", "n": "noexec", "u": "nounset"}


class State:
    """Variables, functions, options and streams."""

    def __init__(self, world: World, environment: dict[str, str]) -> None:
        self.world = world
        self.variables = {"HOME": [world.home], "IFS": [" \t\n"], "@": []}
        self.variables |= {name: [value] for name, value in environment.items()}
        self.exported = {"HOME", *environment}
        self.functions: dict[str, Node] = {}
        self.shadowed: dict[str, list[str]] = {}
        """What `local` hides until the function returns."""
        self.options: set[str] = set()
        self.folders: list[str] = []
        self.descriptors: dict[str, str] = {}
        self.on_exit = ""
        self.stdin = ""
        self.stdout: list[str] = []

    def environment(self) -> dict[str, str]:
        return {name: "".join(self.variables[name][:1]) for name in self.exported if name in self.variables}

    def cd(self, arguments: list[str]) -> Truth:
        operands = split_options(arguments).operands or self.variables["HOME"] or ["."]
        name = "".join(self.variables.get("OLDPWD", [UNKNOWN])) if operands[0] == "-" else operands[0]
        exists = self.world.exists(name or ".")
        if exists is Truth.NO:
            return Truth.NO
        self.variables["OLDPWD"] = [self.world.cwd]
        self.world.cwd = self.world.resolve(name)
        return max(exists, Truth.LIKELY)

    def pushd(self, arguments: list[str]) -> Truth:
        self.folders.append(self.world.cwd)
        return self.cd(arguments or [UNKNOWN])

    def popd(self, arguments: list[str]) -> Truth:
        return self.cd([self.folders.pop() if self.folders else UNKNOWN])

    def set_options(self, arguments: list[str]) -> Truth:
        rest = iter(arguments)
        for argument in rest:
            if argument == "--" or not argument.startswith(("-", "+")):
                self.variables["@"] = [*rest] if argument == "--" else [argument, *rest]
                break
            names = {next(rest, "") if letter == "o" else _SHORT_OPTIONS.get(letter, "") for letter in argument[1:]}
            self.options = self.options | names if argument[0] == "-" else self.options - names
        return Truth.YES

    def shopt(self, arguments: list[str]) -> Truth:
        self.options = self.options | {*arguments} if "-s" in arguments else self.options - {*arguments}
        return Truth.YES

    def unset(self, arguments: list[str]) -> Truth:
        self.variables |= {name: [" \t\n"] if name == "IFS" else [] for name in arguments}
        return Truth.YES

    def shift(self, arguments: list[str]) -> Truth:
        count = int(arguments[0][:9]) if arguments and arguments[0].isdecimal() else 1
        self.variables["@"] = self.variables["@"][count:]
        return Truth.YES

    def trap(self, arguments: list[str]) -> Truth:
        if {"EXIT", "0"} & {*arguments[1:]}:
            self.on_exit = "" if arguments[0] == "-" else arguments[0]
        return Truth.YES

    def read(self, arguments: list[str]) -> Truth:
        options = split_options(arguments, "-d -p -t -n -N -u -a")
        delimiter = options.value("-d")
        available = bool(self.stdin)
        line, _, self.stdin = self.world.sized(self.stdin).partition("\n" if delimiter is None else delimiter or "\0")
        names, separators = options.operands or ["REPLY"], "".join(self.variables["IFS"])
        gap = f"[{re.escape(separators)}]+" if separators else "(?!)"
        doubt, line = marks.doubt_of(line), marks.undoubted(line)
        if array := options.value("-a"):
            self.variables[array] = [value + doubt for value in re.split(gap, line)]
        else:
            values = re.split(gap, line, maxsplit=len(names) - 1) if len(names) > 1 else [line]
            values += [UNKNOWN if marks.is_opaque(line) else ""] * (len(names) - len(values))
            self.variables |= {name: [value + doubt] for name, value in zip(names, values, strict=True)}
        return Truth.of(available)

    def mapfile(self, arguments: list[str]) -> Truth:
        options = split_options(arguments, "-d -n -s")
        records = marks.lines(self.stdin, "\0" if options.value("-d") == "" else "\n")
        self.variables[(options.operands or ["MAPFILE"])[0]] = records
        return Truth.YES

    def let(self, arguments: list[str]) -> Truth:
        for name in self.variables.keys() & re.findall(r"\w+", " ".join(arguments)):
            self.variables[name] = [UNKNOWN]
        return Truth.LIKELY


BUILTINS: dict[str, Callable[[State, list[str]], Truth]] = {
    "cd": State.cd,
    "pushd": State.pushd,
    "popd": State.popd,
    "set": State.set_options,
    "shopt": State.shopt,
    "unset": State.unset,
    "shift": State.shift,
    "trap": State.trap,
    "read": State.read,
    "mapfile": State.mapfile,
    "readarray": State.mapfile,
    "let": State.let,
    "getopts": State.let,
}
