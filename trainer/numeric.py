"""Features as columns of numbers with no gaps, for the learners that write arithmetic."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import Precision
from .features import Feature, listed
from .lessons import Lesson
from .scales import Scale, shortest

_MOST_CATEGORIES = 16


class Column(NamedTuple):
    feature: Feature
    category: int | None
    filled: np.ndarray
    """The feature's values, with a usual one in each gap. All its columns share them."""

    @property
    def values(self) -> np.ndarray:
        return self.at(slice(None))

    def at(self, rows: np.ndarray | slice) -> np.ndarray:
        """With a category, they are 1 for that and 0 for the others."""
        values = self.filled[rows]
        return values if self.category is None else (values == self.category).astype(float)

    def readings_in(self, other: Feature) -> np.ndarray:
        """The same column for other rows of the feature, which may have other categories."""
        if self.category is None:
            return np.where(np.isfinite(other.values), other.values, _usual(self.feature))
        wanted = self.feature.categories[self.category]
        return np.isin(other.values, np.flatnonzero(np.array(other.categories) == wanted)) * 1.0

    def as_feature(self, rows: np.ndarray | slice) -> Feature:
        return Feature(self.feature.column, self.feature.name, None, self.at(rows))


def numeric_columns(features: Iterable[Feature]) -> list[Column]:
    """A category gives a column for each of its commonest values, or just one if it has two."""
    columns = []
    for feature in features:
        known = np.isfinite(feature.values)
        values = feature.values if known.all() else np.where(known, feature.values, _usual(feature))
        if not feature.categories:
            columns.append(Column(feature, None, values))
            continue
        sizes = np.bincount(values.astype(int), minlength=len(feature.categories))
        common = np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES].tolist()
        for category in common[1:] if len(common) == 2 else sorted(common):
            columns.append(Column(feature, category, values))
    return columns


def _usual(feature: Feature) -> float:
    """The commonest category, or about the median."""
    known = feature.values[np.isfinite(feature.values)]
    if feature.categories:
        return float(np.bincount(known.astype(int), minlength=1).argmax())
    scale = Scale.of(known)
    short = shortest(scale.centre, scale.spread / 100)
    return short if len(known) and known.min() <= short <= known.max() else scale.centre


def declare_with_defaults(lesson: Lesson, used: Sequence[Column], precision: Precision) -> RuleSet:
    """One missing operand would make a whole `let` missing, so an optional input gets a default."""
    by_name = {column.feature.name: column.feature for column in used}
    declared = lesson.declare(set(by_name.values()), precision)
    inputs = []
    for item in declared.inputs:
        if item.optional:
            usual = _usual(by_name[item.name])
            default = item.categories[int(usual)] if item.categories else usual
            item = replace(item, optional=False, default=default)
        inputs.append(item)
    return replace(declared, values=tuple(inputs))


def default_notes(used: Sequence[Column]) -> Iterator[str]:
    if optional := list(dict.fromkeys(c.feature for c in used if c.feature.optional)):
        yield f"A missing reading of {listed(optional)} counts as a usual one; see 'default'."
