"""A row of any bit patterns, in few symbols however long its arrays are."""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import z3

from ..rulelang import RuleSet
from ..rulelang.layout import checked_spans, excerpts, span
from ..runtime.evaluator import Evaluator, input_range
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
    """Cut wherever one of the models starts or ends a slice. All have the same row of inputs.

    Of a longer piece only the least and the greatest line are known; both are NaN if any line is.
    The least of several pieces is a symbol too. What ties it to them is slow for the solver, and
    goes to `ties` if that is given, in place of the algebra's facts.
    """

    def __init__(
        self, algebra: OnFloats, *models: RuleSet, ties: list[Truth] | None = None
    ) -> None:
        self._ties = algebra.facts if ties is None else ties
        self.algebra, self._models, self.width = algebra, models, models[0].width
        spans = [rules.span_of(item) for rules in models for item in rules.inputs]
        spans += [span(rules, excerpt) for rules in models for excerpt in excerpts(rules)]
        edges = {
            edge for s in spans for edge in (s.start, s.stop, *(s if len(s) <= _SHORT else ()))
        }
        self._edges = sorted(edges)
        self._pieces = [range(*ends) for ends in pairwise(self._edges)]
        self._folds: dict[tuple[str, range], Float] = {}
        self._extremes: dict[range, tuple[Float, Float]] = {}
        self._checks = [
            (read, input_range(rules, item))
            for rules in models
            for item in rules.inputs
            for read in checked_spans(rules).get(item.name, ())
        ]
        ranges = [_sound_ranges(rules, self._edges) for rules in models]
        for piece, own in zip(self._pieces, zip(*ranges, strict=True), strict=True):
            lows, highs = zip(*own, strict=True)
            self._add(piece, partial(algebra.reading, min(lows), max(highs)))

    @cached_property
    def sound(self) -> Truth:
        """Whether no input of the first model is at fault."""
        rules = self._models[0]
        evaluator = Evaluator(rules, self.algebra)
        _, faults = evaluator.values(self)
        return negated(any_of(faults[evaluator.slots[item.name]] for item in rules.inputs))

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
            least, greatest = self._extremes[self._pieces[self._index(part.start)]]
            self._add(part, self.algebra.unknown)
            low, high = self._extremes[part]
            inside = all_of([low >= least, high <= greatest])
            self.algebra.facts.append(any_of([least.is_nan, inside]))
        return self._extremes[part]

    def _index(self, position: int) -> int:
        return bisect_right(self._edges, position) - 1

    def _fold(self, function: str, positions: range) -> Float:
        if function == "sum" and len(positions) <= _SHORT:
            return reduce(lambda total, line: total + line, map(self.__getitem__, positions))
        if function == "sum":
            return self._long_sum(positions)
        pieces = self._pieces[self._index(positions[0]) : self._index(positions[-1]) + 1]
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


def _sound_ranges(rules: RuleSet, edges: list[int]) -> list[tuple[float, float]]:
    """For each piece, the readings that the model takes. It takes any in a line it never reads."""
    ranges, checked = [(-math.inf, math.inf)] * (len(edges) - 1), checked_spans(rules)
    for item in rules.inputs:
        for read in checked.get(item.name, [rules.span_of(item)]):
            first, last = (bisect_right(edges, at) - 1 for at in (read.start, read.stop))
            ranges[first:last] = [input_range(rules, item)] * (last - first)
    return ranges
