"""What the verdict does along one lever, with each turn pinned between neighbouring floats."""

from typing import Any, NamedTuple

import numpy as np

from ..ordinals import floats_at, ordinals_of
from ..samples import with_neighbours
from .inspector import FAULT
from .levers import Lever
from .trials import Settings, Trials

_MOST_GAPS, _MOST_ROUNDS = 64, 18
# Where rounding makes a verdict flicker beside a turn, stretches of fewer floats are passed over.
_FLICKER = 256
_FINE_STEPS = np.concatenate([2.0 ** -np.arange(1, 14, 0.5), np.linspace(0, 1, 33), [4, 16, 256]])
_COARSE_STEPS = 2.0 ** -np.array([0, 1, 2, 3, 4.5, 6, 8])


class Stretch(NamedTuple):
    """Settings with one verdict: the nearest, and the ends. None is as far as any is sound."""

    to: Any
    low: Any
    high: Any


class Line:
    """The lever moves, while the `others` stay as given. The points include those in `also`."""

    def __init__(self, trials: Trials, lever: Lever, others: Settings, also: Any = ()) -> None:
        self.lever, self._trials, self._others = lever, trials, others
        self.points = self._first_points(also)
        self._states = self._states_at(self.points)
        for _ in range(_MOST_ROUNDS):
            if not len(gaps := self._gaps(self._turns())):
                break
            self._split(gaps)
        self.verdicts = self._states[0]
        self.is_complete = lever.is_steady and not len(self._gaps(self._turns()))
        """Whether no turn can hide between the points, up to `unexplored`."""
        faulty = self._gaps((self.verdicts[:-1] == FAULT) & (self.verdicts[1:] == FAULT))
        self.unexplored = lever.share(self.points[[*faulty, *faulty + 1]]).min(initial=np.inf)
        """The share at which a stretch of faults begins, which might have a sound island."""

    def nearest(self, wanted: np.ndarray) -> Stretch | None:
        points, verdicts, lever = self.points, self.verdicts, self.lever
        if not len(hits := np.flatnonzero(np.isin(verdicts, wanted))):
            return None
        if lever.item.categories:
            return Stretch(*[points[hits[0]]] * 3)
        edges = np.flatnonzero(np.diff(verdicts, prepend=FAULT - 1, append=FAULT - 1))
        runs = np.searchsorted(edges, hits, "right")
        firsts, lasts, ranks = edges[runs - 1], edges[runs] - 1, ordinals_of(points)
        flickers = (ranks[lasts] < ranks[firsts] + _FLICKER) & (not lever.is_steady)
        # Far from the start, neighbouring floats have one share, so their order decides.
        steps = abs(hits - np.searchsorted(points, np.nan_to_num(lever.start)))
        best = np.lexsort((steps, lever.share(points[hits]), flickers))[0]
        to, first, last = points[hits[best]], firsts[best], lasts[best]
        has_low = to > lever.start or (verdicts[:first] != FAULT).any()
        has_high = to < lever.start or (verdicts[last + 1 :] != FAULT).any()
        return Stretch(to, points[first] if has_low else None, points[last] if has_high else None)

    def stops(self) -> np.ndarray:
        """The settings to try together with other levers: the first beyond each turn."""
        lever, points = self.lever, self.points
        if lever.item.categories:
            return points[points != lever.start]
        turns = np.flatnonzero(self._turns())
        stops = [np.where(points[turns] < lever.start, points[turns], points[turns + 1])]
        if np.isnan(lever.start):
            stops.append(points[:1])
        if not lever.is_alone:  # Its turns move with the others, so these are only guesses.
            stops += [self._around(_COARSE_STEPS), np.array(self._marks(), points.dtype)]
        found = np.unique(np.concatenate(stops).clip(*lever.bounds))
        return found[found != lever.start]

    def _first_points(self, also: Any) -> np.ndarray:
        lever, real = self.lever, self._trials.row.dtype
        if lever.item.categories:
            return np.arange(len(lever.item.categories), dtype=real)
        points = [
            np.array([0, np.nan_to_num(lever.start), *lever.bounds, *also], real),
            with_neighbours(np.array(self._marks(), real)),
            self._around(_FINE_STEPS),
        ]
        return np.unique(np.concatenate(points).clip(*lever.bounds)) + 0  # No -0.

    def _marks(self) -> list[float]:
        return [] if self.lever.is_shift else self._trials.landmarks[self.lever.item.name]

    def _around(self, shares: np.ndarray) -> np.ndarray:
        lever = self.lever
        middle = np.nan_to_num(lever.start, nan=(lever.bounds / 2).sum())
        return (middle + np.concatenate([-shares, shares]) * lever.scale).astype(lever.bounds.dtype)

    def _states_at(self, points: np.ndarray) -> np.ndarray:
        """For each point a column: its verdict, then the tests and the signs of the pivots."""
        lever, inspector = self.lever, self._trials.inspector
        rows = [self._trials.verdicts({**self._others, lever: points})]
        rows += map(inspector.degree_of, lever.tests)
        rows += (np.sign(np.nan_to_num(inspector.value_of(pivot))) for pivot in lever.pivots)
        return np.array(np.broadcast_arrays(*rows), int)

    def _turns(self) -> np.ndarray:
        return (self._states[:, :-1] != self._states[:, 1:]).any(axis=0)

    def _gaps(self, chosen: np.ndarray) -> np.ndarray:
        """Those of the chosen pairs of points that have other settings between them."""
        has_room = (np.diff(ordinals_of(self.points)) > 1) & (not self.lever.item.categories)
        return np.flatnonzero(chosen & has_room)

    def _split(self, gaps: np.ndarray) -> None:
        gaps = gaps[np.argsort(self.lever.share(self.points[gaps]))[:_MOST_GAPS]]
        ranks, parts = ordinals_of(self.points), 16 if self.lever.is_shift else 128
        # A line has the point 0, so no gap is too wide for 64 bits.
        low, width = ranks[gaps, None], (ranks[gaps + 1] - ranks[gaps])[:, None]
        inner = np.unique(low + np.minimum((width // parts + 1) * np.arange(1, parts), width - 1))
        new = floats_at(inner, self.points.dtype)
        self.points, order = np.unique(np.concatenate([self.points, new]), return_index=True)
        self._states = np.hstack([self._states, self._states_at(new)])[:, order]
