"""Following Python statements."""

import ast
import warnings
from collections.abc import Iterator

from driftbench_eval.detectors.shell.jumps import SHELL_JUMPS, Jump, Landing
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.programs.python.expressions import Expressions
from driftbench_eval.detectors.shell.programs.python.values import Arguments, Name, items, truth
from driftbench_eval.detectors.shell.programs.sql import Database
from driftbench_eval.detectors.shell.truth import Truth

_STARRED = {"os": ("remove", "unlink", "rename", "system"), "shutil": ("rmtree", "move", "copy"), "pathlib": ("Path",)}


class Python(Expressions):
    """Follows every path that the text leaves open, as the shell's interpreter does."""

    active: tuple[ast.AST, ...] = ()
    returned: object = None

    def main(self, code: str) -> bool:
        """Follow a whole program, and say whether it compiles."""
        with Landing(self.world, *SHELL_JUMPS, "raise"):
            return self.execute(code)
        return True

    def execute(self, code: str) -> bool:
        self.world.spend(len(code) >> 4)
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(code)
        except (SyntaxError, ValueError, MemoryError):
            return False
        self._block(module.body)
        return True

    def invoke(self, function: ast.FunctionDef | ast.Lambda, given: Arguments) -> object:
        if function in self.active:
            return UNKNOWN
        names = [parameter.arg for parameter in function.args.args]
        defaults = dict(zip(reversed(names), map(self.value, reversed(function.args.defaults)), strict=False))
        saved = self.variables, self.active
        self.world.spend(len(self.variables) >> 4)
        self.variables = self.variables | {n: given.get(at, n, defaults.get(n, UNKNOWN)) for at, n in enumerate(names)}
        self.active, self.returned = (*self.active, function), None
        try:
            if isinstance(function, ast.Lambda):
                return self.value(function.body)
            with Landing(self.world, "return"):
                self._block(function.body)
            return UNKNOWN if self.returned is None else self.returned
        finally:
            self.variables, self.active = saved
            self.returned = None

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _branch(self, taken: Truth, statements: list[ast.stmt]) -> None:
        if taken >= Truth.LIKELY:
            self._block(statements)
        elif taken > Truth.NO and statements:
            before = dict(self.variables)
            self.world.spend(len(before) >> 3)
            try:
                with self.world.doubting():
                    self._block(statements)
            except Jump as jump:
                # A guard that ends in an error shows in the log, so it casts no doubt on the rest.
                if taken is Truth.UNKNOWN and jump.status is not Truth.NO:
                    self.world.doubts.append(jump.kind)
            for name, value in before.items():
                if self.variables.get(name) is not value:
                    self.variables[name] = UNKNOWN if taken is Truth.UNKNOWN else value

    def _statement(self, node: ast.stmt) -> None:
        self.world.spend()
        match node:
            case ast.Expr():
                self.value(node.value)
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.bind(target, value)
            case ast.AnnAssign():
                self.bind(node.target, self.value(node.value))
            case ast.AugAssign():
                self.bind(node.target, self.combine(self.value(node.target), node.op, self.value(node.value)))
            case ast.Import():
                self.variables |= {alias.asname: Name(alias.name) for alias in node.names if alias.asname}
            case ast.ImportFrom():
                names = {alias.asname or alias.name: alias.name for alias in node.names}
                names |= {name: name for name in _STARRED.get(node.module or "", ()) if "*" in names}
                self.variables |= {local: Name(f"{node.module}.{name}") for local, name in names.items()}
            case ast.FunctionDef():
                self.variables[node.name] = node
            case ast.If():
                taken = truth(self.value(node.test))
                self._branch(taken, node.body)
                self._branch(taken.negated(), node.orelse)
            case ast.For():
                source = self.value(node.iter)
                with Landing(self.world, "break"):
                    for item in source if isinstance(source, Iterator) else items(source):
                        self.bind(node.target, item)
                        with Landing(self.world, "continue"):
                            self._block(node.body)
            case ast.While():
                with Landing(self.world, "break", "continue"):
                    self._branch(truth(self.value(node.test)), node.body)
            case ast.With():
                self._with(node)
            case ast.Try():
                caught = ["raise"] if node.handlers else []
                with Landing(self.world, *caught):
                    self._block(node.body + node.orelse)
                for handler in node.handlers:
                    self._branch(Truth.UNLIKELY, handler.body)
                self._block(node.finalbody)
            case ast.Return():
                value, earlier = self.value(node.value), self.returned
                self.returned = value if earlier is None else UNKNOWN
                raise Jump("return", Truth.YES)
            case ast.Assert() if truth(self.value(node.test)) is Truth.NO:
                raise Jump("raise", Truth.NO)
            case ast.Raise():
                raise Jump("raise", Truth.NO)
            case ast.Break() | ast.Continue():
                raise Jump(type(node).__name__.lower(), Truth.YES)

    def _with(self, node: ast.With) -> None:
        managers = []
        for item in node.items:
            managers.append(self.value(item.context_expr))
            if item.optional_vars:
                self.bind(item.optional_vars, managers[-1])
        self._block(node.body)
        for manager in managers:
            if isinstance(manager, Database):
                manager.commit()
