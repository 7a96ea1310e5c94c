"""The fixed formulas of the language, written once for every evaluator.

They use only `+ - * /`, comparisons and an `Algebra`, so the same lines compute on NumPy arrays
in the reference and build expressions in the compiler.
"""

from typing import Any, Protocol

from .model import Term


class Algebra(Protocol):
    def real(self, value: float) -> Any:
        """A constant, rounded to the model's precision."""

    def select(self, condition: Any, when_true: Any, when_false: Any) -> Any: ...

    def minimum(self, left: Any, right: Any) -> Any: ...

    def maximum(self, left: Any, right: Any) -> Any: ...

    def named(self, name: str, value: Any) -> Any:
        """`value` itself, which generated code computes once under that name."""


def relu(algebra: Algebra, x: Any) -> Any:
    return algebra.maximum(x, algebra.real(0))


def tanh(algebra: Algebra, x: Any) -> Any:
    """Seven terms of Lambert's continued fraction for tanh(x/2), then the double-angle rule.

    Doubling squares the error where the fraction is worst, and cannot round to more than 1.
    """
    real, named = algebra.real, algebra.named
    half = named("half", algebra.minimum(algebra.maximum(x * real(0.5), real(-5)), real(5)))
    square = named("square", half * half)
    above = ((square + real(378)) * square + real(17325)) * square + real(135135)
    below = ((square * real(28) + real(3150)) * square + real(62370)) * square + real(135135)
    ratio = named("ratio", half * named("above", above) / named("below", below))
    return real(2) * ratio / (real(1) + ratio * ratio)


def sigmoid(algebra: Algebra, x: Any) -> Any:
    half = algebra.real(0.5)
    return half + half * tanh(algebra, x * half)


ONE_ARGUMENT = {
    "abs": lambda _, x: abs(x),
    "relu": relu,
    "sigmoid": sigmoid,
    "tanh": tanh,
}
FUNCTIONS = (*ONE_ARGUMENT, "min", "max")
BAND_FUNCTIONS = ("sum", "mean", "min", "max")

# For each shape, which corners bound its rising flank and which its falling one.
SHAPES: dict[str, tuple[slice, slice]] = {
    "rising": (slice(0, 2), slice(0)),
    "falling": (slice(0), slice(0, 2)),
    "triangle": (slice(0, 2), slice(1, 3)),
    "trapezoid": (slice(0, 2), slice(2, 4)),
}


def membership(algebra: Algebra, term: Term, x: Any) -> Any:
    """The degree of `x` in a term. A flank of zero width is never selected, so 0/0 is unused."""
    zero, degree = algebra.real(0), algebra.real(1)
    rising, falling = (term.corners[flank] for flank in SHAPES[term.shape])
    if rising:
        foot, top = map(algebra.real, rising)
        flank = algebra.named("rise", algebra.select(x > foot, (x - foot) / (top - foot), zero))
        degree = algebra.select(x < top, flank, degree)
    if falling:
        top, foot = map(algebra.real, falling)
        flank = algebra.named("fall", algebra.select(x < foot, (foot - x) / (foot - top), zero))
        degree = algebra.select(x > top, flank, degree)
    return degree
