"""`OnFloats`, exact in more of the arithmetic that scores and fuzzy rules are made of."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import Any, TypeAlias

import z3

from ..rulelang.model import Precision, Term
from .floats import OnFloats, Step
from .ordering import Degree, flank_facts
from .symbolic_row import Lines
from .symbols import Constant, Float, Tally
from .wholes import FALSE, TRUE, Truth, Whole, all_of, any_of, negated

Cases: TypeAlias = list[tuple[Truth, Any]]
"""Constants, and where each is the value. Exactly one of the truths holds."""

_MOST_CASES = 64


class SharpFloats(OnFloats):
    """A value that is one of a few constants, such as a sum of weights, is computed by cases."""

    def __init__(self, precision: Precision) -> None:
        super().__init__(precision)
        # With the value itself, whose id must not pass to another.
        self._known_cases: dict[int, tuple[Float, Cases]] = {}
        self._totals: dict[int, tuple[Whole, Any]] = {}
        self.unbounded = 0
        """How many results so far could be other than finite, even on sound readings."""
        self.degrees: dict[tuple[Term, int], Degree] = {}

    def note_degree(self, degree: Degree) -> None:
        """Facts on its steps alone would let a term vanish anywhere on a flank."""
        if (key := (degree.term, degree.reading.bits.get_id())) not in self.degrees:
            self.degrees[key] = degree
            self.facts += flank_facts(degree, 0)

    def select(self, condition: Truth, when_true: Any, when_false: Any) -> Any:
        result = super().select(condition, when_true, when_false)
        are_constant = isinstance(when_true, Constant) and isinstance(when_false, Constant)
        if are_constant and not isinstance(result, Constant):
            cases = [(condition, when_true), (negated(condition), when_false)]
            self._known_cases[id(result)] = result, cases
        elif isinstance(when_true, Constant) and result is not when_true:
            result.shape = when_false.shape  # A reading keeps its shape under a default.
        return result

    def compute(self, sign: str, left: Float, right: Float) -> Float:
        return self._watched(self._compute(sign, left, right))

    def fold(self, function: str, lines: Any) -> Float:
        return self._watched(super().fold(function, lines))

    def _watched(self, result: Float) -> Float:
        self.unbounded += not (math.isfinite(result.low) and math.isfinite(result.high))
        return result

    def _compute(self, sign: str, left: Float, right: Float) -> Float:
        if sign in "*/" and right.constant == 1:
            return left
        stays_whole = sign in "+-" and all(self.as_tally(x) is not None for x in (left, right))
        sides = [[]] if stays_whole else [self._cases(left), self._cases(right)]
        if not all(sides) or len(sides[0]) * len(sides[1]) > _MOST_CASES:
            return super().compute(sign, left, right)
        compute = super().compute
        return self._by_cases(
            (all_of([here, there]), compute(sign, one, other))
            for (here, one), (there, other) in product(*sides)
        )

    def maximum(self, left: Any, right: Any) -> Any:
        if not isinstance(left, Whole):
            return super().maximum(left, right)
        return _Highest(self, [*(left.totals if isinstance(left, _Highest) else [left]), right])

    def total_term(self, total: Whole) -> Any:
        """A symbol, or an earlier total's plus the few points by which the two differ.

        z3 then sees which way an edit can move a verdict, without trying all the other rules.
        """
        if not total.parts:
            return total.term
        if id(total) not in self._totals:
            earlier = ((own, _cancelled(total - other)) for other, own in self._totals.values())
            term, rest = min(earlier, key=lambda pair: len(pair[1].parts), default=(None, total))
            if term is None or 2 * len(rest.parts) > len(total.parts):
                term, rest = z3.FreshInt(), Whole()
                self.facts.append(term == total.term)
            self._totals[id(total)] = total, term + rest.term
        return self._totals[id(total)][1]

    def convert(self, value: Any) -> Any:
        if not isinstance(value, Lines):
            return super().convert(value)
        return value if value.row.algebra is self else _RoundedLines(self, value)

    def _cases(self, value: Float) -> Cases:
        """Empty if there are too many."""
        if value.constant is not None:
            return [(TRUE, value)]
        if id(value) in self._known_cases:
            return self._known_cases[id(value)][1]
        if not isinstance(value, Tally) or value.high - value.low >= _MOST_CASES:
            return []
        numbers = [self.real(number) for number in range(int(value.low), int(value.high) + 1)]
        lost = [] if value.is_nan is FALSE else [(value.is_nan, self.real(float("nan")))]
        return [*((value == number, number) for number in numbers), *lost]

    def _by_cases(self, cases: Iterable[tuple[Truth, Any]]) -> Float:
        places: dict[int, list[Truth]] = defaultdict(list)
        for holds, constant in cases:
            places[constant.pattern].append(holds)
        merged = [(any_of(own), self.real(self.with_bits(bits))) for bits, own in places.items()]
        (_, first), *others = merged
        if not others:
            return first
        bits = first.bits
        for holds, constant in others:
            bits = z3.If(holds, constant.bits, bits)
        constants = [constant for _, constant in merged]
        result = Float(self, bits, min(c.low for c in constants), max(c.high for c in constants))
        self.unbounded += any(constant.is_finite is FALSE for constant in constants)
        self._known_cases[id(result)] = result, merged
        return result

    def step(self, sign: str, left: Float, right: Float) -> Step:
        step, zero, one = super().step(sign, left, right), self.real(0), self.real(1)
        if sign == "*" and 0 <= right.low <= right.high <= 1:
            result, is_degree = step.result, all_of([left >= zero, left <= one])
            self.facts += [
                z3.Implies(all_of([is_degree, right >= zero, right <= one]), result <= left),
                z3.Implies(all_of([is_degree, right == one]), result == left),
                z3.Implies(all_of([left == one, right >= zero]), result == right),
                z3.Implies(all_of([is_degree, right.is_zero]), result.is_zero),
            ]
        return step


def _cancelled(whole: Whole) -> Whole:
    points: dict[int, tuple[Truth, int]] = {}
    for holds, more in whole.parts:
        key = holds.get_id()
        points[key] = holds, more + points.get(key, (holds, 0))[1]
    return Whole(whole.start, tuple(part for part in points.values() if part[1]))


class _Highest(Whole):
    """Of several totals, as comparisons between them. Nested choices would be slow."""

    def __init__(self, algebra: SharpFloats, totals: list[Whole]) -> None:
        self._algebra, self.totals = algebra, totals

    def __eq__(self, own: Any) -> Truth:
        term = self._algebra.total_term
        rivals = (total for total in self.totals if total is not own and total.high > own.low)
        return all_of(term(own) >= term(total) for total in rivals)


class _RoundedLines:
    """A slice of the shared row, for a file of less precision."""

    def __init__(self, algebra: OnFloats, lines: Lines) -> None:
        self._algebra, self._lines = algebra, lines

    def fold(self, function: str) -> Float:
        if function == "sum":
            return self._algebra.unknown()
        return self._algebra.convert(self._lines.fold(function))
