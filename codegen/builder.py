"""Collects steps, and turns the language's formulas into helper functions."""

import inspect
from collections.abc import Callable
from typing import Any

from ..rulelang import formulas
from ..rulelang.model import Precision, Term
from ..rulelang.numbers import LARGEST, WHOLE_FROM, round_to
from ..rulelang.printer import format_statement
from .naming import Namer
from .program import CHECKS, Constant, Define, Helper, Node, Operation, Step, Variable, operation

# In helpers' names, where the language's own would clash with the C library's.
_FUNCTIONS = {
    "relu": ("relu", "x if it is positive, else 0"),
    "tanh": ("fixed_tanh", "The language's own tanh, the same on every target"),
    "sigmoid": ("fixed_sigmoid", "The language's own sigmoid, the same on every target"),
}


class Builder:
    """An algebra, as the formulas need it, whose values are expressions."""

    def __init__(self, precision: Precision, namer: Namer, outer: "Builder | None" = None) -> None:
        self.precision: Precision = precision
        self.namer = namer
        self.steps: list[Step] = []
        self._main: Builder = outer._main if outer else self
        self._helpers: dict[object, Helper] = outer._helpers if outer else {}

    def real(self, value: float) -> Constant:
        return Constant("real", round_to(self.precision, value))

    def select(self, condition: Node, when_true: Node, when_false: Node) -> Node:
        return operation("select", condition, when_true, when_false)

    def named(self, name: str, value: Node, **traits: bool) -> Variable:
        variable = Variable(value.kind, self.namer.claim(name), **traits)
        self.steps.append(Define(variable, value))
        return variable

    def minimum(self, left: Node, right: Node) -> Node:
        purpose = "The smaller of two numbers"
        return self._call("smaller", purpose, lambda b, x, y: b.select(x < y, x, y), left, right)

    def maximum(self, left: Node, right: Node) -> Node:
        purpose = "The larger of two numbers"
        return self._call("larger", purpose, lambda b, x, y: b.select(x > y, x, y), left, right)

    def function(self, name: str, argument: Node) -> Node:
        if name == "abs":
            purpose = "x without its sign"
            return self._call("magnitude", purpose, lambda b, x: b.maximum(x, -x), argument)
        return self._call(*_FUNCTIONS[name], formulas.ONE_ARGUMENT[name], argument)

    def membership(self, term: Term, value: Node) -> Node:
        def formula(builder: Builder, x: Node) -> Node:
            return formulas.membership(builder, term, x)

        name = f"{term.subject}_is_{term.label}"
        return self._call(name, format_statement(term), formula, value, is_term=True)

    def is_finite(self, value: Node) -> Node:
        def formula(builder: Builder, x: Node) -> Node:
            largest = LARGEST[self.precision]
            return operation("and", x >= builder.real(-largest), x <= builder.real(largest))

        return self._call("is_finite", "False for NaN and the infinities", formula, value)

    def is_within(self, value: Node, low: float, high: float) -> Node:
        def formula(_: Builder, x: Node, low: Node, high: Node) -> Node:
            return operation("and", x >= low, x <= high)

        ends = self.real(low), self.real(high)
        return self._call("is_within", "False for NaN too", formula, value, *ends)

    def is_whole(self, value: Node) -> Node:
        def formula(builder: Builder, x: Node) -> Node:
            shift = builder.real(WHOLE_FROM[self.precision])
            return operation("==", x + shift - shift, x)

        purpose = "For a small x >= 0: the sum has no room for a fraction, so it rounds x"
        return self._call("is_whole", purpose, formula, value)

    def _call(
        self,
        name: str,
        purpose: str,
        formula: Callable[..., Any],
        *operands: Node,
        is_term: bool = False,
    ) -> Node:
        key = (name, purpose)
        if key not in self._helpers:
            body = Builder(self.precision, Namer(), self)
            _, *names = inspect.signature(formula).parameters
            parameters = tuple(Variable("real", parameter) for parameter in names)
            result = formula(body, *parameters)
            steps = tuple(step for step in body.steps if isinstance(step, Define))
            # Named among the main function's variables, so that none of those can hide it.
            unique = name if name in CHECKS else self._main.namer.claim(name)
            self._helpers[key] = Helper(unique, purpose, parameters, steps, result, is_term)
        helper = self._helpers[key]
        return Operation(helper.result.kind, helper, operands)
