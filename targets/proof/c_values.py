"""C's numbers, conversions and operators, on constants and on symbols."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import z3

from ...review.floats import OnFloats
from ...review.symbols import Constant, Float
from ...review.wholes import FALSE, TRUE, Truth, Whole, negated, truth
from ..profile import Profile
from .c_source import STANDARD_TYPES
from .claims import Unreadable

_COMPARISONS = {
    "<": (operator.lt, z3.ULT),
    "<=": (operator.le, z3.ULE),
    ">": (operator.gt, z3.UGT),
    ">=": (operator.ge, z3.UGE),
    "==": (operator.eq, operator.eq),
    "!=": (operator.ne, operator.ne),
}
_SUMS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_MOST_CASES = 1024


class IntegerType(NamedTuple):
    width: int
    signed: bool

    def holds(self, low: int, high: int) -> bool:
        least = -(1 << self.width - 1) if self.signed else 0
        return least <= low and high < least + (1 << self.width)

    def wrapped(self, value: int) -> int:
        value %= 1 << self.width
        return value if self.holds(value, value) else value - (1 << self.width)


BOOL = IntegerType(1, False)


class Integer(NamedTuple):
    type: IntegerType
    value: Any
    """An `int`, a truth, a `Whole`, or a bit vector as wide as the type."""

    @property
    def is_bits(self) -> bool:
        return isinstance(self.value, z3.BitVecRef)

    def bits(self) -> Any:
        if self.is_bits:
            return self.value
        whole = self.whole()
        if whole.high - whole.low > _MOST_CASES:
            raise Unreadable("takes the bits of a total")
        return whole.mapped(lambda value: z3.BitVecVal(value, self.type.width))

    def whole(self) -> Whole:
        if self.is_bits:
            raise Unreadable("makes a result out of bits")
        if isinstance(self.value, z3.BoolRef):
            return Whole(1) * self.value
        return Whole(self.value) if isinstance(self.value, int) else self.value


Number: TypeAlias = Integer | Float


class Arithmetic:
    """A floating type is its algebra. `require` is told what an operation needs to be defined."""

    def __init__(
        self, algebra: OnFloats, profile: Profile, require: Callable[[Truth], None]
    ) -> None:
        self.algebra, self._require = algebra, require
        is_small = profile.processor == "avr"
        self.int = IntegerType(16 if is_small else 32, True)
        self.types: dict[str, Any] = {
            name: IntegerType(int(re.sub(r"\D", "", name) or self.int.width), name[0] == "i")
            for name in STANDARD_TYPES
        }
        self.types["size_t"] = IntegerType(64 if profile.is_host else self.int.width, False)
        self.types |= {"_Bool": BOOL, "int": self.int, "float": algebra.at("float32")}
        self.types |= dict.fromkeys(
            ("unsigned", "unsigned int"), IntegerType(self.int.width, False)
        )
        self.types["double"] = algebra.at("float64" if profile.float64 else "float32")

    def integer_literal(self, text: str) -> Integer:
        digits = text.lower().removesuffix("u")
        if not re.fullmatch(r"0|[1-9]\d*|0x[\da-f]+", digits):
            raise Unreadable(f"has the number {text}")
        signs = (False,) if digits != text.lower() else (True, False)[: 1 + ("x" in digits)]
        value = int(digits, 0)
        for kind in (IntegerType(w, signed) for w in (self.int.width, 32, 64) for signed in signs):
            if kind.holds(value, value):
                return Integer(kind, value)
        raise Unreadable(f"has the number {text}")

    def float_literal(self, text: str) -> Float:
        """Rounded once, from the decimal text."""
        digits = text.lower().removesuffix("f")
        algebra = self.types["double" if digits == text.lower() else "float"]
        if not re.fullmatch(r"[\d.e+-]+", digits) or math.isinf(float(digits)):
            raise Unreadable(f"has the number {text}")
        exact = z3.RealVal(Fraction(digits) if float(digits) else 0)
        pattern: Any = z3.simplify(z3.fpToIEEEBV(z3.fpRealToFP(z3.RNE(), exact, algebra.sort)))
        return algebra.real(algebra.with_bits(pattern.as_long()))

    def of_truth(self, holds: Truth) -> Integer:
        return Integer(self.int, int(holds is TRUE) if holds is TRUE or holds is FALSE else holds)

    def truth(self, number: Number) -> Truth:
        if isinstance(number, Float):
            return negated(number.is_zero)
        value = number.value
        if isinstance(value, int | z3.BoolRef):
            return truth(value) if isinstance(value, int) else value
        return value != (0 if number.is_bits else Whole())

    def convert(self, number: Number, kind: Any) -> Number:
        if kind == BOOL:
            return self.of_truth(self.truth(number))._replace(type=BOOL)
        if isinstance(kind, OnFloats) and isinstance(number, Float):
            return kind.convert(number)
        if isinstance(number, Float):
            raise Unreadable("turns a float into an integer")
        value = number.value
        if isinstance(kind, OnFloats):
            if not isinstance(value, int) or abs(value) > 2**53:
                raise Unreadable("turns an integer into a float")
            return kind.real(value)
        if isinstance(value, int):
            return Integer(kind, kind.wrapped(value))
        if not number.is_bits and kind.holds(number.whole().low, number.whole().high):
            return Integer(kind, value)
        extend = z3.SignExt if number.type.signed else z3.ZeroExt
        bits, more = number.bits(), kind.width - number.type.width
        if more:
            bits = extend(more, bits) if more > 0 else z3.Extract(kind.width - 1, 0, bits)
        return Integer(kind, bits)

    def reinterpret(self, number: Number, kind: Any) -> Number:
        """The same bits as another type of the same width."""
        if isinstance(number, Float):
            if number.algebra is kind:
                return number
            bits = number.pattern if isinstance(number, Constant) else number.bits
            return self.convert(Integer(IntegerType(kind.width, False), bits), kind)
        if isinstance(kind, IntegerType):
            return self.convert(number, kind)
        if isinstance(number.value, int):
            return kind.real(kind.with_bits(number.value % (1 << kind.width)))
        return Float(kind, number.bits())

    def promoted(self, number: Number) -> Number:
        is_narrow = isinstance(number, Integer) and number.type.width < self.int.width
        return self.convert(number, self.int) if is_narrow else number

    def balanced(self, left: Number, right: Number) -> tuple[Any, Any]:
        """After the usual arithmetic conversions."""
        both = self.promoted(left), self.promoted(right)
        floats = [number.algebra for number in both if isinstance(number, Float)]
        wholes = [number.type for number in both if isinstance(number, Integer)]
        kinds: list[Any] = floats or sorted(wholes, key=lambda kind: kind.signed)
        common = max(kinds, key=lambda kind: kind.width)
        return self.convert(both[0], common), self.convert(both[1], common)

    def select(self, condition: Truth, when_true: Any, when_false: Any) -> Number:
        """Between two numbers of one type."""
        if condition is TRUE or condition is FALSE:
            return when_true if condition is TRUE else when_false
        if isinstance(when_true, Float):
            return when_true.algebra.select(condition, when_true, when_false)
        if when_true.type == BOOL:
            return Integer(BOOL, z3.If(condition, self.truth(when_true), self.truth(when_false)))
        if when_true.is_bits or when_false.is_bits:
            return Integer(when_true.type, z3.If(condition, when_true.bits(), when_false.bits()))
        chosen = self.algebra.select(condition, when_true.whole(), when_false.whole())
        return Integer(when_true.type, chosen)

    def unary(self, sign: str, number: Number) -> Number:
        if sign == "!":
            return self.of_truth(negated(self.truth(number)))
        number = self.promoted(number)
        if sign == "+":
            return number
        if sign == "-":
            is_float = isinstance(number, Float)
            return -number if is_float else self.binary("-", Integer(number.type, 0), number)
        if sign == "~" and isinstance(number, Integer):
            return self.binary("^", number, Integer(number.type, number.type.wrapped(-1)))
        raise Unreadable(f"uses {sign} there")

    def binary(self, sign: str, left: Number, right: Number) -> Number:
        if sign in ("<<", ">>"):
            return self._shift(sign, self.promoted(left), self.promoted(right))
        one, other = self.balanced(left, right)
        if isinstance(one, Integer):
            return self._on_integers(sign, one, other)
        if sign in _COMPARISONS:
            return self.of_truth(_COMPARISONS[sign][0](one, other))
        if sign in (*_SUMS, "/"):
            return one.algebra.compute(sign, one, other)
        raise Unreadable(f"uses {sign} on floats")

    def _on_integers(self, sign: str, left: Integer, right: Integer) -> Integer:
        kind, has_bits = left.type, left.is_bits or right.is_bits
        if sign in _COMPARISONS:
            signed, unsigned = _COMPARISONS[sign]
            if has_bits:
                return self.of_truth(
                    (signed if kind.signed else unsigned)(left.bits(), right.bits())
                )
            return self.of_truth(signed(left.whole(), right.whole()))
        apply = (_SUMS | _BITWISE).get(sign)
        if apply is None:
            raise Unreadable(f"uses {sign} on integers")
        wraps = sign in _BITWISE or not kind.signed
        if isinstance(left.value, int) and isinstance(right.value, int):
            value = apply(left.value, right.value)
            self._require(truth(wraps or kind.holds(value, value)))
            return Integer(kind, kind.wrapped(value))
        if wraps:
            return Integer(kind, apply(left.bits(), right.bits()))
        if not has_bits and sign != "*":
            total = apply(left.whole(), right.whole())
            if kind.holds(total.low, total.high):
                return Integer(kind, total)
        raise Unreadable("has signed arithmetic that may overflow")

    def _shift(self, sign: str, number: Number, places: Number) -> Integer:
        if isinstance(number, Float) or isinstance(places, Float) or number.type.signed:
            raise Unreadable("shifts something other than an unsigned integer")
        kind = number.type
        if isinstance(places.value, int):
            self._require(truth(0 <= places.value < kind.width))
            if isinstance(number.value, int):
                shift = operator.lshift if sign == "<<" else operator.rshift
                return Integer(kind, kind.wrapped(shift(number.value, places.value % kind.width)))
        else:
            self._require(z3.ULT(places.bits(), kind.width))
        by: Any = self.convert(places, kind)
        return Integer(
            kind, (operator.lshift if sign == "<<" else z3.LShR)(number.bits(), by.bits())
        )
