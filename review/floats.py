"""The algebra on which the reference evaluator gives z3 formulas over all bit patterns.

Comparisons, choices and counts are exact. No solver finishes a chain of IEEE multiplications, so
each result of arithmetic is a symbol that equal expressions share. `facts` bind it by its sign, its
bounds and its special values. Whatever is impossible under the facts is impossible in IEEE
arithmetic, but a solution is only a lead until the `definitions` are added too.

`symbolic_row.py` has the readings to run it on.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import z3

from ..rulelang.model import Precision
from ..rulelang.numbers import WHOLE_FROM
from ..runtime.evaluator import OPERATORS
from .symbols import Constant, Float, Tally
from .wholes import FALSE, TRUE, Truth, Whole, all_of, any_of, negated

_EXACT = {"+": z3.fpAdd, "-": z3.fpSub, "*": z3.fpMul, "/": z3.fpDiv}
_LARGEST_TALLY = 1024


class Step(NamedTuple):
    """One rounded operation."""

    sign: str
    left: Float
    right: Float
    result: Float


class OnFloats:
    def __init__(self, precision: Precision) -> None:
        self.facts: list[Truth] = []
        self.definitions: list[Truth] = []
        self.steps: dict[tuple[str, int, int], Step] = {}
        self.sums: dict[int, Whole] = {}
        """The finished counts and totals."""
        self._family: dict[Precision, OnFloats] = {}
        self._set_precision(precision)

    def _set_precision(self, precision: Precision) -> None:
        self.precision: Precision = precision
        self.width = 8 * np.dtype(precision).itemsize
        self.sort = z3.Float32() if precision == "float32" else z3.Float64()
        self.sign_bit = 1 << (self.width - 1)
        self._constants: dict[bytes, Constant] = {}
        self._conversions: dict[int, tuple[Float, Float]] = {}
        self._family[precision] = self

    def at(self, precision: Precision) -> "OnFloats":
        """For another precision, with the same symbols and facts."""
        if precision not in self._family:
            copy(self)._set_precision(precision)
        return self._family[precision]

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Forget the arithmetic that is done meanwhile, which would only slow the solver."""
        facts, steps = len(self.facts), len(self.steps)
        yield
        del self.facts[facts:], self.definitions[steps:]
        while len(self.steps) > steps:
            self.steps.popitem()

    def unknown(self, shape: frozenset[int] | None = None) -> Float:
        """Any bit pattern."""
        return Float(self, z3.FreshConst(z3.BitVecSort(self.width)), shape=shape)

    def reading(self, low: float = -math.inf, high: float = math.inf) -> Float:
        """Any bit pattern too. The bounds say what is sound, to bound what is computed from it."""
        value = self.unknown()
        value.low, value.high = self.real(low).low, self.real(high).high
        value.given = self._is_bounded(value)
        return value

    def bound(self, value: Float, low: float, high: float, sources: Sequence[Float]) -> None:
        """Record bounds that hold while its sources keep theirs."""
        value.low, value.high, value.given = low, high, all_of(x.given for x in sources)
        self.facts.append(z3.Implies(value.given, self._is_bounded(value)))

    def _is_bounded(self, value: Float) -> Truth:
        return negated(any_of([value < self.real(value.low), value > self.real(value.high)]))

    def real(self, value: Any) -> Constant:
        with np.errstate(all="ignore"):
            rounded = np.dtype(self.precision).type(value)
        if (key := rounded.tobytes()) not in self._constants:
            self._constants[key] = Constant(self, rounded)
        return self._constants[key]

    def with_bits(self, pattern: int) -> Any:
        return np.array(pattern, f"u{self.width // 8}").view(self.precision)[()]

    def convert(self, value: Float) -> Float:
        """Rounded to this algebra's precision."""
        if value.algebra is self:
            return value
        if value.constant is not None:
            return self.real(value.constant)
        if (key := value.bits.get_id()) not in self._conversions:
            result = self.unknown(value.shape)
            result.low, result.high = self.real(value.low).low, self.real(value.high).high
            result.given = value.given
            self.facts.append(result.number == z3.fpFPToFP(z3.RNE(), value.number, self.sort))
            self._conversions[key] = value, result
        return self._conversions[key][1]

    def whole(self, value: int) -> Whole:
        return Whole(value)

    def is_whole(self, value: Float) -> Truth:
        return z3.fpEQ(z3.fpRoundToIntegral(z3.RTZ(), value.number), value.number)

    def select(self, condition: Truth, when_true: Any, when_false: Any) -> Any:
        if condition is TRUE or condition is FALSE or when_true is when_false:
            return when_false if condition is FALSE else when_true
        if isinstance(when_true, Whole):
            chosen = when_true.where(condition, when_false)
            if not chosen.is_sum:
                self.sums |= {id(whole): whole for whole in (when_true, when_false)}
            return chosen
        one, other = self.as_tally(when_true), self.as_tally(when_false)
        if one is not None and other is not None:
            if one.is_nan is TRUE:
                return Tally(self, other.whole, any_of([condition, other.is_nan]))
            if other.is_nan is TRUE:
                return Tally(self, one.whole, any_of([negated(condition), one.is_nan]))
            if when_true.constant is not None and when_false.constant is not None:
                return Tally(self, one.whole.where(condition, other.whole))
        return Float(
            self,
            z3.If(condition, when_true.bits, when_false.bits),
            min(when_true.low, when_false.low),
            max(when_true.high, when_false.high),
            when_true.shape | when_false.shape,
            all_of([when_true.given, when_false.given]),
        )

    def minimum(self, left: Any, right: Any) -> Any:
        return self._extreme(min, left < right, left, right)

    def maximum(self, left: Any, right: Any) -> Any:
        return self._extreme(max, left > right, left, right)

    def _extreme(self, pick: Any, wins: Truth, left: Any, right: Any) -> Any:
        if isinstance(left, Whole):
            return self.select(wins, left, right)
        result = self.select(any_of([wins, left.is_nan]), left, right)
        if type(result) is Float and result is not left and result is not right:
            result.low, result.high = pick(left.low, right.low), pick(left.high, right.high)
        return result

    def named(self, name: str, value: Any) -> Any:
        return value

    def fold(self, function: str, lines: Any) -> Float:
        return lines.fold(function)

    def first_true(self, conditions: Sequence[Truth]) -> Sequence[Truth]:
        """Left as they are, since z3 is quickest with truths."""
        return conditions

    def compute(self, sign: str, left: Float, right: Float) -> Float:
        if left.constant is not None and right.constant is not None:
            with np.errstate(all="ignore"):
                return self.real(OPERATORS[sign](left.constant, right.constant))
        one, other = self.as_tally(left), self.as_tally(right)
        if sign in "+-" and one is not None and other is not None:
            whole = OPERATORS[sign](one.whole, other.whole)
            if max(-whole.low, whole.high) <= _LARGEST_TALLY:
                return Tally(self, whole, any_of([one.is_nan, other.is_nan]))
        operands = left.bits.get_id(), right.bits.get_id()
        key = (sign, *(sorted(operands) if sign in "+*" else operands))
        if key not in self.steps:
            self.steps[key] = self.step(sign, left, right)
        return self.steps[key].result

    def as_tally(self, value: Float) -> Tally | None:
        if isinstance(value, Tally):
            return value
        if value is self.real(math.nan):
            return Tally(self, Whole(), TRUE)
        number = math.inf if value.constant is None else value.constant
        # The round trip leaves out fractions and -0.
        if abs(number) <= _LARGEST_TALLY and self.real(int(number)) is value:
            return Tally(self, Whole(int(number)))
        return None

    def step(self, sign: str, left: Float, right: Float) -> Step:
        shapes = left.shape, right.shape
        shape = hash((sign, frozenset(shapes) if sign in "+*" else shapes))
        result = self.unknown(frozenset([shape]))
        self.definitions.append(result.number == _EXACT[sign](z3.RNE(), left.number, right.number))
        if sign == "-" and right is self.real(WHOLE_FROM[self.precision]):
            self.facts += self._rounding(left, right, result)
        self.bound(result, *self._bounds(sign, left, right), [left, right])
        self.facts += _special_values(sign, left, right, result)
        self.facts.append(z3.Implies(negated(result.is_nan), _sign_of(sign, left, right, result)))
        return Step(sign, left, right, result)

    def _rounding(self, total: Float, shift: Float, result: Float) -> Iterator[Truth]:
        """Generated code tests for a whole number with `x + shift - shift == x`."""
        for sign, x, added, summed in self.steps.values():
            if sign == "+" and added is shift and summed is total:
                is_small = all_of([x >= self.real(0), x < shift])
                yield z3.Implies(is_small, (result == x) == self.is_whole(x))

    @np.errstate(all="ignore")
    def _bounds(self, sign: str, left: Float, right: Float) -> tuple[float, float]:
        """Rounding keeps order, so the extremes lie at the corners."""
        lefts, rights = (np.array([x.low, x.high], self.precision) for x in (left, right))
        corners = OPERATORS[sign](lefts[:, None], rights)
        if np.isnan(corners).any() or (sign == "/" and right.low <= 0 <= right.high):
            return -math.inf, math.inf
        is_square = sign == "*" and left.bits.eq(right.bits)
        return float(max(corners.min(), 0 if is_square else -math.inf)), float(corners.max())


def _special_values(sign: str, left: Float, right: Float, result: Float) -> list[Truth]:
    both_finite = all_of([left.is_finite, right.is_finite])
    usable = all_of([left.is_finite, negated(right.is_zero)]) if sign == "/" else both_finite
    shrinks = sign == "/" and right.constant is not None and abs(right.constant) >= 1
    shrinks |= sign == "*" and any(
        x.constant is not None and abs(x.constant) <= 1 for x in (left, right)
    )
    return [
        z3.Implies(any_of([left.is_nan, right.is_nan]), result.is_nan),
        z3.Implies(result.is_finite, usable),
        z3.Implies(
            all_of([both_finite, usable]), result.is_finite if shrinks else negated(result.is_nan)
        ),
    ]


def _sign_of(sign: str, left: Float, right: Float, result: Float) -> Truth:
    """Of a result that is not NaN. A sum never underflows, so it is 0 only if it is exactly 0."""
    if sign in "*/":
        negative = [z3.fpIsNegative(value.number) for value in (left, right, result)]
        return negative[2] == z3.Xor(*negative[:2])
    zero, other = result.algebra.real(0), -right if sign == "+" else right
    return z3.And((result > zero) == (left > other), (result < zero) == (left < other))
