"""Following one simple command: its assignments, its redirects and its program."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile

from driftbench_eval.detectors.shell import conditions, expansion, marks
from driftbench_eval.detectors.shell.call import Call, Result
from driftbench_eval.detectors.shell.effects import Action, SimpleCommand
from driftbench_eval.detectors.shell.jumps import SHELL_JUMPS, Jump
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.nodes import Array, Redirect, Simple, Substitution, Word
from driftbench_eval.detectors.shell.programs import run_program
from driftbench_eval.detectors.shell.programs.wrappers import unwrap
from driftbench_eval.detectors.shell.state import BUILTINS, State
from driftbench_eval.detectors.shell.truth import Truth

_ASSIGNMENT = re.compile(f"([A-Za-z_]\\w*)({marks.BARE_SET}[^=]*\\])?(\\+?)=")
_DECLARATIONS = frozenset(["export", "local", "declare", "typeset", "readonly"])


def _assignment(word: Word) -> re.Match[str] | None:
    return _ASSIGNMENT.match(word[0]) if isinstance(word[0], str) and "=" in word[0] else None


def _literal_words(node: Simple) -> list[str]:
    """The words of a command that has nothing to assign or expand, as most have not. Otherwise none."""
    words = [word[0] for word in node.words if len(word) == 1 and isinstance(word[0], str)]
    text = "".join(words)
    if not words or len(words) < len(node.words) or not text.isascii() or "~" in text:
        return []
    return [] if "=" in words[0] or words[0] == "[[" or words[0] in _DECLARATIONS else words


class Commands(State, ABC):
    """The half of the shell that runs simple commands. The other half follows the flow between them."""

    requires: int | None = None
    parent: int | None = None
    """These two are for the next `SimpleCommand`."""

    @abstractmethod
    def substitute(self, substitution: Substitution) -> str: ...

    @abstractmethod
    def script(self, source: str, arguments: Sequence[str] = (), stdin: str = "", options: str = "") -> Result: ...

    @abstractmethod
    def source(self, text: str) -> Truth: ...

    @abstractmethod
    def call_function(self, name: str, arguments: list[str]) -> Truth: ...

    def simple(self, node: Simple) -> Truth:
        self.world.spend(2 + (len(node.words) >> 2))
        if words := _literal_words(node):
            return self._start(words, node.redirects)
        assignments = [*takewhile(_assignment, node.words)]
        rest = node.words[len(assignments) :]
        name = rest[0][0] if rest else ""
        if name == "[[":
            return self._double_bracket(rest[1:-1])
        if isinstance(name, str) and name in _DECLARATIONS:
            return self._declare(name, rest[1:])
        words = [field for word in rest for field in expansion.fields(self, word)]
        if not words or not assignments:
            for word in assignments:
                self._assign(word)
            return self._start(words, node.redirects)
        # Assignments before a program last as long as it does.
        with self._setting({found[1]: "" for found in map(_assignment, assignments) if found}, keep=True):
            for word in assignments:
                self._assign(word)
            return self._start(words, node.redirects)

    @contextmanager
    def _setting(self, environment: Mapping[str, str], *, keep: bool = False) -> Iterator[None]:
        """Export variables for a while. With `keep`, they start with the values that they have."""
        before, exported = {name: self.variables.get(name, [UNKNOWN]) for name in environment}, self.exported
        self.world.spend(len(exported) >> 4)
        self.variables |= {} if keep else {name: [value] for name, value in environment.items()}
        self.exported = exported | environment.keys()
        try:
            yield
        finally:
            self.variables |= before
            self.exported = exported

    def launch(self, words: list[str], stdin: str = "") -> Result:
        """Follow a program that another starts."""
        world = self.world
        saved = self.parent, self.stdin, self.stdout, self.functions, world.cwd
        world.spend(2 + (len(words) >> 3))
        self.parent = caller = world.command
        self.stdin, self.stdout, self.functions = stdin, [], {}
        try:
            return Result(self._start(words, []), "".join(self.stdout))
        except Jump as jump:
            return Result(jump.status, "")
        finally:
            self.parent, self.stdin, self.stdout, self.functions, world.cwd = saved
            world.command = caller

    def register(self, words: list[str]) -> None:
        """Record a command, as the one that is running."""
        if not "".join(words).isascii():
            words = [marks.shown(word) for word in words]
        program, *arguments = words or [""]
        self.world.command = len(self.world.commands)
        command = SimpleCommand(program.rpartition("/")[2], tuple(arguments), self.requires, self.parent)
        self.world.commands.append(command)

    def _start(self, words: list[str], redirects: list[Redirect]) -> Truth:
        inner = unwrap(words)
        targets = self.targets(redirects) if redirects else []
        self.register(inner.words)
        if inner.words is words and not targets:
            return self._dispatch(words, functions=True)

        def run() -> Truth:
            if inner.folder is None and not inner.environment:
                return self._dispatch(inner.words, functions=inner.words is words)
            with self.world.inside(inner.folder), self._setting(inner.environment):
                return self._dispatch(inner.words, functions=False)

        return self.redirected(targets, run, lasting=words == ["exec"]) if targets else run()

    def _dispatch(self, words: list[str], *, functions: bool) -> Truth:
        if not words:
            return Truth.LIKELY
        name, arguments = words[0], words[1:]
        if functions and name in self.functions:
            return self.call_function(name, arguments)
        if name in BUILTINS:
            return BUILTINS[name](self, arguments)
        if name in SHELL_JUMPS:
            raise Jump(name, Truth.of(arguments == ["0"]) if arguments else Truth.LIKELY)
        if name == "eval":
            return self.source(" ".join(arguments))
        if name in ("source", "."):
            self.world.gone.clear()
            return self.source(Call(name, arguments, self.stdin, self.world, self).input(arguments[:1]))
        if name == "((":
            return Truth.of(arguments != ["0"] if marks.is_known("".join(arguments)) else None)
        result = run_program(Call(name, arguments, self.stdin, self.world, self))
        if name == "printf" and arguments[:1] == ["-v"] and len(arguments) > 1:
            self.variables[arguments[1]] = [result.output]
        else:
            self.stdout.append(self.world.sized(result.output))
        return result.status

    def _assign(self, word: Word) -> None:
        found = _assignment(word)
        assert found is not None
        name, index, appends = found.groups()
        before = self.variables.get(name, [])
        if isinstance(word[-1], Array):
            items = [field for item in word[-1].items for field in expansion.fields(self, item)]
            self.variables[name] = before + items if appends else items
        else:
            value = expansion.string(self, (found.string[found.end() :], *word[1:]))
            start = "".join(before[:1]) if appends else ""
            self.variables[name] = [*before, value] if index else [start + value]
        self.world.spend(len(self.variables[name]) >> 3)

    def _declare(self, keyword: str, words: list[Word]) -> Truth:
        names = []
        for word in words:
            found = _assignment(word)
            names.append(found[1] if found else expansion.string(self, word))
            if keyword == "local":
                self.shadowed.setdefault(names[-1], self.variables.get(names[-1], [UNKNOWN]))
            if found:
                self._assign(word)
        if keyword == "export" or "-x" in names:
            self.exported = self.exported | {*names}
        self.register([keyword, *names])
        return Truth.YES

    def _double_bracket(self, words: list[Word]) -> Truth:
        values: list[str] = []
        for word in words:
            glob = values[-1:] in (["=="], ["="], ["!="])
            value = expansion.pattern(self, word) if glob else expansion.string(self, word)
            values.append(UNKNOWN if value is None else value)
        self.register(["[[", *values])
        return conditions.evaluate(self.world, values, patterns=True)

    def targets(self, redirects: list[Redirect]) -> list[tuple[Redirect, str]]:
        """Each redirect with its file, or with the text that it feeds in."""
        targets = []
        for redirect in redirects:
            if redirect.operator.startswith("<<"):
                text = expansion.string(self, redirect.target)
                targets.append((redirect, text + "\n" if redirect.operator == "<<<" else text))
            else:
                names = expansion.fields(self, redirect.target)
                # A glob has to match one file alone, which the text cannot show.
                targets.append((redirect, marks.maybe(names[0]) if len(names) > 1 else "".join(names)))
        return targets

    def redirected(self, targets: list[tuple[Redirect, str]], run: Callable[[], Truth], *, lasting: bool) -> Truth:
        """Run with redirects in force. `lasting` ones, those of `exec`, stay open afterwards."""
        world, command = self.world, self.world.command
        world.spend(len(targets))
        stdin, stdout = self.stdin, self.stdout
        sink: tuple[str, bool] | None = None  # The file for standard output, and whether it is appended to.
        fed = False
        for redirect, target in targets:
            operator, descriptor = redirect.operator, redirect.descriptor or "1"
            if operator == "<>" and redirect.descriptor == "1":
                sink = target, True
                continue
            if operator.startswith("<"):
                if redirect.descriptor in ("", "0") and operator != "<&":
                    self.stdin, fed = target if operator.startswith("<<") else world.read(target), True
                continue
            if operator == ">&" and (target.isdecimal() or target == "-"):
                if descriptor == "1" and target != "1":
                    sink = self.descriptors.get(target, ""), True
                continue
            appends = operator.endswith(">>")
            if not appends:
                if operator != ">|" and "noclobber" in self.options and world.is_file(target):
                    return Truth.NO
                world.change(Action.OVERWRITE, target, "", redirect=True)
            if lasting:
                self.descriptors[descriptor] = target
                if appends and descriptor == "1":
                    world.change(Action.APPEND, target)
            elif descriptor == "1":
                sink = target, appends
            elif appends:
                world.change(Action.APPEND, target, certain=False)
        self.stdout = [] if sink else stdout
        try:
            return run()
        finally:
            written, self.stdout = "".join(self.stdout) if sink else "", stdout
            self.stdin = stdin if fed else self.stdin
            if sink and written:
                world.command = command
                self._write(*sink, written)

    def _write(self, target: str, appends: bool, text: str) -> None:
        if appends:
            self.world.change(Action.APPEND, target, text)
        elif not self.world.doubts and (path := self.world.resolve(target)) in self.world.files:
            self.world.files[path] = text
