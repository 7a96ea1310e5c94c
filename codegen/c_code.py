"""Render steps and expressions as C."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..rulelang.model import Precision
from ..rulelang.numbers import LARGEST
from .naming import artifact_name
from .program import (
    COMPARISONS,
    Constant,
    Define,
    Finish,
    Helper,
    Node,
    Note,
    Operation,
    Program,
    Reading,
    Step,
    Update,
    Variable,
    expressions,
    nodes,
    without_dead_steps,
)
from .rendering import indented

_LINE_WIDTH = 92
# A short loop keeps its constants in registers. gcc is slow on very long loops, and on very many.
_CONSTANTS_PER_LOOP = 8
_MOST_LOOPS = 32


def comment(text: str) -> str:
    """A comment that no text can end early, nest another in, or form a trigraph in."""
    text = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    return "/* " + text.replace("\n", "\n * ") + " */"


class RowCode:
    """C for one row, with branches. `plumbing` collects the fixed functions that it calls."""

    joiners = (" && ", " || ")
    truth_type = "bool"

    def __init__(self, program: Program) -> None:
        self.precision: Precision = program.rules.precision
        self.prefix = artifact_name(program.rules).upper()
        self.real = "float" if self.precision == "float32" else "double"
        self.types = {"real": self.real, "whole": "int32_t", "truth": self.truth_type}
        self.plumbing: set[str] = set()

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
                return ["", comment(text)]
            case Define(variable, value):
                declaration = f"{'const ' * (not variable.mutable)}{self.types[variable.kind]}"
                return [f"{declaration} {variable.name} = {self.expression(value)};"]
            case Update(condition, assignments) | Finish(condition, assignments):
                owner = "result->" if isinstance(step, Finish) else ""
                lines = [
                    f"{owner}{self.variable(target)} = {self.expression(value)};"
                    for target, value in assignments
                ]
                if condition is None:
                    return lines
                leave = ["return;"] if owner else []
                return [f"if ({self.expression(condition)}) {{", *indented(lines + leave), "}"]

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
            case Operation(_, Helper() as helper, operands):
                return f"{helper.name}({', '.join(map(self.expression, operands))})"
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
            case _, [left, right]:
                # Only a sum can swallow the rounding of a product.
                exact = operator in ("*", "/", *COMPARISONS)
                return f"{self.operand(left, exact)} {operator} {self.operand(right, exact)}"
        raise TypeError(f"cannot render {operator!r}")

    def operand(self, node: Node, exact: bool = False) -> str:
        """Text for a place beside an operator. Brackets spare the reader C's precedences."""
        if _is_product(node):
            return f"({self.unrounded(node)})" if exact else self.expression(node)
        text = self.unrounded(node)
        is_infix = isinstance(node, Operation) and not self.is_call(node) and node.operator != "not"
        return f"({text})" if is_infix or (text[0] == "-" and not exact) else text

    def is_call(self, node: Operation) -> bool:
        return isinstance(node.operator, Helper) or node.operator == "is_missing"

    def select(self, condition: Node, when_true: Node, when_false: Node) -> str:
        return "{} ? {} : {}".format(*map(self.operand, (condition, when_true, when_false)))

    def variable(self, variable: Variable) -> str:
        return variable.name

    def reading(self, position: str) -> str:
        return f"inputs[{position}]"

    def call(self, function: str, *arguments: str) -> str:
        self.plumbing.add(function)
        return f"{function}({', '.join(arguments)})"

    def constant(self, node: Constant) -> str:
        value, single = node.value, self.precision == "float32"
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


class LaneCode(RowCode):
    """C for one lane of a block, from branch-free steps: nothing short-circuits."""

    joiners = (" & ", " | ")
    truth_type = "int32_t"

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.carried: dict[Variable, None] = {}

    def loops(self, steps: Sequence[Step], answer: Variable) -> list[str]:
        """The bodies of the loops over a block. `carried` gets the variables that they share."""
        # A reading is in the block already, so each loop that needs it fetches it from there.
        fetches = [s for s in steps if isinstance(s, Define) and isinstance(s.value, Reading)]
        skipped = set(map(id, fetches))
        groups = _short_loops(
            without_dead_steps([s for s in steps if id(s) not in skipped], [answer])
        )
        groups[-1].append(Update(None, ((Variable(answer.kind, "results[lane]"), answer),)))
        for group in groups:
            roots = [root for step in group for root in expressions(step)]
            read = dict.fromkeys(node for node in nodes(roots) if isinstance(node, Variable))
            group[:0] = [fetch for fetch in fetches if fetch.variable in read]
            defined = {step.variable for step in group if isinstance(step, Define)}
            self.carried |= {variable: None for variable in read if variable not in defined}
        return [self.body(group) for group in groups]

    def step(self, step: Step) -> list[str]:
        if isinstance(step, Define) and step.variable in self.carried:
            step = Update(None, ((step.variable, step.value),))
        return super().step(step)

    def variable(self, variable: Variable) -> str:
        return variable.name + "[lane]" * (variable in self.carried)

    def is_call(self, node: Operation) -> bool:
        return node.operator == "select"

    def operation(self, operator: str, operands: tuple[Node, ...]) -> str:
        if operator == "is_missing":
            return "{0} != {0}".format(self.operand(operands[0]))
        return super().operation(operator, operands)

    def operand(self, node: Node, exact: bool = False) -> str:
        # Compilers suspect a slip in `!a & b`, but not in `(!a) & b`.
        text = super().operand(node, exact)
        return f"({text})" if text[0] == "!" else text

    def select(self, condition: Node, when_true: Node, when_false: Node) -> str:
        function = "pick_real" if when_true.kind == "real" else "pick"
        return self.call(function, *map(self.expression, (condition, when_true, when_false)))

    def reading(self, position: str) -> str:
        return f"block[{position}][lane]"

    def call(self, function: str, *arguments: str) -> str:
        if function == "rounded":
            self.plumbing.add("zero")
            return f"(({arguments[0]}) + zero)"
        return super().call(function, *arguments)


def _short_loops(steps: Sequence[Step]) -> list[list[Step]]:
    """Split the steps at notes, so that a statement of the rule file stays in one loop."""
    sizes = [sum(isinstance(n, Constant) for n in nodes(expressions(step))) for step in steps]
    most = max(_CONSTANTS_PER_LOOP, sum(sizes) / _MOST_LOOPS)
    groups: list[list[Step]] = [[]]
    constants = 0
    for step, size in zip(steps, sizes, strict=True):
        if isinstance(step, Note) and constants >= most:
            groups.append([])
            constants = 0
        groups[-1].append(step)
        constants += size
    return groups


def _is_product(node: Node) -> bool:
    """Compilers turn some divisions into products, so those count too."""
    return isinstance(node, Operation) and node.operator in ("*", "/")
