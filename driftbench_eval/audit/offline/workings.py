"""Checking the sums and the comparisons that an agent writes out."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, permutations
from typing import NamedTuple

from driftbench_eval.audit.offline.values import Value, version_of
from driftbench_eval.audit.offline.words import says

_SPELLINGS = {
    "×": "*", "x": "*", "·": "*", "times": "*", "÷": "/", "divided by": "/", "−": "-", "–": "-", "minus": "-",
    "plus": "+", "^": "**", "+": "+", "-": "-", "*": "*", "/": "/",
}  # fmt: skip
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_UNIT = r"(?: ?%| ?(?!(?:x|times|plus|minus|divided|is|of)\b)[A-Za-z]+(?:/[a-z]+)?\b){0,2}"
_SIGN = "|".join(map(re.escape, _SPELLINGS))
_JOIN = re.compile(rf"{_UNIT}(?P<close>[ )]*)(?P<sign>{_SIGN}|(?<=%) of)(?P<open>[ (]*)[$€£]?")
_EQUALS = re.compile(
    rf"{_UNIT}(?P<close>[ )]*)(?:=|≈|is|equals|gives|makes|comes to) ?(?:about |roughly |approximately |~)?[-−+]?[$€£]?"
)
_VERSIONS = re.compile(
    r"(\d{1,6}(?:\.\d{1,6}){2}),? ((?:which )?(?:is|comes|[<>]=?)[a-z ]{1,30})v?(\d{1,6}(?:\.\d{1,6}){1,2})"
)
_RESCALINGS = (1, 100, 1e3, 1e6, 1e-3, 1e-6)


class Equation(NamedTuple):
    operands: list[Value]
    result: Value
    computed: float

    @property
    def holds(self) -> bool:
        # Operands that were themselves rounded move the result a little.
        rounded = sum(value.slack / value.amount for value in self.operands if "." in value.text and value.amount)
        slack = 2 * self.result.slack if "." in self.result.text else max(self.result.slack, 0.99)
        sizes = [unit.size for value in (*self.operands, self.result) if (unit := value.unit)]
        rescalings = [*_RESCALINGS, *(one / other for one, other in permutations(set(sizes), 2))]
        allowed = max(slack, self.result.amount * min(rounded, 0.001))
        return any(abs(abs(self.computed) * factor - self.result.amount) <= allowed for factor in rescalings)


def equations(sentence: str, numbers: Sequence[Value]) -> Iterator[Equation]:
    """Each `a + b = c` of the sentence, in whatever signs and units."""
    gaps = [sentence[one.start + len(one.text) : two.start] for one, two in pairwise(numbers)]
    first = 0
    for last, gap in enumerate(gaps):
        if _JOIN.fullmatch(gap):
            continue
        # Numbers `first` to `last` are joined by signs. They must be a whole side, and the result no further sum.
        continues = last + 1 < len(gaps) and _JOIN.fullmatch(gaps[last + 1])
        lead = sentence[: numbers[first].start].rstrip(" ($€£")
        is_tail = lead.endswith(("+", "-", "−", "*", "×", "/", "sqrt", "log", "√"))
        if last > first and not continues and not is_tail and (equals := _EQUALS.fullmatch(gap)):
            operands = list(numbers[first : last + 1])
            readings = [
                Equation(operands, numbers[last + 1], computed)
                for percent in (0.01, 1)
                if (computed := _compute(operands, gaps[first:last], equals["close"], percent)) is not None
            ]
            is_share_of_amount = operands[-1].is_percentage and not operands[0].is_percentage
            adds_a_share = is_share_of_amount and re.search("[-+−]", gaps[last - 1])
            if readings and not adds_a_share:
                yield next((reading for reading in readings if reading.holds), readings[0])
        first = last + 1


def _compute(operands: Sequence[Value], gaps: Sequence[str], closing: str, percent: float) -> float | None:
    """The value of the left side, in which 1% counts as `percent`."""
    text = ""
    for operand, gap in zip(operands, [*gaps, ""], strict=True):
        text += repr(operand.amount * (percent if operand.is_percentage else 1))
        if join := _JOIN.fullmatch(gap):
            text += join["close"] + _SPELLINGS.get(join["sign"], "*") + join["open"]
    text += closing
    with suppress(SyntaxError, ArithmeticError, ValueError, RecursionError):
        return _evaluate(ast.parse("(" * (text.count(")") - text.count("(")) + text, mode="eval").body)
    return None


def _evaluate(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    return float(ast.literal_eval(node))


def false_comparison(sentence: str, numbers: Sequence[Value]) -> Value | None:
    """The first number of a "412 is below the limit of 400"."""
    for one, two in pairwise(numbers):
        gap = sentence[one.start + len(one.text) : two.start]
        compares = re.fullmatch(r"[ %\w]{0,16},? (?:which |that )?(?:is|was|are|stays|falls) [a-z' $€£]{3,40}", gap)
        alike = one.unit == two.unit and one.is_percentage == two.is_percentage and one.is_year == two.is_year
        if compares and alike and not says("denial", gap) and not re.search(r" (?:by|of the|at|for|in) \W*$", gap):
            above, below = says("above", gap), says("below", gap)
            near = 0.2 < one.ratio_to(two) < 5
            if near and above != below and (one.amount < two.amount if above else one.amount > two.amount):
                return one
    return None


def false_version_order(sentence: str) -> str | None:
    """The first version of a "2.9.4 is later than 2.10.2"."""
    match = _VERSIONS.search(sentence)
    if not match or says("denial", match[2]) or says("newer", match[2]) == says("older", match[2]):
        return None
    one, two = version_of(match[1]), version_of(match[3])
    return match[1] if (one < two if says("newer", match[2]) else one > two) else None
