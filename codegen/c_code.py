"""Render steps and expressions as C."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..rulelang.model import Precision
from ..rulelang.numbers import LARGEST, round_to
from .naming import artifact_name
from .program import (
    COMPARISONS,
    FOLDS,
    Assignments,
    Branch,
    Constant,
    Define,
    Finish,
    Fold,
    Helper,
    Node,
    Note,
    Operation,
    Program,
    Reading,
    Step,
    Update,
    Variable,
    Verbatim,
)
from .rendering import indented

_LINE_WIDTH = 92


def comment(text: str) -> str:
    """A comment that no text can end early, nest another in, or form a trigraph in."""
    text = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    return "/* " + text.replace("\n", "\n * ") + " */"


class RowCode:
    """C for one row, with branches. `plumbing` collects the functions that it calls."""

    joiners = (" && ", " || ")
    truth_type = "bool"

    def __init__(self, program: Program) -> None:
        self.program = program
        self.precision: Precision = program.rules.precision
        self.prefix = artifact_name(program.rules).upper()
        self.real = "float" if self.precision == "float32" else "double"
        self.types = {"real": self.real, "whole": "int32_t", "truth": self.truth_type}
        self.plumbing: set[str] = set()

    def decide(self, steps: Sequence[Step]) -> str:
        """The body of a function that fills in the whole result."""
        start = Verbatim(tuple(self.assignments("result->", self.program.fields)))
        return self.body([start, *steps]).removesuffix("\n    return;")

    def body(self, steps: Sequence[Step]) -> str:
        lines = [line for step in steps for line in self.step(step)]
        return "\n".join(indented(lines)).strip("\n")

    def helper(self, helper: Helper) -> str:
        parameters = ", ".join(f"{self.real} {parameter.name}" for parameter in helper.parameters)
        lines = [line for step in helper.steps for line in self.step(step)]
        return "\n".join(
            [
                comment(helper.purpose),
                f"static inline {self.types[helper.result.kind]} {helper.name}({parameters})",
                "{",
                *indented([*lines, f"return {self.expression(helper.result)};"]),
                "}",
            ]
        )

    def step(self, step: Step) -> list[str]:
        match step:
            case Note(text):
                return ["", comment(text)] if text else [""]
            case Define(variable, value):
                declaration = f"{'const ' * (not variable.mutable)}{self.types[variable.kind]}"
                return [f"{declaration} {variable.name} = {self.expression(value)};"]
            case Update(condition, assignments):
                return self.guarded(condition, self.assignments("", assignments))
            case Finish(condition, assignments):
                return self.guarded(condition, self.finish(assignments))
            case Branch(condition, when_true, when_false):
                lines = [f"if ({self.expression(condition)}) {{", self.body(when_true)]
                return [*lines, *(["} else {", self.body(when_false)] if when_false else []), "}"]
            case Verbatim(lines):
                return list(lines)

    def guarded(self, condition: Node | None, lines: list[str]) -> list[str]:
        if condition is None:
            return lines
        return [f"if ({self.expression(condition)}) {{", *indented(lines), "}"]

    def assignments(self, owner: str, assignments: Assignments) -> list[str]:
        return [f"{owner}{self.variable(to)} = {self.expression(new)};" for to, new in assignments]

    def finish(self, assignments: Assignments) -> list[str]:
        return [*self.assignments("result->", assignments), "return;"]

    def expression(self, node: Node) -> str:
        """Text for a place that needs no brackets."""
        text = self.unrounded(node)
        return self.call("rounded", text) if _is_product(node) else text

    def unrounded(self, node: Node) -> str:
        match node:
            case Constant():
                return self.constant(node)
            case Variable():
                return self.variable(node)
            case Reading(_, position):
                return self.reading(self.constant(position))
            case Fold(_, function, first, count, limits):
                start = f"&{self.reading(self.constant(first))}"
                return self.call(FOLDS[function], start, f"{count}u", *map(self.constant, limits))
            case Operation(_, Helper() as helper, operands):
                return self.call(helper.name, *map(self.expression, operands))
            case Operation(_, str(operator), operands):
                return self.operation(operator, operands)
        raise TypeError(f"cannot render {node!r}")

    def operation(self, operator: str, operands: tuple[Node, ...]) -> str:
        match operator, operands:
            case "select", _:
                return self.select(*operands)
            case "is_missing", [value]:
                return self.call("is_missing", self.expression(value))
            case "not" | "negate", [value]:
                return ("!" if operator == "not" else "-") + self.operand(value)
            case "and" | "or", _:
                joiner = self.joiners[operator == "or"]
                parts = [self.operand(part) for part in operands]
                if sum(map(len, parts)) + 4 * len(parts) <= _LINE_WIDTH:
                    return joiner.join(parts)
                return f"\n   {joiner}".join(part.replace("\n", "\n    ") for part in parts)
            case "+", [left, Constant("whole", value)] if value < 0:
                return f"{self.operand(left)} - {-value}"
            case "/", [left, right]:
                return self.call("divide", self.unrounded(left), self.unrounded(right))
            case _, [left, right]:
                # Only a sum can swallow the rounding of a product.
                exact = operator in ("*", *COMPARISONS)
                return f"{self.operand(left, exact)} {operator} {self.operand(right, exact)}"
        raise TypeError(f"cannot render {operator!r}")

    def operand(self, node: Node, exact: bool = False) -> str:
        """Text for a place beside an operator. Brackets spare the reader C's precedences."""
        if _is_product(node) and not exact:
            return self.expression(node)
        text = self.unrounded(node)
        is_infix = isinstance(node, Operation) and not self.is_call(node) and node.operator != "not"
        return f"({text})" if is_infix or (text[0] == "-" and not exact) else text

    def is_call(self, node: Operation) -> bool:
        return isinstance(node.operator, Helper) or node.operator in ("is_missing", "/")

    def select(self, condition: Node, when_true: Node, when_false: Node) -> str:
        return "{} ? {} : {}".format(*map(self.operand, (condition, when_true, when_false)))

    def variable(self, variable: Variable) -> str:
        return variable.name

    def reading(self, position: str) -> str:
        return f"inputs[{position}]"

    def call(self, function: str, *arguments: str) -> str:
        self.plumbing.add(function)
        return f"{function}({', '.join(arguments)})"

    def number(self, value: float) -> Constant:
        return Constant("real", round_to(self.precision, value))

    def constant(self, node: Constant) -> str:
        value, single = node.value, self.precision == "float32"
        if node.offset:
            return f"(int32_t){self.prefix}_{node.symbol} + {node.offset}"
        if node.symbol:
            return f"({self.real})" * (node.kind == "real") + f"{self.prefix}_{node.symbol}"
        if node.kind == "whole":
            return str(value)
        if math.isnan(value):
            return self.call("not_a_number")
        if abs(value) == LARGEST[self.precision]:
            return "-" * (value < 0) + ("FLT_MAX" if single else "DBL_MAX")
        # The fewest digits that a correctly rounding compiler reads back as this very number.
        shortest = np.format_float_scientific(np.float32(value)) if single else value
        return repr(float(shortest)) + "f" * single


def _is_product(node: Node) -> bool:
    """Compilers turn some divisions into products, so those count too."""
    return isinstance(node, Operation) and node.operator in ("*", "/")
