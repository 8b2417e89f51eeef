"""The shell's arithmetic, where it reads as Python's does."""

import ast
import operator
import re
from collections.abc import Callable

from driftbench_eval.detectors.shell.marks import UNKNOWN

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),
    ast.Mod: operator.mod,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def calculate(expression: str, variables: dict[str, list[str]]) -> str:
    """The value of an expression, if it is known."""

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name):
                return int(variables[name][0][:18])
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.BinOp(left=left, op=sign, right=right):
                return int(_OPERATORS[type(sign)](value(left), value(right)))
            case ast.Compare(left=left, ops=[comparison], comparators=[right]):
                return int(_OPERATORS[type(comparison)](value(left), value(right)))
        raise ValueError

    try:
        if re.fullmatch(r"[\w\s()<>=!*/%+-]{1,200}", expression) and not re.search(r"\b\d+[a-z_]", expression):
            return str(value(ast.parse(expression.strip(), mode="eval").body))
    except (SyntaxError, ValueError, LookupError, ArithmeticError):
        pass
    # It may have assigned to any variable that it names, as `i++` does.
    for name in variables.keys() & re.findall(r"[A-Za-z_]\w*", expression):
        variables[name] = [UNKNOWN]
    return UNKNOWN
