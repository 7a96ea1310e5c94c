"""The algebra on which the reference evaluator gives z3 formulas over the real numbers.

Its arithmetic is exact, not rounded, so it proves nothing. A solution is a lead, which the caller
puts through the reference on real floats.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, partialmethod, reduce
from typing import Any

import numpy as np
import z3

from ..rulelang.formulas import ONE_ARGUMENT
from ..rulelang.model import Precision
from ..rulelang.numbers import round_to
from ..runtime.stretches import Stretches


class Symbol:
    """A real number that may be NaN. `missing` is None where it cannot be."""

    def __init__(self, value: Any, missing: Any = None) -> None:
        self.value = value
        self.missing = missing

    def _either_missing(self, other: "Symbol", *more: Any) -> Any:
        reasons = [reason for reason in (self.missing, other.missing, *more) if reason is not None]
        return z3.Or(reasons) if reasons else None

    def _compare(self, compare: Callable[[Any, Any], Any], other: "Symbol") -> Any:
        holds, missing = compare(self.value, other.value), self._either_missing(other)
        return holds if missing is None else z3.And(holds, z3.Not(missing))

    def _compute(self, compute: Callable[[Any, Any], Any], other: "Symbol") -> "Symbol":
        return Symbol(compute(self.value, other.value), self._either_missing(other))

    __lt__ = partialmethod(_compare, operator.lt)
    __le__ = partialmethod(_compare, operator.le)
    __gt__ = partialmethod(_compare, operator.gt)
    __ge__ = partialmethod(_compare, operator.ge)
    __add__ = partialmethod(_compute, operator.add)
    __sub__ = partialmethod(_compute, operator.sub)

    def __eq__(self, other: Any) -> Any:
        return self._compare(operator.eq, other)

    def __ne__(self, other: Any) -> Any:
        return z3.Not(self == other)

    def __mul__(self, other: Any) -> "Symbol":
        if isinstance(other, Symbol):
            return self._compute(operator.mul, other)
        return Symbol(z3.If(other, self.value, 0))  # Points times whether a rule fires.

    def __truediv__(self, other: "Symbol") -> "Symbol":
        return Symbol(self.value / other.value, self._either_missing(other, other.value == 0))

    def __neg__(self) -> "Symbol":
        return Symbol(-self.value, self.missing)

    def __abs__(self) -> "Symbol":
        return Symbol(z3.Abs(self.value), self.missing)

    def value_in(self, model: z3.ModelRef) -> float:
        if self.missing is not None and z3.is_true(model.eval(self.missing, True)):
            return math.nan
        value: Any = model.eval(self.value, True)
        exact = value.approx(20) if isinstance(value, z3.AlgebraicNumRef) else value
        return float(exact.as_decimal(400).rstrip("?"))


class OnSymbols:
    def __init__(self, precision: Precision) -> None:
        self._precision: Precision = precision

    def real(self, value: float) -> Symbol:
        if math.isnan(value):
            return Symbol(z3.RealVal(0), z3.BoolVal(True))
        return Symbol(z3.RealVal(Fraction(round_to(self._precision, value))))

    def convert(self, value: Any) -> Any:
        return value

    def whole(self, value: int) -> Symbol:
        return Symbol(z3.IntVal(value))

    def is_whole(self, value: Symbol) -> Any:
        return z3.IsInt(value.value)

    def select(self, condition: Any, when_true: Symbol, when_false: Symbol) -> Symbol:
        value = z3.If(condition, when_true.value, when_false.value)
        if when_true.missing is None and when_false.missing is None:
            return Symbol(value)
        return Symbol(value, z3.If(condition, when_true != when_true, when_false != when_false))

    def minimum(self, left: Symbol, right: Symbol) -> Symbol:
        return left._compute(lambda a, b: z3.If(a < b, a, b), right)

    def maximum(self, left: Symbol, right: Symbol) -> Symbol:
        return left._compute(lambda a, b: z3.If(a > b, a, b), right)

    def named(self, name: str, value: Symbol) -> Symbol:
        return value

    def fold(self, function: str, lines: Sequence[Symbol]) -> Symbol:
        """One symbol stands for a whole stretch of an array."""
        times = Counter(map(id, lines))
        distinct = {id(line): line for line in lines}.values()
        if function == "sum":
            terms: list[Any] = [line * self.real(times[id(line)]) for line in distinct]
            return reduce(operator.add, terms)
        return reduce(self.minimum if function == "min" else self.maximum, distinct)

    def first_true(self, conditions: Sequence[Any]) -> Sequence[Any]:
        """Left as they are, since z3 is quickest with truths."""
        return conditions


def fresh_readings(stretches: Stretches) -> tuple[list[Symbol], Any]:
    """A symbol for each stretch, and the same as an evaluator takes them."""
    symbols = [
        Symbol(z3.FreshReal(), z3.FreshBool() if item.optional else None)
        for item in stretches.inputs
    ]
    return symbols, stretches.readings(np.array(symbols, object))


def _ramp(algebra: OnSymbols, x: Symbol, slope: float, low: float) -> Symbol:
    line = x * algebra.real(slope) + algebra.real((low + 1) / 2)
    return algebra.minimum(algebra.maximum(line, algebra.real(low)), algebra.real(1))


# The true curves are polynomials of a degree that no solver finishes. Ramps give good leads.
WITH_RAMPS = ONE_ARGUMENT | {
    "tanh": partial(_ramp, slope=1, low=-1),
    "sigmoid": partial(_ramp, slope=0.25, low=0),
}
