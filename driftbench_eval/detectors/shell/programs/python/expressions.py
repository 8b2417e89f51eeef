"""Evaluating Python expressions as far as their values can be known."""

import ast
from abc import ABC, abstractmethod

from driftbench_eval.detectors.shell.call import Call
from driftbench_eval.detectors.shell.jumps import Jump
from driftbench_eval.detectors.shell.marks import UNKNOWN
from driftbench_eval.detectors.shell.programs.python import library
from driftbench_eval.detectors.shell.programs.python.methods import call_method, fill
from driftbench_eval.detectors.shell.programs.python.values import (
    Arguments,
    Method,
    Name,
    Path,
    doubted,
    is_plain,
    items,
    text,
    truth,
)
from driftbench_eval.detectors.shell.truth import Truth

_EXITS = frozenset(["sys.exit", "exit", "quit", "os._exit"])
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp


class Expressions(ABC):
    """The half of the interpreter that works out values. The other half follows statements."""

    def __init__(self, call: Call, argv: list[str]) -> None:
        self.call, self.world = call, call.world
        self.variables: dict[str, object] = {"__name__": "__main__", "__file__": "".join(argv[:1]) or UNKNOWN}
        self.constants: dict[str, object] = {"sys.argv": argv, "os.sep": "/"}

    @abstractmethod
    def invoke(self, function: ast.FunctionDef | ast.Lambda, given: Arguments) -> object: ...

    @abstractmethod
    def execute(self, code: str) -> bool: ...

    def bind(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            values = (
                value if isinstance(value, list) and len(value) == len(target.elts) else [UNKNOWN] * len(target.elts)
            )
            for inner, item in zip(target.elts, values, strict=True):
                self.bind(inner, item)
        elif isinstance(target, ast.Subscript) and isinstance(owner := self.value(target.value), list):
            whole = isinstance(target.slice, ast.Slice) and not (target.slice.lower or target.slice.upper)
            owner[:] = items(value) if whole and not self.world.doubts else [*map(doubted, owner)]
        elif isinstance(target, ast.Subscript):
            self.bind(target.value, UNKNOWN)

    def value(self, node: ast.expr | None) -> object:
        self.world.spend()
        match node:
            case None:
                return None
            case ast.Constant(value=constant):
                return constant if not isinstance(constant, int) or abs(constant) < 2**63 else UNKNOWN
            case ast.Name(id=name):
                return self.variables.get(name, Name(name))
            case ast.Attribute():
                return self._attribute(self.value(node.value), node.attr)
            case ast.Call():
                return self._call(node)
            case ast.JoinedStr():
                return self.world.sized("".join(text(self.value(part)) for part in node.values))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.value(node.value)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._values(node.elts)
            case ast.Dict():
                return {
                    text(self.value(key)): self.value(item) for key, item in zip(node.keys, node.values, strict=True)
                }
            case ast.BinOp():
                return self.combine(self.value(node.left), node.op, self.value(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return truth(self.value(node.operand)).negated()
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))) if number < 2**63:
                return -number
            case ast.BoolOp():
                return self._logic(node)
            case ast.Compare(ops=[sign], comparators=[right]):
                return _compare(self.value(node.left), sign, self.value(right))
            case ast.IfExp():
                taken = truth(self.value(node.test))
                branches = ((node.body, taken), (node.orelse, taken.negated()))
                with self.world.doubting(taken is Truth.UNKNOWN):
                    sides = [self.value(side) for side, reached in branches if reached >= Truth.UNKNOWN]
                return sides[0] if len(sides) == 1 else UNKNOWN
            case ast.Subscript():
                return self._subscript(self.value(node.value), node.slice)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self._comprehend(node, 0)
            case ast.Lambda():
                return node
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        return UNKNOWN

    def combine(self, left: object, sign: ast.operator, right: object) -> object:
        if isinstance(sign, ast.Div) and Path in (type(left), type(right)):
            return Path(self.world.sized(Path.join(left, right).text))
        if isinstance(sign, ast.Add) and isinstance(left, str) and isinstance(right, str):
            return self.world.sized(left + right)
        if isinstance(sign, ast.Add) and isinstance(left, list):
            self.world.spend(len(left))
            return left + items(right)
        if isinstance(sign, ast.Mod) and isinstance(left, str):
            return fill(self.world, r"%[-\d.]{0,8}[a-z]", left, right if isinstance(right, list) else [right])
        if isinstance(sign, ast.BitOr):
            return self.world.sized(
                "|".join(side.dotted if isinstance(side, Name) else text(side) for side in (left, right))
            )
        return UNKNOWN

    def _values(self, nodes: list[ast.expr]) -> list[object]:
        values: list[object] = []
        for node in nodes:
            values += items(self.value(node.value)) if isinstance(node, ast.Starred) else [self.value(node)]
        self.world.spend(len(values) >> 2)
        return values

    def _logic(self, node: ast.BoolOp) -> Truth:
        going = Truth.YES
        for operand in node.values:
            if going > Truth.UNLIKELY:
                with self.world.doubting(going is Truth.UNKNOWN):
                    result = truth(self.value(operand))
                going = min(going, result if isinstance(node.op, ast.And) else result.negated())
        return going if isinstance(node.op, ast.And) else going.negated()

    def _attribute(self, owner: object, name: str) -> object:
        if isinstance(owner, Name):
            dotted = self.world.sized(f"{owner.dotted}.{name}")
            return self.constants.get(dotted, Name(dotted))
        if isinstance(owner, Path) and name in library.PATH_ATTRIBUTES:
            return library.PATH_ATTRIBUTES[name](owner.text)
        return Method(owner, name)

    def _subscript(self, owner: object, index: ast.expr) -> object:
        if isinstance(index, ast.Slice):
            start, stop = self.value(index.lower), self.value(index.upper)
            if not (isinstance(owner, list | str) and isinstance(start, int | None) and isinstance(stop, int | None)):
                return UNKNOWN
            if is_plain(owner) and index.step is None:
                return owner[start:stop]
            return [doubted(item) for item in owner] if isinstance(owner, list) else UNKNOWN
        key = self.value(index)
        if owner == Name("os.environ"):
            return self.call.shell.environment().get(text(key), UNKNOWN)
        if isinstance(owner, list) and isinstance(key, int) and -len(owner) <= key < len(owner):
            return owner[key] if is_plain(owner) else doubted(owner[key])
        return owner.get(text(key), UNKNOWN) if isinstance(owner, dict) else UNKNOWN

    def _comprehend(self, node: _Comprehension, depth: int) -> list[object]:
        if depth == len(node.generators):
            return [self.value(node.elt)]
        clause, results = node.generators[depth], []
        for item in items(self.value(clause.iter)):
            self.bind(clause.target, item)
            taken = min((truth(self.value(test)) for test in clause.ifs), default=Truth.YES)
            if taken > Truth.UNLIKELY:
                with self.world.doubting(taken is Truth.UNKNOWN):
                    found = self._comprehend(node, depth + 1)
                results += [*map(doubted, found)] if taken is Truth.UNKNOWN else found
        return results

    def _call(self, node: ast.Call) -> object:
        function = self.value(node.func)
        return self.apply(
            function, Arguments(self._values(node.args), {k.arg or "": self.value(k.value) for k in node.keywords})
        )

    def apply(self, function: object, given: Arguments) -> object:
        if isinstance(function, ast.FunctionDef | ast.Lambda):
            return self.invoke(function, given)
        if isinstance(function, Method):
            return call_method(self.call, function.owner, function.name, given)
        if not isinstance(function, Name):
            return UNKNOWN
        if function.dotted in _EXITS:
            raise Jump("exit", Truth.of(given.get(0, default=0) in (0, None)))
        if function.dotted == "__import__":
            return Name(given.text(0))
        if function.dotted == "getattr":
            return self._attribute(given.get(0), given.text(1))
        if function.dotted in ("exec", "eval"):
            self.execute(given.text(0))
        if function.dotted == "map":
            return [self.apply(given.get(0), Arguments([item], {})) for item in items(given.get(1))]
        if function.dotted in library.FUNCTIONS:
            return library.FUNCTIONS[function.dotted](self.call, given)
        return call_method(self.call, UNKNOWN, function.dotted.rpartition(".")[2], given)


def _compare(left: object, sign: ast.cmpop, right: object) -> Truth:
    if isinstance(right, list) and is_plain(left) and not isinstance(left, list) and left in right:
        right = [left]
    if not is_plain(left) or not is_plain(right):
        return Truth.UNKNOWN
    if isinstance(sign, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return Truth.of((left == right) == isinstance(sign, ast.Eq | ast.Is))
    if isinstance(sign, ast.In | ast.NotIn) and isinstance(right, list | str):
        found = left in right if isinstance(right, list) else text(left) in right
        return Truth.of(found == isinstance(sign, ast.In))
    return Truth.UNKNOWN
