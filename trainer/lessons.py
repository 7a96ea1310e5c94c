"""What every learner is given, and what it hands back."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import Input, Precision
from ..runtime import DataError
from .binning import bin_features
from .features import Feature
from .gaps import Gaps
from .labels import Labels, check_order
from .screening import informativeness, screen
from .settings import Settings
from .strays import stray_numbers, without_strays
from .thresholds import valid_range
from .weights import cost_weights, row_weights

NO_SIGNAL = "every column is constant, empty or alike in all classes"
# No row of a sample weighs more than this many average rows; heavier ones are repeated.
_HEAVIEST = 4
# Or the charges would outweigh all that a class of a few rows has to gain.
_HEAVIEST_SHARE = 0.01


class NothingToLearn(DataError):
    """No column offers a single rule."""

    def __init__(self, cause: str = NO_SIGNAL) -> None:
        super().__init__(cause)

    def __str__(self) -> str:
        return f"no rule can be learned: {self.args[0]}"


class Proposal(NamedTuple):
    rules: RuleSet
    too_fine: Sequence[str] = ()
    """The columns that need float64."""
    notes: Sequence[str] = ()
    curves: Mapping[str, Any] = {}
    """For the review sheet only."""
    flaw: str | None = None
    """Why the rules must not be used, if the method's own test of them fails."""
    alternatives: Sequence[RuleSet] = ()
    method: str = ""

    def rewritten(self, change: Callable[[RuleSet], RuleSet]) -> "Proposal":
        """With the same change to the rules and to their alternatives."""
        alternatives = list(map(change, self.alternatives))
        return self._replace(rules=change(self.rules), alternatives=alternatives)


class FlashLimit(NamedTuple):
    most_bytes: int
    measure: Callable[[RuleSet], int]
    """The bytes of flash that a rule file's C takes."""

    def excess(self, size: int) -> str:
        return f"{size:,} bytes of flash, over the budget of {self.most_bytes:,}"


@dataclass(frozen=True)
class Lesson:
    features: Sequence[Feature]
    labels: Labels
    weights: np.ndarray
    """They add up to 1, so that the weight of the wrong rows is the error to be minimised."""
    settings: Settings
    random: np.random.Generator
    like: RuleSet | None = None
    """The rules whose inputs the features are, and whose declarations are kept."""
    flash: FlashLimit | None = None

    @cached_property
    def row_share(self) -> float:
        """What one row weighs, on a weighted average. Learners scale their charges by it."""
        return min(float((self.weights**2).sum()), _HEAVIEST_SHARE)

    @property
    def inputs(self) -> Sequence[Input | Feature]:
        """All that may be declared, whose names no `let` can have."""
        return self.like.inputs if self.like else self.features

    @property
    def verdicts(self) -> tuple[str, ...]:
        """Those of the finished file, in its order, which settles ties."""
        return self.like.verdicts if self.like else self.labels.verdicts

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))

    def rows(self, chosen: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """With these rows only, and their own weights unless others are given."""
        weights = self.weights[chosen] if weights is None else weights
        features, labels = [f.rows(chosen) for f in self.features], self.labels.rows(chosen)
        return replace(self, features=features, labels=labels, weights=weights / weights.sum())

    def only(self, kept: Iterable[int]) -> Self:
        return replace(self, features=[self.features[index] for index in kept])

    def screened(self) -> Self:
        """Without the features that say nothing, or the same as another."""
        classes = self.labels.classes
        table = bin_features(self.features, self.weights, self.labels.class_count)
        kept = screen(table, classes, self.weights, Gaps(self.features, self.weights).tolls)
        if not len(kept):
            raise NothingToLearn
        return self.only(kept)

    def merits(self, others: Iterable[Feature] | None = None) -> np.ndarray:
        """Each feature's own information gain, or each other's, as a share of the best one's."""
        features, labels = self.features if others is None else others, self.labels
        gains = informativeness(features, labels.classes, self.weights, labels.class_count)
        return gains / (gains.max() or 1.0)

    def precision(self, too_fine: Collection[str]) -> Precision:
        return self.like.precision if self.like else "float64" if too_fine else "float32"

    def declare(self, used: Collection[Feature], precision: Precision) -> RuleSet:
        """A rule file with these inputs and the verdicts, and no rules yet."""
        inputs = tuple(self._input(f, precision) for f in self.features if f in used)
        return RuleSet(self.settings.name, inputs, self.labels.verdicts, precision=precision)

    def _input(self, feature: Feature, precision: Precision) -> Input:
        name, column, optional = feature.name, feature.column, feature.optional
        if feature.categories:
            return Input(name, column, categories=feature.categories, optional=optional)
        valid = valid_range(feature.values, precision, self.labels.one_class)
        return Input(name, column, feature.unit, valid, optional=optional)

    def draw(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """At most so many rows, rare classes whole, with weights that keep each class's total."""
        classes = self.labels.classes
        sizes = np.bincount(classes)
        ascending = np.sort(sizes)
        shares = (most - np.cumsum(ascending) + ascending) // np.arange(len(sizes), 0, -1)
        quota = max(shares.max(), 1)
        by_class = self.labels.shuffled_within_classes(self.random)
        rows = np.concatenate([part[:quota] for part in np.split(by_class, sizes.cumsum()[:-1])])
        return rows, self.weights[rows] * np.maximum(sizes / quota, 1)[classes[rows]]

    def sample(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """A draw, shuffled and with its heavy rows repeated, so that any stretch holds some."""
        rows, weights = self.draw(most)
        copies = np.ceil(weights * len(rows) / _HEAVIEST).astype(int)
        order = self.random.permutation(np.repeat(np.arange(len(rows)), copies))
        return rows[order], (weights / copies)[order]


Learner = Callable[[Lesson], Proposal]


def make_lesson(
    features: Sequence[Feature],
    labels: Labels,
    settings: Settings,
    like: RuleSet | None = None,
    flash: FlashLimit | None = None,
) -> Lesson:
    if labels.one_class and settings.chosen_method not in ("auto", "negative-selection"):
        message = f"{settings.chosen_method} needs labelled defects"
        raise DataError(f"{message}; only negative-selection learns from good parts alone")
    if settings.max_inputs and (like or labels.one_class):
        cause = "the old inputs are all kept" if like else "that needs labelled defects"
        raise DataError(f"max_inputs cannot select among the columns, since {cause}")
    if settings.order:
        check_order(settings.order, labels.verdicts)
    unused = (labels.classes > 0) & labels.one_class
    unused = unused if labels.numbers is None else stray_numbers(labels.numbers)
    if unused.any():
        features, labels = [feature.rows(~unused) for feature in features], labels.rows(~unused)
    if not labels.one_class and labels.classes.min() == labels.classes.max():
        raise NothingToLearn("the rows are all of one class")
    if like is None:
        kinds = labels.kinds
        features = [f if f.is_window else without_strays(f, kinds) for f in features]
    objective = settings.objective if labels.verdicts else "accuracy"
    weights = row_weights(labels.classes, objective, labels.weights)
    if settings.costs and not labels.one_class:
        weights = cost_weights(labels.classes > 0, settings.costs, labels.counts)
    random = np.random.default_rng(settings.seed)
    return Lesson(features, labels, weights, settings, random, like, flash)
