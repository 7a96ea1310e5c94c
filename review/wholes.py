"""Truths and whole numbers as z3 terms, with constants folded."""

import operator
from collections.abc import Callable, Iterable
from functools import cached_property, partialmethod
from typing import Any, TypeAlias

import z3

Truth: TypeAlias = Any
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)


def truth(holds: object) -> Truth:
    return TRUE if holds else FALSE


def negated(condition: Truth) -> Truth:
    return truth(condition is FALSE) if condition is TRUE or condition is FALSE else ~condition


def all_of(conditions: Iterable[Truth]) -> Truth:
    return _joined(z3.And, conditions, TRUE, FALSE)


def any_of(conditions: Iterable[Truth]) -> Truth:
    return _joined(z3.Or, conditions, FALSE, TRUE)


def _joined(join: Any, conditions: Iterable[Truth], neutral: Truth, decisive: Truth) -> Truth:
    parts = [condition for condition in conditions if condition is not neutral]
    if any(part is decisive for part in parts):
        return decisive
    return join(parts) if len(parts) > 1 else (*parts, neutral)[0]


class Whole:
    """An integer: `start`, plus each part's points where its truth holds, or any other `term`.

    A flat sum lets z3 cancel what two totals share, which it cannot do through nested choices.
    """

    def __init__(self, start: int = 0, parts: tuple[tuple[Truth, int], ...] = ()) -> None:
        self.start, self.parts = start, parts
        self.low = start + sum(min(points, 0) for _, points in parts)
        self.high = start + sum(max(points, 0) for _, points in parts)
        self.is_sum = True

    @classmethod
    def of(cls, term: Any, low: int, high: int) -> "Whole":
        whole = cls()
        whole.term, whole.low, whole.high, whole.is_sum = term, low, high, False
        return whole

    @cached_property
    def term(self) -> Any:
        if not self.parts:
            return z3.IntVal(self.start)
        return z3.Sum([z3.If(holds, points, 0) for holds, points in self.parts] + [self.start])

    def __add__(self, other: "Whole") -> "Whole":
        if self.is_sum and other.is_sum:
            parts = self.parts + other.parts if other.parts else self.parts
            return Whole(self.start + other.start, parts)
        return Whole.of(self.term + other.term, self.low + other.low, self.high + other.high)

    def __neg__(self) -> "Whole":
        if self.is_sum:
            return Whole(-self.start, tuple((holds, -points) for holds, points in self.parts))
        return Whole.of(-self.term, -self.high, -self.low)

    def __sub__(self, other: "Whole") -> "Whole":
        return self + -other

    def __mul__(self, fires: Truth) -> "Whole":
        return self.where(fires, Whole())

    def where(self, condition: Truth, otherwise: "Whole") -> "Whole":
        if self.is_sum and otherwise.is_sum and self.parts is otherwise.parts:
            extra = self.start - otherwise.start
            return Whole(otherwise.start, (*self.parts, (condition, extra))) if extra else self
        term = z3.If(condition, self.term, otherwise.term)
        return Whole.of(term, min(self.low, otherwise.low), max(self.high, otherwise.high))

    def mapped(self, term_for: Callable[[int], Any]) -> Any:
        """A term of another sort, by cases."""
        result = term_for(self.low)
        for value in range(self.low + 1, self.high + 1):
            result = z3.If(self.term >= value, term_for(value), result)
        return result

    def _compare(self, compare: Callable[[Any, Any], Any], other: "Whole") -> Truth:
        if self.low == self.high and other.low == other.high:
            return truth(compare(self.low, other.low))
        return compare(self.term, other.term)

    __lt__ = partialmethod(_compare, operator.lt)
    __le__ = partialmethod(_compare, operator.le)
    __gt__ = partialmethod(_compare, operator.gt)
    __ge__ = partialmethod(_compare, operator.ge)

    def __eq__(self, other: Any) -> Truth:
        return self._compare(operator.eq, other)

    def __ne__(self, other: Any) -> Truth:
        return self._compare(operator.ne, other)
