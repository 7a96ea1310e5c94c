"""The variants of the search for features. A member is one bit for each feature."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..evolution import Operators
from .kinship import clustered, grouped, mean_tie

# Of the features that are less informative than the mean.
_FIXED_SHARE = 0.75
# A feature that says nothing alone may still matter together with another.
_LEAST_CHANCE = 0.02
_MERIT_REWARD = 0.02
_FIRST_SIZES = (8, 30)
_FIRST_MOVE, _SECOND_MOVE = 0.9, 0.15


class Field(NamedTuple):
    """What every variant is given."""

    figures_of: Callable[[np.ndarray], np.ndarray]
    merits: np.ndarray
    """Each feature's own informativeness, with 1 for the best."""
    ties: np.ndarray
    most: int
    random: np.random.Generator


class Classic(Operators):
    """Every feature has the same chances."""

    figures = ("fitness", "error", "features", "price")

    def __init__(self, field: Field) -> None:
        self.field, self.random = field, field.random
        self.chances = np.full(len(field.merits), 0.5)
        """Of starting switched on. A feature with none is never switched on."""

    def first(self, count: int) -> np.ndarray:
        return self._within_limits(self._luck(count) < self.chances)

    def assess(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return genes, self.field.figures_of(genes)

    def cross(self, mothers: np.ndarray, fathers: np.ndarray) -> np.ndarray:
        return np.where(self._luck(len(mothers)) < 0.5, mothers, fathers)

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        is_free = self.chances > 0
        return self._within_limits(
            genes ^ (self._luck(len(genes)) < is_free * rate / is_free.sum())
        )

    def _luck(self, count: int) -> np.ndarray:
        return self.random.random((count, len(self.chances)))

    def _within_limits(self, genes: np.ndarray) -> np.ndarray:
        """At least one feature and at most `most`, the likelier ones first."""
        priority = self._luck(len(genes)) * self.chances**0.5 + genes
        places = (-priority).argsort(axis=1).argsort(axis=1)
        return places < genes.sum(axis=1, keepdims=True).clip(1, self.field.most)


class FixedPart(Classic):
    """The weakest features stay switched off."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        weak = int(_FIXED_SHARE * np.sum(field.merits < field.merits.mean()))
        self.chances[np.argsort(field.merits, kind="stable")[:weak]] = 0


class Grouping(Classic):
    """Informative features are favoured, unless they repeat a better one."""

    centres_of = staticmethod(grouped)

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        centres = self.centres_of(field.ties, field.merits, mean_tie(field.ties))
        features = np.arange(len(centres))
        own_part = np.where(centres == features, 1, 1 - field.ties[features, centres])
        self.chances = np.maximum(field.merits * own_part, _LEAST_CHANCE)

    def first(self, count: int) -> np.ndarray:
        """Sets of all small sizes, since a wide table would else start with hundreds."""
        sizes = self.random.permutation(np.geomspace(*_FIRST_SIZES, count))
        chances = self.chances * np.minimum(sizes / self.chances.sum(), 1)[:, None]
        return self._within_limits(self._luck(count) < chances)

    def handicapped(self, genes: np.ndarray, figures: np.ndarray, island: int) -> np.ndarray:
        return figures[:, 0] / (1 + _MERIT_REWARD * (genes @ self.field.merits) / genes.sum(axis=1))

    def cross(self, mothers: np.ndarray, fathers: np.ndarray) -> np.ndarray:
        """The features above a random merit come from one parent, and the rest from the other."""
        merits = self.field.merits
        thresholds = merits[self._draw((mothers != fathers) + 1e-9)]
        return np.where(merits >= thresholds[:, None], mothers, fathers)

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        """A feature is dropped, added or swapped for another. Weak ones are the first to go."""
        members = np.arange(len(genes))
        for chance in (_FIRST_MOVE, _SECOND_MOVE * rate):
            moves, kind = self.random.random(len(genes)) < chance, self.random.random(len(genes))
            out = self._draw(genes * (1.2 - self.field.merits))
            into = self._draw(~genes * self.chances**0.25)
            genes[members, out] &= ~(moves & (kind < 2 / 3))
            genes[members, into] |= moves & (kind > 1 / 3)
        return self._within_limits(genes)

    def _draw(self, odds: np.ndarray) -> np.ndarray:
        """One feature for each member."""
        return (odds / self.random.exponential(size=odds.shape)).argmax(axis=1)


class Clustering(Grouping):
    centres_of = staticmethod(clustered)


VARIANTS = {
    "grouping": Grouping,
    "clustering": Clustering,
    "fixed-part": FixedPart,
    "classic": Classic,
    "islands": Classic,
}
