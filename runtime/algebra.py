"""The few operations that the evaluator needs beyond Python's operators, on NumPy values."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ..rulelang.formulas import Algebra
from ..rulelang.model import Precision


class Choosing(Algebra, Protocol):
    def whole(self, value: int) -> Any:
        """A constant number of points."""

    def is_whole(self, value: Any) -> Any: ...

    def fold(self, function: str, lines: Any) -> Any:
        """The "sum" from left to right, the "min" or the "max" of a slice of the readings."""

    def first_true(self, conditions: Sequence[Any]) -> Any:
        """The position of the first true condition, or their number if none is true."""


class OnColumns:
    """Computes on whole columns; a constant stays a NumPy scalar."""

    def __init__(self, precision: Precision) -> None:
        self._real_type = np.dtype(precision).type

    def real(self, value: float) -> Any:
        return self._real_type(value)

    def convert(self, values: Any) -> Any:
        """Rounded to this precision."""
        return values.astype(self._real_type, copy=False)

    def whole(self, value: int) -> Any:
        return np.int32(value)

    def is_whole(self, value: Any) -> Any:
        return np.floor(value) == value

    def select(self, condition: Any, when_true: Any, when_false: Any) -> Any:
        return np.where(condition, when_true, when_false)

    def minimum(self, left: Any, right: Any) -> Any:
        return np.minimum(left, right)

    def maximum(self, left: Any, right: Any) -> Any:
        return np.maximum(left, right)

    def named(self, name: str, value: Any) -> Any:
        return value

    def fold(self, function: str, lines: Any) -> Any:
        # NumPy's own sum adds in pairs.
        return lines.cumsum(axis=0)[-1].copy() if function == "sum" else getattr(lines, function)(0)

    def first_true(self, conditions: Sequence[Any]) -> Any:
        # Counting the leading falses has no branch per row, unlike np.select or argmax.
        seen = np.zeros(max(map(np.shape, conditions)), bool)
        position = np.full(seen.shape, len(conditions), np.min_scalar_type(len(conditions)))
        for condition in conditions:
            if condition is not np.False_:  # Filling in a constant is slow.
                seen |= condition
            position -= seen.view(np.uint8)
        return position


class OnScalars(OnColumns):
    """Computes on one row of NumPy scalars, without the cost of making arrays of them."""

    def select(self, condition: Any, when_true: Any, when_false: Any) -> Any:
        return when_true if condition else when_false

    def minimum(self, left: Any, right: Any) -> Any:
        return left if left <= right or left != left else right

    def maximum(self, left: Any, right: Any) -> Any:
        return left if left >= right or left != left else right

    def first_true(self, conditions: Sequence[Any]) -> Any:
        return [*map(bool, conditions), True].index(True)
