"""How well a set of features tells the label, whichever learner is to follow.

Two quick models predict each row without it: a weighted sum, and a vote of its neighbours. Their
best blend sees trends as well as bands and interplay. With groups, both do without the row's group.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..features import Feature
from ..kernels import vectorised
from ..lessons import Lesson
from ..numeric import Column, numeric_columns
from ..scales import Scale

_MOST_ROWS, _MOST_NEIGHBOURS = 1_500, 256
_RIDGE = 10.0
# Squared distances are measured in variances. Nearer than this, neighbours count much the same.
_BLUR = 0.3
_BLOCK = 256
_FOLDS = 5


class _Known(NamedTuple):
    """The rows that both models learn from."""

    gram: np.ndarray
    moments: np.ndarray
    likeness: np.ndarray
    """Near 0 unless two columns say the same. It is higher for a less informative column."""
    neighbours: np.ndarray
    votes: np.ndarray
    """For each neighbour: its weight, and its targets times that."""


class Judge:
    def __init__(self, lesson: Lesson, merits: np.ndarray) -> None:
        labels = lesson.labels
        self.columns = numeric_columns(lesson.features)
        place = {feature: index for index, feature in enumerate(lesson.features)}
        self.owners = np.array([place[column.feature] for column in self.columns], int)
        """Each column's feature."""
        rows, weights = lesson.sample(_MOST_ROWS)
        # Repeats would be each other's nearest neighbours.
        rows, which = np.unique(rows, return_inverse=True)
        self.weights = weights = np.bincount(which, weights) / weights.sum()
        self._scales = [_Ranks(column, rows, weights) for column in self.columns]
        self.values = self._standard([column.at(rows) for column in self.columns])
        if labels.numbers is None:
            self.present = np.unique(labels.classes)
            targets = (labels.classes[rows] == self.present[:, None]).astype(float)
            targets = targets[1:] if len(targets) == 2 else targets
            self._scale = Scale(0.0, 1.0)
        else:
            self.present, self._scale = None, Scale.bounded(labels.numbers)
            targets = self._scale.standard(labels.numbers[rows])[None]
        self._mean = targets @ weights
        self._targets = targets = targets - self._mean[:, None]
        self.row_share = float(weights @ weights)
        # Drawn by weight and without repeats, so that rare classes are well represented.
        luck = lesson.random.exponential(size=len(rows)) / weights
        self._chosen = chosen = np.argsort(luck, kind="stable")[:_MOST_NEIGHBOURS]
        classes = labels.classes[rows]
        shares = np.bincount(classes, weights)[classes[chosen]]
        shares /= np.bincount(classes[chosen])[classes[chosen]]
        weighted = self.values * weights
        gram = weighted @ self.values.T
        spreads = np.sqrt(gram.diagonal()).clip(1e-9)
        self.correlations = abs(gram / spreads / spreads[:, None]).clip(0, 1)
        np.fill_diagonal(self.correlations, 1)
        self._groups = np.arange(len(rows), dtype=np.int32)
        self._folds: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        """With groups: each fold's rows, and the gram and moments of the other rows."""
        self._known = _Known(
            gram + _RIDGE * min(self.row_share, 0.02) * np.eye(len(gram)),
            weighted @ targets.T,
            self.correlations**8 / (0.3 + 0.7 * merits[self.owners]),
            np.ascontiguousarray(self.values[:, chosen].T),
            np.column_stack([shares, (targets[:, chosen] * shares).T]).astype(np.float32),
        )
        sampled = labels.rows(rows)
        if sampled.goes_forward or (sampled.groups is not None and sampled.group_count > 1):
            fold_of = sampled.folds(_FOLDS, lesson.random)
            # Neighbours in time are alike, so each stretch counts as a group.
            self._groups = np.array(fold_of if sampled.goes_forward else sampled.groups, np.int32)
            for held in (np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)):
                gram = self._known.gram - weighted[:, held] @ self.values[:, held].T
                moments = self._known.moments - weighted[:, held] @ targets[:, held].T
                self._folds.append((held, gram, moments))

    def errors(self, sets: np.ndarray) -> np.ndarray:
        """For each row of bits, the squared error as a share of that of knowing nothing."""
        return self._blends(sets)[2]

    def read(self, fresh: Sequence[Feature]) -> np.ndarray:
        """Other rows of the features, as `predict` takes them."""
        by_name = {feature.name: feature for feature in fresh}
        return self._standard([c.readings_in(by_name[c.feature.name]) for c in self.columns])

    def predict(self, bits: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The classes or numbers of other rows, from these features alone."""
        strangers = np.full(values.shape[1], -1, np.int32)
        guesses = self._guesses(values, bits[None, self.owners], strangers)
        factors, offsets, _ = self._blends(bits[None])
        targets = np.tensordot(factors[0], guesses[0] - offsets[0], 1) + self._mean[:, None]
        if self.present is None:
            return targets[0] * self._scale.spread + self._scale.centre
        return self.present[targets.argmax(axis=0) if len(targets) > 1 else 1 * (targets[0] > 0.5)]

    def _standard(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(self._scales, columns, strict=True)
        return np.array([scale.standard(values) for scale, values in pairs], np.float32)

    def _guesses(self, values: np.ndarray, used: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """For each set, model, target and row. No neighbour votes on a row of its own group."""
        known = self._known
        guesses = np.empty((len(used), 2, known.moments.shape[1], values.shape[1]), np.float32)
        guesses[:, 0] = _sums(known.gram, known.moments, values, used)
        # Near-duplicates share one say in the distance, or a second would be kept to add weight.
        says = used / (used @ known.likeness).clip(1e-9)
        says *= (used.sum(axis=1) / says.sum(axis=1))[:, None]
        own = self._groups[self._chosen]
        _vote(known.neighbours, known.votes, values, says.astype(np.float32), own, groups, guesses)
        return guesses

    def _blends(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each set: the two models' factors and offsets, and the error with them."""
        used, targets, weights = sets[:, self.owners], self._targets, self.weights
        guesses = self._guesses(self.values, used, self._groups).astype(float)
        for held, gram, moments in self._folds:
            guesses[:, 0][:, :, held] = _sums(gram, moments, self.values[:, held], used)
        if not self._folds:
            # Takes each row's own part out of the sum, by its leverage on average.
            leverage = np.minimum(used.sum(axis=1)[:, None, None] * weights, 0.9)
            guesses[:, 0] = (guesses[:, 0] - leverage * targets) / (1 - leverage)
        offsets = (guesses @ weights)[..., None]
        flat = ((guesses - offsets) * weights**0.5).reshape(len(sets), 2, -1)
        aim = (targets * weights**0.5).ravel()
        gram, moments = flat @ flat.transpose(0, 2, 1) + 1e-9 * np.eye(2), flat @ aim
        # Left-out guesses lean away from the truth, which a negative factor would exploit.
        both = np.linalg.solve(gram, moments[:, :, None])[:, :, 0]
        alone = moments.clip(0) / np.einsum("sii->si", gram)
        alone *= np.eye(2)[(alone * moments).argmax(axis=1)]
        factors = np.where((both > 0).all(axis=1, keepdims=True), both, alone)
        explained = (factors * moments).sum(axis=1) / max(aim @ aim, 1e-30)
        return factors, offsets, (1 - explained).clip(0)


class _Ranks:
    """Readings as ranks with a mean of 0 and a variance of 1, so that tails do no harm."""

    def __init__(self, column: Column, rows: np.ndarray, weights: np.ndarray) -> None:
        self._readings, which = np.unique(column.at(rows), return_inverse=True)
        shares = np.bincount(which, weights)
        ranks = shares.cumsum() - shares / 2 - 0.5
        self._ranks = ranks / max(float(shares @ ranks**2) ** 0.5, 0.1)

    def standard(self, values: np.ndarray) -> np.ndarray:
        return self._ranks.take(np.searchsorted(self._readings, values), mode="clip")


def _sums(
    gram: np.ndarray, moments: np.ndarray, values: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """The best weighted sum for each set, target and row."""
    sums = np.empty((len(used), moments.shape[1], values.shape[1]), np.float32)
    for guess, columns in zip(sums, map(np.flatnonzero, used), strict=True):
        factors = np.linalg.solve(gram[columns[:, None], columns], moments[columns])
        guess[:] = factors.T.astype(np.float32) @ values[columns]
    return sums


@vectorised("arcp")
def _vote(
    neighbours: np.ndarray,
    votes: np.ndarray,
    values: np.ndarray,
    says: np.ndarray,
    own: np.ndarray,
    groups: np.ndarray,
    guesses: np.ndarray,
) -> None:
    for member in range(len(says)):
        columns = np.flatnonzero(says[member])
        blur = np.float32(_BLUR * max(len(columns), 1))
        for start in range(0, values.shape[1], _BLOCK):
            size = min(_BLOCK, values.shape[1] - start)
            sums, pull = np.zeros((votes.shape[1], size), np.float32), np.empty(size, np.float32)
            for neighbour in range(len(neighbours)):
                pull[:] = blur
                for column in columns:
                    centre, readings = neighbours[neighbour, column], values[column, start:]
                    say = says[member, column]
                    for row in range(size):
                        pull[row] += say * (readings[row] - centre) * (readings[row] - centre)
                its_group, their_groups = own[neighbour], groups[start:]
                for row in range(size):
                    near = blur / pull[row]
                    near *= near
                    pull[row] = near * near * np.float32(their_groups[row] != its_group)
                for target in range(len(sums)):
                    vote, total = votes[neighbour, target], sums[target]
                    for row in range(size):
                        total[row] += vote * pull[row]
            for target in range(1, len(sums)):
                for row in range(size):
                    guesses[member, 1, target - 1, start + row] = sums[target, row] / (
                        sums[0, row] + 1e-30
                    )
