"""The ways to combine two readings."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...rulelang.model import Arithmetic, Expression, Precision
from ...runtime.evaluator import OPERATORS
from ..features import Feature
from ..scales import Scale, shortest

COST = 2
"""In conditions: one for each name."""
_WORDS = {"*": "times", "/": "per", "-": "minus", "+": "plus"}
# Readings that spread alike within this factor may well be of one kind, with a plain difference.
_ALIKE = 3
# Beyond these, a product or ratio of valid readings could leave float32's range.
_SMALLEST, _LARGEST = 1e-12, 1e12
# Times a reading whose relative spread is this much smaller, a reading is only a copy of itself.
_STEADIER = 8
_FEWEST_LEVELS, _GLANCE = 5, 60_000
_BITS = {"float32": 19, "float64": 48}


class Formula(NamedTuple):
    left: str
    sign: str
    right: str
    weight: float = 1.0
    """Of the right reading."""

    @property
    def name(self) -> str:
        return f"{self.left}_{_WORDS[self.sign]}_{self.right}"

    @property
    def operands(self) -> frozenset[str]:
        return frozenset((self.left, self.right))

    @property
    def is_plain(self) -> bool:
        return self.weight == 1 and self.sign != "+"

    @property
    def expression(self) -> Expression:
        right = self.right if self.weight == 1 else Arithmetic(self.weight, (("*", self.right),))
        return Arithmetic(self.left, ((self.sign, right),))

    def feature(self, name: str, readings: Mapping[str, np.ndarray]) -> Feature:
        left, right = readings[self.left], self.weight * readings[self.right]
        values = OPERATORS[self.sign](left, right)
        size = np.fmax(abs(left), abs(right)) if self.sign in "+-" else values
        return Feature(name, name, None, coarsened(values, size, "float32"))


def coarsened(values: np.ndarray, size: np.ndarray | float, precision: Precision) -> np.ndarray:
    """Rounded a little more coarsely than the rules will, so that no limit rests on rounding."""
    step = np.ldexp(1.0, np.frexp(size)[1] - _BITS[precision])
    return np.rint(values / step) * step


class Operand(NamedTuple):
    name: str
    spread: float
    size: float
    """The root mean square."""
    divides: bool
    """Whether all readings lie on one side of zero."""

    @classmethod
    def of(cls, feature: Feature, mean: float, spread: float) -> "Operand":
        divides = feature.values.min() > _SMALLEST or feature.values.max() < -_SMALLEST
        return cls(feature.name, spread, math.hypot(mean, spread), divides)


def can_combine(feature: Feature) -> bool:
    """A gap in an optional reading would switch off every rule on the result."""
    values = feature.values
    if feature.categories or feature.optional or not np.isfinite(values).all():
        return False
    scale = Scale.of(values[:: len(values) // _GLANCE + 1])
    in_range = scale.spread > _SMALLEST and abs(values).max() < _LARGEST
    return in_range and not scale.needs_float64(values) and len(set(values[:200])) >= _FEWEST_LEVELS


def formulas_of(one: Operand, other: Operand, kinship: float) -> Iterator[Formula]:
    """The plainest first. `kinship` is the correlation of the two."""
    if other.size > one.size:
        one, other = other, one
    ratio = one.spread / other.spread
    if 1 / _ALIKE < ratio < _ALIKE:
        yield Formula(one.name, "-", other.name)
    if 1 / _STEADIER < ratio * other.size / one.size < _STEADIER:
        yield Formula(one.name, "*", other.name)
        if other.divides or one.divides:
            top, bottom = (one, other) if other.divides else (other, one)
            yield Formula(top.name, "/", bottom.name)
    # The more alike two readings are, the more exactly they must cancel.
    weight = shortest(ratio, ratio * max(1 - kinship**2, 1e-6) ** 0.5 / 5)
    if kinship < 0.9:
        yield Formula(one.name, "+", other.name, weight)
    if weight != 1:
        yield Formula(one.name, "-", other.name, weight)
