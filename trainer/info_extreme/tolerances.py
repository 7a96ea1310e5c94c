"""Find each feature's tolerance: first all at once, then one limit at a time.

A tolerance is the first and the last bin inside it. One that holds every bin is idle, and its
feature is left out of the rules.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..binning import Binned
from ..kernels import kernel
from .criterion import best_limits, fit_radii

_MOST_PASSES = 8


class Containers(NamedTuple):
    worth: float
    """The mean criterion, which is negative if some class has no working area."""
    centres: np.ndarray
    """For each centre and feature, whether most of its class lies inside the tolerance."""
    radii: np.ndarray
    within: np.ndarray
    """For each centre, as `criterion` describes it."""


class Tolerances:
    def __init__(self, table: Binned, classes: np.ndarray, shares: np.ndarray, rings: bool) -> None:
        """`shares` add up to 1 in each class. Class 0 is the base, and the centre of rings."""
        self.table, self.classes, self.shares, self.rings = table, classes, shares, rings
        self.class_count = int(classes.max()) + 1
        self.cost_of_use = 0 if rings else self.class_count
        """Beside its limits, a feature is named once in the distance from each ball's centre."""
        self.idle = np.column_stack([np.zeros_like(table.counts), table.counts - 1])
        self.limits = self.idle.copy()
        self._centres = np.ones((1 if rings else self.class_count, len(self.idle)), bool)
        self._distances = np.zeros((len(self._centres), len(classes)), np.int32)

    def costs(self) -> np.ndarray:
        """For each feature, the conditions that it prints as."""
        sides = (self.limits != self.idle).sum(axis=1)
        return sides + (sides > 0) * self.cost_of_use

    def place(self, feature: int, low: int, high: int) -> None:
        _place(
            self.table.by_feature[feature], self.classes, self.shares, self.limits[feature],
            low, high, self._centres, feature, self._distances,
        )  # fmt: skip

    def containers(self) -> Containers:
        counts = _count(self._distances, self.classes, self.shares, self.class_count)
        within = np.empty((*counts.shape[:2], counts.shape[2] + 1))
        radii = np.arange(self.class_count)
        worth = fit_radii(counts, self._apart(self._centres), within, radii)
        return Containers(worth, self._centres.copy(), radii, within)

    @staticmethod
    def _apart(centres: np.ndarray) -> np.ndarray:
        return (centres[:, None] != centres).sum(axis=2)

    def place_all(self, limits: np.ndarray) -> None:
        for feature, (low, high) in enumerate(limits):
            self.place(feature, low, high)

    def aim(self, price: float) -> float:
        return self.containers().worth - price * int((self.limits != self.idle).sum())

    def tune(self, budget: int, price: float, turns: Sequence[int]) -> None:
        """Move one limit at a time while that raises the criterion by more than it costs."""
        for _ in range(_MOST_PASSES):
            before = self.limits.copy()
            for feature in turns:
                self._tune_one(feature, budget, price)
            if (self.limits == before).all():
                return

    def shake(self, budget: int, price: float, random: np.random.Generator) -> None:
        """Upset two tolerances and tune again, to get out of a corner; undo that unless it pays."""
        aim, before = self.aim(price), self.limits.copy()
        for feature in random.permutation(np.flatnonzero(self.costs()))[:2]:
            last = self.idle[feature, 1]
            edge = random.integers(last)
            self.place(
                feature, *[(0, last), (0, last), (0, edge), (edge + 1, last)][random.integers(4)]
            )
        self.tune(budget, price, random.permutation(len(before)).tolist())
        if self.aim(price) <= aim:
            self.place_all(before)

    def _tune_one(self, feature: int, budget: int, price: float) -> None:
        low, high = self.limits[feature]
        self.place(feature, *self.idle[feature])
        spare = budget - self.costs().sum() - self.cost_of_use
        counts = _count_by_bin(
            self._distances, self.classes, self.shares, self.class_count,
            self.table.by_feature[feature], self.table.counts[feature],
        )  # fmt: skip
        apart = self._apart(self._centres)
        self.place(feature, *best_limits(counts, apart, low, high, spare, price))


@kernel()
def _place(
    codes: np.ndarray,
    classes: np.ndarray,
    shares: np.ndarray,
    limits: np.ndarray,
    low: int,
    high: int,
    centres: np.ndarray,
    feature: int,
    distances: np.ndarray,
) -> None:
    """Give a feature new limits, and bring the centres and the distances up to date."""
    old_low, old_high = limits[0], limits[1]
    if (old_low, old_high) == (low, high):
        return
    inside = np.zeros(classes.max() + 1)
    for row in range(len(codes)):
        inside[classes[row]] += shares[row] * ((low <= codes[row]) & (codes[row] <= high))
    for centre in range(len(centres)):
        was, now, distance = centres[centre, feature], inside[centre] >= 0.5, distances[centre]
        for row in range(len(codes)):
            differed = ((old_low <= codes[row]) & (codes[row] <= old_high)) != was
            differs = ((low <= codes[row]) & (codes[row] <= high)) != now
            distance[row] += np.int32(differs) - np.int32(differed)
        centres[centre, feature] = now
    limits[0], limits[1] = low, high


@kernel()
def _count(
    distances: np.ndarray, classes: np.ndarray, shares: np.ndarray, class_count: int
) -> np.ndarray:
    """For each centre, class and distance, the share of the class that lies there."""
    no_bins = np.zeros(len(classes), np.uint8)
    return _count_by_bin(distances, classes, shares, class_count, no_bins, 1)[1]


@kernel()
def _count_by_bin(
    distances: np.ndarray,
    classes: np.ndarray,
    shares: np.ndarray,
    class_count: int,
    codes: np.ndarray,
    bins: int,
) -> np.ndarray:
    """The same for the rows below each bin of one feature, and last for all rows."""
    # Each class needs a ring, even if that must stay empty.
    reach = max(distances.max() + 1, class_count)
    counts = np.zeros((bins + 1, len(distances), class_count, reach))
    for centre in range(len(distances)):
        for row in range(len(codes)):
            counts[codes[row] + 1, centre, classes[row], distances[centre, row]] += shares[row]
    flat = counts.reshape(bins + 1, -1)
    for code in range(bins):
        for cell in range(flat.shape[1]):
            flat[code + 1, cell] += flat[code, cell]
    return counts
