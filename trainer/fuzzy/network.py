"""Fuzzy rules as a network: terms, an AND unit for each rule, and a maximum for each class."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...rulelang.formulas import SHAPES
from .descent import Bounds, Wiring

# The least weight or certainty. The language allows no zero.
FAINTEST = 0.05
RISING, FALLING = 0, 1


class Term(NamedTuple):
    """Its corners are on the standard scale of its column, and each flank has some width."""

    column: int
    shape: str
    corners: tuple[float, ...]
    reach: tuple[float, float] | None = None
    """The range in which its corners may move; None holds them still."""
    cost: int = 1

    def flanks(self) -> Mapping[int, tuple[int, int]]:
        """For each side that it has, the positions of the foot and the top among its corners."""
        return _FLANKS[self.shape]


def _flank_positions(rising: slice, falling: slice) -> dict[int, tuple[int, int]]:
    sides = {RISING: (0, 1)} if rising.stop else {}
    return sides | ({FALLING: (falling.stop - 1, falling.start)} if falling.stop else {})


_FLANKS = {shape: _flank_positions(*slices) for shape, slices in SHAPES.items()}


def crisp_term(column: int, cost: int = 1) -> Term:
    """For a column that holds 1 where a condition is true and -1 where it is false."""
    return Term(column, "rising", (0.0, 1.0), None, cost)


def reach_of(readings: np.ndarray) -> tuple[float, float]:
    """Corners may lie a little beyond the readings, for a flank that spans them all."""
    low, high = float(np.nanmin(readings)), float(np.nanmax(readings))
    return low - (high - low) / 4, high + (high - low) / 4


def narrowest(place: float) -> float:
    """The least width of a flank that float32 still resolves there."""
    return 1e-5 * max(abs(place), 0.1)


class Unit(NamedTuple):
    verdict: int
    terms: tuple[Hashable, ...]
    weights: tuple[float, ...]
    certainty: float

    def without(self, position: int) -> "Unit":
        terms, weights = (part[:position] + part[position + 1 :] for part in self[1:3])
        return self._replace(terms=terms, weights=weights)


@dataclass(frozen=True)
class Network:
    terms: Mapping[Hashable, Term]
    units: tuple[Unit, ...]

    @cached_property
    def cost(self) -> int:
        return sum(self.terms[key].cost for unit in self.units for key in unit.terms)

    def with_units(self, units: Sequence[Unit]) -> "Network":
        """Terms that no rule reads any more are dropped."""
        terms = {key: self.terms[key] for unit in units for key in unit.terms}
        return Network(terms, tuple(units))

    @cached_property
    def parameters(self) -> np.ndarray:
        """All corners, then each rule's weights and its certainty."""
        corners = [corner for term in self.terms.values() for corner in term.corners]
        return np.array(
            corners + [x for unit in self.units for x in (*unit.weights, unit.certainty)]
        )

    def with_parameters(self, parameters: np.ndarray) -> "Network":
        numbers = iter(parameters.tolist())

        def take(old: tuple[float, ...]) -> tuple[float, ...]:
            return tuple([next(numbers) for _ in old])

        terms = {key: Term(*t[:2], take(t.corners), *t[3:]) for key, t in self.terms.items()}
        units = [Unit(*unit[:2], take(unit.weights), next(numbers)) for unit in self.units]
        moved = Network(terms, tuple(units))
        vars(moved).update(wiring=self.wiring, parameters=parameters)  # As the properties would.
        return moved

    @cached_property
    def wiring(self) -> Wiring:
        flanks, entries, units, flanks_of, position = [], [], [], {}, 0
        for key, term in self.terms.items():
            first = len(flanks)
            for foot, top in term.flanks().values():
                flanks.append((term.column, position + foot, position + top))
            flanks_of[key], position = range(first, len(flanks)), position + len(term.corners)
        for unit in self.units:
            first = len(entries)
            for key in unit.terms:
                entries += zip(flanks_of[key], (position, -1), strict=False)
                position += 1
            units.append((first, len(entries), unit.verdict, position))
            position += 1
        return Wiring(_table(flanks, 3), _table(entries, 2), _table(units, 4))

    def bounds(self) -> Bounds:
        """Terms of one column stay in the order that they have now."""
        ranges, pairs = [], []
        by_column: dict[int, list[tuple[tuple[int, float], int, Term]]] = {}
        for term in self.terms.values():
            start, corners = len(ranges), term.corners
            low, high = term.reach or (np.inf, -np.inf)
            ranges += [(min(low, corner), max(high, corner)) for corner in corners]
            if len(corners) == 4:
                pairs.append((start + 1, start + 2))
            by_column.setdefault(term.column, []).append((_place(term), start, term))
        for siblings in by_column.values():
            for (_, one, lower), (_, other, upper) in combinations(sorted(siblings), 2):
                pairs += [(one + i, other + j) for i, j in ordered_corners(lower, upper)]
        ranges += [(FAINTEST, 1.0)] * (len(self.parameters) - len(ranges))
        low, high = np.array(ranges).reshape(-1, 2).T.copy()
        return Bounds(low, high, _table(pairs, 2))


def _place(term: Term) -> tuple[int, float]:
    rank = {"falling": 0, "rising": 2}.get(term.shape, 1)
    return rank, sum(term.corners) / len(term.corners)


def in_order(terms: Mapping[Hashable, Term]) -> list[Hashable]:
    """The keys of one column's terms, from low to high."""
    return sorted(terms, key=lambda key: _place(terms[key]))


def ordered_corners(lower: Term, upper: Term) -> Iterator[tuple[int, int]]:
    """The corners of two terms that say which is the lower, and are in that order now."""
    below, above = lower.flanks(), upper.flanks()
    pairs = [
        pair
        for side in below
        if side in above
        for pair in zip(below[side], above[side], strict=True)
    ]
    if FALLING in below and RISING in above:
        pairs.append((below[FALLING][1], above[RISING][1]))
    return ((i, j) for i, j in pairs if lower.corners[i] <= upper.corners[j])


def _table(rows: list[tuple[int, ...]], width: int) -> np.ndarray:
    return np.array(rows, np.int64).reshape(-1, width)
