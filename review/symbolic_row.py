"""A row of any bit patterns, in few symbols however long its arrays are."""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import z3

from ..rulelang import RuleSet
from ..rulelang.layout import checked_spans, excerpts, span
from ..runtime.evaluator import input_range
from .floats import OnFloats
from .symbols import Float
from .wholes import Truth, all_of, any_of, negated

# A slice up to this length gets a symbol for each line, so that its sum can be made exact.
_SHORT = 4


class Lines(NamedTuple):
    row: "SymbolicRow"
    positions: range

    def fold(self, function: str) -> Float:
        return self.row.fold(function, self.positions)

    def extreme_unless_nan(self, function: str) -> Float:
        """For code that may make anything of a NaN, and give either zero."""
        exact = self.fold(function)
        result = self.row.algebra.unknown(exact.shape)
        self.row.algebra.facts.append(any_of([exact.is_nan, result == exact]))
        return result

    def are_within(self, low: Float, high: Float) -> Truth:
        return all_of([self.fold("min") >= low, self.fold("max") <= high])


class SymbolicRow:
    """Cut into pieces wherever an input or a slice starts or ends.

    Of a longer piece only the least and the greatest line are known; both are NaN if any line is.
    The least of several pieces is a symbol too. What ties it to them is slow for the solver, and
    goes to `ties` if that is given, in place of the algebra's facts.
    """

    def __init__(self, algebra: OnFloats, rules: RuleSet, ties: list[Truth] | None = None) -> None:
        self.algebra, self.width = algebra, rules.width
        self._ties = algebra.facts if ties is None else ties
        spans = [*map(rules.span_of, rules.inputs), *(span(rules, x) for x in excerpts(rules))]
        short = (s for s in spans if len(s) <= _SHORT)
        self._edges = sorted({edge for s in spans for edge in (s.start, s.stop)}.union(*short))
        self._pieces = [range(*ends) for ends in pairwise(self._edges)]
        self._folds: dict[tuple[str, range], Float] = {}
        self._extremes: dict[range, tuple[Float, Float]] = {}
        self._checks: list[tuple[range, tuple[float, float]]] = []
        # A line that nothing reads may hold anything.
        limits, checked = dict.fromkeys(self._pieces, (-math.inf, math.inf)), checked_spans(rules)
        for item in rules.inputs:
            sound = input_range(rules, item)
            self._checks += [(read, sound) for read in checked.get(item.name, ())]
            for read in checked.get(item.name, [rules.span_of(item)]):
                limits |= dict.fromkeys(self._pieces_in(read), sound)
        for piece, ends in limits.items():
            self._add(piece, partial(algebra.reading, *ends))

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return Lines(self, range(place.start, place.stop))
        return self.fold("min", range(place, place + 1))

    def fold(self, function: str, positions: range) -> Float:
        if (function, positions) not in self._folds:
            value = self._folds[function, positions] = self._fold(function, positions)
            if function != "sum":
                self._follow_checks(positions, value)
        return self._folds[function, positions]

    def example(self, model: z3.ModelRef) -> np.ndarray:
        """A row with the model's readings. A long sum need not come out as the model has it."""
        row = np.zeros(self.width, self.algebra.precision)
        for piece, (least, greatest) in self._extremes.items():
            row[piece.start : piece.stop] = least.value_in(model)
            row[piece.stop - 1] = greatest.value_in(model)
        return row

    def _add(self, piece: range, symbol: Callable[[], Float]) -> None:
        least = greatest = symbol()
        if len(piece) > 1:
            greatest = symbol()
            self.algebra.facts += [least.is_nan == greatest.is_nan, negated(least > greatest)]
        self._extremes[piece] = least, greatest

    def _extremes_of(self, part: range) -> tuple[Float, Float]:
        """Of a piece, or of some lines within one."""
        if part not in self._extremes:
            least, greatest = self._extremes[self._pieces_in(part)[0]]
            self._add(part, self.algebra.unknown)
            low, high = self._extremes[part]
            inside = all_of([low >= least, high <= greatest])
            self.algebra.facts.append(any_of([least.is_nan, inside]))
        return self._extremes[part]

    def _pieces_in(self, positions: range) -> list[range]:
        first, last = (bisect_right(self._edges, at) for at in (positions[0], positions[-1]))
        return self._pieces[first - 1 : last]

    def _fold(self, function: str, positions: range) -> Float:
        if function == "sum" and len(positions) <= _SHORT:
            return reduce(lambda total, line: total + line, map(self.__getitem__, positions))
        if function == "sum":
            return self._long_sum(positions)
        pieces = self._pieces_in(positions)
        parts = (range(max(p.start, positions.start), min(p.stop, positions.stop)) for p in pieces)
        pick = self.algebra.maximum if function == "max" else self.algebra.minimum
        ends = [self._extremes_of(part)[function == "max"] for part in parts]
        if len(ends) == 1:
            return ends[0]
        result = self.algebra.reading(min(end.low for end in ends), max(end.high for end in ends))
        self._ties.append(result.bits == reduce(pick, ends).bits)
        return result

    def _follow_checks(self, positions: range, value: Float) -> None:
        """A line is sound if a slice around it is, which the ties show only after long work."""
        for checked, limits in self._checks:
            if positions[0] in checked and positions[-1] in checked:
                low, high = map(self.algebra.real, limits)
                is_sound = Lines(self, checked).are_within(low, high)
                self.algebra.facts.append(
                    z3.Implies(is_sound, all_of([value >= low, value <= high]))
                )

    def _long_sum(self, positions: range) -> Float:
        algebra, count = self.algebra, len(positions)
        total, least, greatest = (
            algebra.unknown(),
            *(self.fold(f, positions) for f in ("min", "max")),
        )
        all_finite = all_of([least.is_finite, greatest.is_finite])
        algebra.facts += [
            z3.Implies(least.is_nan, total.is_nan),
            z3.Implies(total.is_finite, all_finite),
            z3.Implies(all_finite, negated(total.is_nan)),
        ]
        # Each addition is off by half this epsilon at most, which leaves room for our own rounding.
        drift = math.expm1(count * float(np.finfo(algebra.precision).eps))
        slack = count * max(-least.low, greatest.high) * drift
        low, high = (
            algebra.real(x).constant
            for x in (count * least.low - slack, count * greatest.high + slack)
        )
        if np.isfinite([low, high]).all():
            algebra.bound(total, float(low), float(high), [least, greatest])
        return total
