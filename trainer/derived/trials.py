"""Find the formulas that pay, by trying small scorecards with and without them."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import islice

import numpy as np

from ..binning import Binned, bin_features
from ..features import Feature
from ..kernels import clock
from ..labels import Labels
from ..lessons import Lesson
from ..scorecard import Card, Search, by_stakes, start_search
from ..screening import informativeness
from .formulas import COST, Formula, can_combine
from .pairs import LEADERS, candidates

_ROWS, FEWEST_ROWS = 2_000, 60
_FOLDS, _STRETCHES = 3, 40
_MOST_OPERANDS = 512
_TRIAL_SIZE, _TRIAL_COLUMNS, _LONGEST = 16, 12, 2
# A sum with a weight means less to a reader, so it must win that much more.
_CONTRIVED = 0.5
# What a formula must win beyond half a standard error: in rows' worth of loss, and at least.
_PRICE, _LEAST_PRICE = 3.0, 0.003


def most_formulas(lesson: Lesson) -> int:
    """Most of the conditions are left for the rules."""
    settings, budget = lesson.settings, lesson.settings.max_conditions
    if lesson.labels.one_class or settings.shrink == "random" or budget <= COST:
        return 0
    return min(settings.max_derived, max(budget // (2 * COST + 1), 1))


def paying_formulas(lesson: Lesson, deadline: float = math.inf) -> list[Formula]:
    """Each must lower the loss on rows that neither proposed nor fitted it, at an equal size."""
    most = most_formulas(lesson)
    if not most or len(lesson.weights) < FEWEST_ROWS or len(lesson.features) < 2:
        return []
    trials = Trials(lesson)
    ranked = trials.ranked_features()
    if clock() > deadline:
        return []
    table = trials.plain.only(ranked[:_TRIAL_COLUMNS])
    offered = trials.offers([lesson.features[index] for index in ranked], table)[:most]
    paying = trials.paying(table, [(column, COST) for _, column in offered])
    return [offered[index][0] for index in paying]


class Trials:
    """Scorecards cover the held rows too, but give them no weight."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self._rows, self._weights = lesson.draw(_ROWS)
        labels = lesson.labels.rows(self._rows)
        self._classes = np.unique(labels.classes, return_inverse=True)[1]
        self._class_count = int(self._classes.max()) + 1
        self._held = labels.set_aside(_FOLDS, lesson.random)
        self._units = _units(labels)[self._held]
        self._fitted = self._weights * ~self._held / self._weights[~self._held].sum()
        self.plain = self._binned([f.sampled(self._rows) for f in lesson.features])

    def _binned(self, features: Sequence[Feature]) -> Binned:
        return bin_features(features, self._fitted, self._class_count)

    def merits(self, others: Iterable[Feature]) -> np.ndarray:
        """Judged without the held rows, so that those can still tell whether the best ones pay."""
        sampled = (feature.sampled(self._rows) for feature in others)
        return informativeness(sampled, self._classes, self._fitted, self._class_count)

    def add(self, others: Iterable[Feature]) -> None:
        self.plain = self.plain.joined(self._binned([f.sampled(self._rows) for f in others]))

    def search(self, table: Binned) -> Search:
        budget = min(self._lesson.settings.max_conditions, _TRIAL_SIZE)
        search = start_search(self._lesson, table, self._classes, self._fitted, budget)
        search.sketch(budget, _LONGEST)
        return search

    def worths(self) -> np.ndarray:
        """Each feature's share of what a scorecard's rules are worth."""
        worths, card = np.zeros(len(self.plain.features)), self.search(self.plain).card
        for rule, worth in zip(card.rules, card.worths(), strict=True):
            worths[[clause.feature for clause in rule]] += worth / max(len(rule), 1)
        return worths

    def ranked_features(self) -> np.ndarray:
        count = len(self.plain.features)
        return np.argsort(-self.worths(), kind="stable") if count > LEADERS else np.arange(count)

    def paying(self, table: Binned, offers: Sequence[tuple[Binned, int]]) -> list[int]:
        """Which columns beat as many other conditions as each costs. The last are tried first."""
        if not offers or not self._held.any():
            return list(range(len(offers)))
        search = self.search(reduce(Binned.joined, (column for column, _ in offers), table))
        kept = []
        for index, (_, cost) in reversed(list(enumerate(offers))):
            other = search.without(len(table.features) + index, cost, _LONGEST)
            if self.is_better(search.card, other.card):
                kept.insert(0, index)
            else:
                search = other
        return kept

    def offers(self, ranked: Sequence[Feature], table: Binned) -> list[tuple[Formula, Binned]]:
        """The best formula of each pair that a scorecard takes up when all are free, best first."""
        usable, fitted = list(islice(filter(can_combine, ranked), _MOST_OPERANDS)), ~self._held
        if len(usable) < 2 or fitted.all():
            return []
        sample = self._rows[fitted], self._classes[fitted], self._fitted[fitted]
        formulas = list(candidates(usable, *sample))
        readings = {feature.name: feature.values for feature in self.plain.features}
        derived = self._binned([formula.feature("", readings) for formula in formulas])
        numbers: dict[frozenset[str], int] = {}
        pairs = np.array([numbers.setdefault(f.operands, len(numbers)) for f in formulas])
        merits = _advantages(self.search(table.joined(derived)).card, pairs)
        merits *= [1 if formula.is_plain else _CONTRIVED for formula in formulas]
        best: dict[int, int] = {}
        for index in np.argsort(-merits, kind="stable")[: np.sum(merits > 0)].tolist():
            best.setdefault(pairs.item(index), index)
        return [(formulas[index], derived.only([index])) for index in best.values()]

    def is_better(self, card: Card, other: Card) -> bool:
        weights = self._weights[self._held] / self._weights[self._held].sum()
        gains = (other.row_losses(other.scores) - card.row_losses(card.scores))[self._held]
        gain = weights @ gains
        error = np.linalg.norm(np.bincount(self._units, weights * (gains - gain)))
        return bool(gain > error / 2 + max(_PRICE * self._lesson.row_share, _LEAST_PRICE))


def _units(labels: Labels) -> np.ndarray:
    """Neighbours in time err together, so a run or a stretch of rows is one piece of evidence."""
    if labels.times is None:
        return np.arange(len(labels.classes))
    if labels.groups is not None and labels.group_count >= _FOLDS**2:
        return labels.groups
    return np.argsort(np.argsort(labels.times)) * _STRETCHES // len(labels.times)


def _advantages(card: Card, pairs: np.ndarray) -> np.ndarray:
    """What each formula would win over any plain clause, in the places that its pair holds."""
    advantages, plain = np.zeros(len(pairs)), len(card.table.features) - len(pairs)
    for index, rule in enumerate(card.rules):
        for clause in (clause for clause in rule if clause.feature >= plain):
            stakes, others = card.stakes(index), card.rows(clause.others_in(rule))
            gains = by_stakes(card.table, others, stakes).gains
            instead = max(gains[:plain].max(), stakes @ others, 0)
            advantages += (gains[plain:] - instead).clip(0) * (
                pairs == pairs[clause.feature - plain]
            )
    return advantages
