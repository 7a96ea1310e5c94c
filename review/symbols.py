"""A floating-point number as a z3 bit pattern, with what is known about it."""

import math
import operator
from collections.abc import Callable
from functools import cached_property, partialmethod
from typing import TYPE_CHECKING, Any

import numpy as np
import z3

from .wholes import FALSE, TRUE, Truth, Whole, all_of, any_of, negated, truth

if TYPE_CHECKING:
    from .floats import OnFloats

_COMPARISONS = {
    operator.lt: z3.fpLT,
    operator.le: z3.fpLEQ,
    operator.gt: z3.fpGT,
    operator.ge: z3.fpGEQ,
    operator.eq: z3.fpEQ,
}


class Float:
    """Unless it is NaN it lies from `low` to `high`, wherever `given` holds.

    `shape` names what it is computed from, leaving out signs and the conditions of choices. It
    serves only to guess which values of two programs are the same.
    """

    bits: Any
    constant: Any = None

    def __init__(
        self,
        algebra: "OnFloats",
        bits: Any,
        low: float = -math.inf,
        high: float = math.inf,
        shape: frozenset[int] | None = None,
        given: Truth = TRUE,
    ) -> None:
        self.algebra, self.low, self.high, self.given = algebra, low, high, given
        if bits is not None:
            self.bits = bits
        self.shape = frozenset([self.bits.get_id()]) if shape is None else shape

    @cached_property
    def number(self) -> Any:
        return z3.fpBVToFP(self.bits, self.algebra.sort)

    @cached_property
    def is_nan(self) -> Truth:
        return z3.fpIsNaN(self.number)

    @cached_property
    def is_finite(self) -> Truth:
        return negated(any_of([self.is_nan, z3.fpIsInf(self.number)]))

    @cached_property
    def is_zero(self) -> Truth:
        return z3.fpIsZero(self.number)

    def is_like(self, other: "Float") -> Truth:
        """Equality in which +0 is -0 and all NaNs are alike."""
        if self.bits.eq(other.bits):
            return truth(True)
        return any_of([self == other, all_of([self.is_nan, other.is_nan])])

    def value_in(self, model: z3.ModelRef) -> Any:
        pattern: Any = model.eval(self.bits, model_completion=True)
        return self.algebra.with_bits(pattern.as_long())

    def _compare(self, compare: Callable[[Any, Any], Any], other: "Float") -> Truth:
        if self is other and compare is operator.eq:
            return negated(self.is_nan)
        if self.constant is not None and other.constant is not None:
            return truth(compare(self.constant, other.constant))
        if isinstance(self, Tally) and other.constant is not None:
            return self.against(compare, float(other.constant))
        if isinstance(self, Tally) and isinstance(other, Tally):
            known = negated(any_of([self.is_nan, other.is_nan]))
            return all_of([known, compare(self.used(), other.used())])
        return _COMPARISONS[compare](self.number, other.number)

    def _compute(self, sign: str, other: "Float") -> "Float":
        return self.algebra.compute(sign, self, other)

    __lt__ = partialmethod(_compare, operator.lt)
    __le__ = partialmethod(_compare, operator.le)
    __gt__ = partialmethod(_compare, operator.gt)
    __ge__ = partialmethod(_compare, operator.ge)
    __add__ = partialmethod(_compute, "+")
    __sub__ = partialmethod(_compute, "-")
    __mul__ = partialmethod(_compute, "*")
    __truediv__ = partialmethod(_compute, "/")

    def __eq__(self, other: Any) -> Truth:
        return self._compare(operator.eq, other)

    def __ne__(self, other: Any) -> Truth:
        return self.is_nan if self is other else negated(self == other)

    def __neg__(self) -> "Float":
        if self.constant is not None:
            return self.algebra.real(-self.constant)
        bits = self.bits ^ self.algebra.sign_bit
        return Float(self.algebra, bits, -self.high, -self.low, self.shape, self.given)

    def __abs__(self) -> "Float":
        if self.constant is not None:
            return self.algebra.real(abs(self.constant))
        if isinstance(self, Tally) and self.low >= 0:
            return self
        low, high = max(self.low, -self.high, 0), max(-self.low, self.high)
        bits = self.bits & (self.algebra.sign_bit - 1)
        return Float(self.algebra, bits, low, high, self.shape, self.given)


class Constant(Float):
    def __init__(self, algebra: "OnFloats", value: Any) -> None:
        self.constant, self.pattern = value, int(value.view(f"u{value.itemsize}"))
        self.is_nan, self.is_finite = truth(np.isnan(value)), truth(np.isfinite(value))
        self.is_zero = truth(value == 0)
        bits = z3.BitVecVal(self.pattern, algebra.width)
        if np.isnan(value):
            super().__init__(algebra, bits, math.inf, -math.inf, frozenset())
        else:
            shape = frozenset([hash((abs(float(value)), algebra.width))])
            super().__init__(algebra, bits, float(value), float(value), shape)


class Tally(Float):
    """A small whole number, such as a count, or NaN where `is_nan` holds. Its sums are exact."""

    def __init__(self, algebra: "OnFloats", whole: Whole, is_nan: Truth = FALSE) -> None:
        super().__init__(algebra, None, whole.low, whole.high, frozenset([-1]))
        self.whole, self.is_nan, self.is_finite = whole, is_nan, negated(is_nan)

    @cached_property
    def bits(self) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        bits = self.used().mapped(lambda value: self.algebra.real(value).bits)
        nan = self.algebra.real(math.nan).bits
        return bits if self.is_nan is FALSE else z3.If(self.is_nan, nan, bits)

    def used(self) -> Whole:
        self.algebra.sums[id(self.whole)] = self.whole
        return self.whole

    def against(self, compare: Callable[[Any, Any], Any], limit: float) -> Truth:
        passing = [n for n in range(self.whole.low, self.whole.high + 1) if compare(n, limit)]
        if not passing:
            return FALSE
        tests = [negated(self.is_nan)]
        if passing[0] > self.low:
            tests.append(self.used() >= Whole(passing[0]))
        if passing[-1] < self.high:
            tests.append(self.used() <= Whole(passing[-1]))
        return all_of(tests)
