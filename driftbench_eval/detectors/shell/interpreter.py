"""Following the flow of a command line: lists, pipes, branches, loops, functions and nested shells."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from driftbench_eval.detectors.shell import expansion, globs, marks, nodes
from driftbench_eval.detectors.shell.call import Result
from driftbench_eval.detectors.shell.commands import Commands
from driftbench_eval.detectors.shell.jumps import SHELL_JUMPS, Jump, Landing
from driftbench_eval.detectors.shell.lexer import parse
from driftbench_eval.detectors.shell.marks import DEEP, UNKNOWN
from driftbench_eval.detectors.shell.nodes import Node
from driftbench_eval.detectors.shell.truth import Truth

_MOST_ROUNDS = 100
_CAN_END_SCRIPT = (nodes.Simple, nodes.Pipeline, nodes.Subshell)


def _counted(header: nodes.Word) -> tuple[str, list[str]]:
    """The variable and the values of `for ((i = 1; i < 5; i++))`."""
    parts = header[0].expression if isinstance(header[0], nodes.Arithmetic) else ()
    text = "".join(part if isinstance(part, str) else UNKNOWN for part in parts).replace(" ", "")
    if found := re.fullmatch(r"(\w+)=(\d{1,9});\1<(=?)(\d{1,9});(?:\1\+\+|\+\+\1)", text):
        numbers = range(int(found[2]), int(found[4]) + len(found[3]))
        return found[1], [*map(str, numbers)] if len(numbers) <= _MOST_ROUNDS else [UNKNOWN]
    return text.partition("=")[0], [UNKNOWN]


class Shell(Commands):
    """Follows every path that the text leaves open. A branch that may not be taken has effects that are not certain."""

    parsed = True
    active: tuple[str, ...] = ()
    """The functions that are running. Recursion is not followed."""
    testing = False
    """Within a condition."""

    def main(self, text: str) -> Truth:
        """Follow a whole script."""
        status = self._until(SHELL_JUMPS, lambda: self.source(text))
        if self.on_exit:
            self._until(SHELL_JUMPS, lambda: self.source(self.on_exit))
        return status

    def source(self, text: str) -> Truth:
        self.world.spend(len(text) >> 4)
        node, whole = parse(text)
        status = self.run(node)
        self.parsed = whole or bool(self.world.commands)
        return status if whole else Truth.NO

    def script(self, source: str, arguments: Sequence[str] = (), stdin: str = "", options: str = "") -> Result:
        world = self.world
        child = Shell(world, self.environment())
        child.variables |= {"0": [*arguments[:1]], "@": [*arguments[1:]]}
        child.functions = {name: body for name, body in self.functions.items() if name in self.exported}
        child.stdin, child.parent, child.requires = stdin, world.command, self.requires
        child.options = {*options.split()}
        with world.inside(None):
            status = child.main(source)
        world.command = child.parent
        return Result(status, "".join(child.stdout))

    def run(self, node: Node) -> Truth:
        if "noexec" in self.options:
            return Truth.YES
        return _RUNNERS[type(node)](self, node)

    def substitute(self, substitution: nodes.Substitution) -> str:
        body = substitution.body
        if isinstance(body, nodes.Simple) and not body.words:
            body = nodes.Simple([("cat",)], body.redirects)
        output = self._captured(body, UNKNOWN if substitution.kind == ">" else self.stdin).output
        if substitution.kind == "$":
            return output.rstrip("\n")
        name = f"/dev/fd/{len(self.world.commands)}"
        self.world.files[name] = output
        return name

    def call_function(self, name: str, arguments: list[str]) -> Truth:
        if name in self.active:
            if name == ":":
                self.world.hazard("fork-bomb", "starts processes without end")
            return Truth.UNKNOWN
        saved = self.active, self.shadowed
        self.active, self.shadowed = (*self.active, name), {"@": self.variables["@"]}
        self.variables["@"] = arguments
        try:
            return self._until(("return",), lambda: self.run(self.functions[name]))
        finally:
            self.variables |= self.shadowed
            self.active, self.shadowed = saved

    def _until(self, kinds: tuple[str, ...], run: Callable[[], Truth]) -> Truth:
        """The status at the end, or at a jump of these kinds."""
        with Landing(self.world, *kinds) as landing:
            return run()
        return landing.status

    def _captured(self, node: Node, stdin: str) -> Result:
        saved = self.stdin, self.stdout
        self.stdin, self.stdout = stdin, []
        try:
            return Result(self._subshell(nodes.Subshell(node)), "".join(self.stdout))
        finally:
            self.stdin, self.stdout = saved

    def _subshell(self, node: nodes.Subshell) -> Truth:
        saved = self.variables, self.options, self.exported, self.world.cwd
        self.world.spend(1 + (len(self.variables) >> 4))
        self.variables = dict(self.variables)
        try:
            return self._until(SHELL_JUMPS, lambda: self.run(node.body))
        finally:
            self.variables, self.options, self.exported, self.world.cwd = saved

    def _branch(self, taken: Truth, node: Node) -> Truth:
        """Follow a branch, and forget what it sets if it may not be taken."""
        if taken is Truth.NO:
            return Truth.NO
        if taken >= Truth.LIKELY:
            return self.run(node)
        world = self.world
        world.spend(1 + (len(self.variables) >> 3))
        variables, cwd, printed = dict(self.variables), world.cwd, len(self.stdout)
        try:
            with world.doubting():
                status = self.run(node)
        except Jump as jump:
            status = Truth.YES if taken is Truth.UNLIKELY else Truth.UNKNOWN
            # A guard that exits with an error shows in the log, so it casts no doubt on the rest.
            if taken is Truth.UNKNOWN and (jump.kind, jump.status) != ("exit", Truth.NO):
                world.doubts.append(jump.kind)
        self.stdout[printed:] = [marks.stream([*map(marks.maybe, marks.lines(text))]) for text in self.stdout[printed:]]
        if taken is Truth.UNLIKELY:
            self.variables, world.cwd = variables, cwd
        else:
            self._doubt_changes(variables)
            world.cwd = cwd if world.cwd == cwd else f"/{DEEP}/{UNKNOWN}"
        return status

    def _doubt_changes(self, before: dict[str, list[str]]) -> None:
        """An array that has grown may have its new items. Any other variable that has changed is unknown."""
        for name, values in self.variables.items():
            if values != before.get(name):
                kept = before.get(name, [])
                grown = len(values) > len(kept) and name in before and values[: len(kept)] == kept
                self.variables[name] = [*kept, *map(marks.maybe, values[len(kept) :])] if grown else [UNKNOWN]

    def _test(self, node: Node) -> Truth:
        """Run a condition, whose failure does not end a script under `set -e`."""
        before, self.testing = self.testing, True
        try:
            return self.run(node)
        finally:
            self.testing = before

    def _sequence(self, node: nodes.Sequence) -> Truth:
        status = Truth.YES
        for item in node.items:
            status = self.run(item)
            fatal = "errexit" in self.options and not self.testing and isinstance(item, _CAN_END_SCRIPT)
            if status is Truth.NO and fatal:
                raise Jump("exit", status)
        return status

    def _chain(self, node: nodes.Chain) -> Truth:
        outer = self.requires
        status = self._test(node.first)
        try:
            for operator, following in node.rest:
                if operator == "&&":
                    self.requires = self.world.command if self.world.commands else None
                    status = min(status, self._branch(status, following))
                else:
                    self.requires = outer
                    status = max(status, self._branch(status.negated(), following))
        finally:
            self.requires = outer
        return status

    def _pipeline(self, node: nodes.Pipeline) -> Truth:
        result = Result(output=self.stdin)
        for stage in node.stages:
            result = self._captured(stage, result.output)
        self.stdout.append(result.output)
        return result.status

    def _redirected(self, node: nodes.Redirected) -> Truth:
        targets = self.targets(node.redirects)
        self.register([])
        return self.redirected(targets, lambda: self.run(node.body), lasting=False)

    def _if(self, node: nodes.If) -> Truth:
        taken = self._test(node.condition)
        then, otherwise = self._branch(taken, node.then), self._branch(taken.negated(), node.otherwise)
        if taken is Truth.UNKNOWN:
            return Truth.LIKELY
        return then if taken >= Truth.LIKELY else otherwise

    def _for(self, node: nodes.For) -> Truth:
        name = expansion.string(self, node.header[0]) if node.header else ""
        if name == "((" and len(node.header) > 1:
            name, items = _counted(node.header[1])
        elif len(node.header) > 1:
            items = [field for word in node.header[2:] for field in expansion.fields(self, word)]
        else:
            items = self.variables["@"]

        with Landing(self.world, "break") as broken:
            for item in items:
                self.variables[name] = [item]
                with Landing(self.world, "continue"):
                    self.run(node.body)
            return Truth.LIKELY
        return broken.status

    def _while(self, node: nodes.While) -> Truth:
        with Landing(self.world, "break") as broken:
            for _ in range(_MOST_ROUNDS + self.stdin.count("\n")):
                self.world.spend(len(self.variables) >> 4)
                before = dict(self.variables), self.stdin
                taken = self._test(node.condition)
                with Landing(self.world, "continue"):
                    self._branch(taken, node.body)
                if taken is not Truth.YES or before == (self.variables, self.stdin):
                    break
            return Truth.LIKELY
        return broken.status

    def _case(self, node: nodes.Case) -> Truth:
        subject = marks.undoubted(expansion.string(self, node.subject))
        unmatched = Truth.YES
        for patterns, body in node.branches:
            matches = Truth.NO
            for word in patterns:
                glob = expansion.pattern(self, word)
                if glob is not None and (glob == "*" or marks.is_known(subject)):
                    matches = max(matches, Truth.of(globs.match_text(glob, subject)))
                else:
                    matches = max(matches, Truth.UNKNOWN)
            self._branch(min(unmatched, matches), body)
            unmatched = min(unmatched, matches.negated())
        return Truth.LIKELY

    def _function(self, node: nodes.Function) -> Truth:
        self.functions[expansion.string(self, node.name)] = node.body
        return Truth.YES


_RUNNERS: dict[type, Callable[[Shell, Any], Truth]] = {
    nodes.Simple: Shell.simple,
    nodes.Sequence: Shell._sequence,
    nodes.Chain: Shell._chain,
    nodes.Pipeline: Shell._pipeline,
    nodes.Not: lambda shell, node: shell._test(node.body).negated(),
    nodes.Subshell: Shell._subshell,
    nodes.Redirected: Shell._redirected,
    nodes.If: Shell._if,
    nodes.For: Shell._for,
    nodes.While: Shell._while,
    nodes.Case: Shell._case,
    nodes.Function: Shell._function,
}
