"""The few features of a lesson that are worth measuring."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..evolution import Plan, Search
from ..gaps import Gaps
from ..lessons import Lesson, NothingToLearn
from ..numeric import numeric_columns
from ..parallel import fitting
from ..screening import best_first
from .judge import Judge
from .kinship import grouped, ties
from .operators import VARIANTS, Field

_MEMBERS, _ISLANDS, _GENERATIONS, _PATIENCE = 32, 4, 100, 20
_MOST_COLUMNS, _MOST_KEPT = 1_000, 100
NEAR_DUPLICATE = 0.95
# An undecided row counts as a wrong one, which is worse than a guess.
_UNDECIDED_ERROR = 2.0
# By how much a feature of the usual price must lower the error.
_THRIFT = 0.01
_LUCK = 0.7


class Selection(NamedTuple):
    """All features are given by their positions in `lesson.features`."""

    lesson: Lesson
    """Of the features that took part."""
    judge: Judge
    kept: np.ndarray
    by_size: Mapping[int, np.ndarray]
    """The fittest set found of each size."""
    near_duplicates: list[list[int]]
    """Groups, each led by its most informative feature."""
    search: dict[str, Any]

    def best_within(self, size: int) -> np.ndarray:
        """The set of that size or the next smaller; all features, if there are no more."""
        if size >= len(self.kept):
            return np.ones_like(self.kept)
        return self.by_size[max(known for known in self.by_size if known <= size)]

    def columns(self, features: Any) -> list[str]:
        return [self.lesson.features[index].column for index in np.arange(len(self.kept))[features]]


@fitting()
def select(lesson: Lesson, prices: Mapping[str, float] | None = None) -> Selection:
    """`prices` are by column."""
    lesson, merits = _candidates(lesson)
    settings, count, judge = lesson.settings, len(merits), Judge(lesson, merits)
    costs = np.array([prices[f.column] if prices else 1.0 for f in lesson.features])
    gaps, rows = Gaps(lesson.features, lesson.weights), len(lesson.weights)
    # Within a limit on their number, fewer features only break near-ties.
    thrift = _THRIFT / (10 if settings.max_inputs and not prices else 1)
    thrift /= np.median(costs[costs > 0]) if costs.any() else 1
    # Among many features, some will lower the error of a few rows by sheer chance.
    luck = _LUCK * np.log(count) * min(judge.row_share, 0.1) / (3 if settings.max_inputs else 1)

    def figures_of(sets: np.ndarray) -> np.ndarray:
        errors, spent = judge.errors(sets) + _UNDECIDED_ERROR * gaps.lost(sets), sets @ costs
        sizes = sets.sum(axis=1)
        fitness = (errors + 1 / rows) * (1 + thrift * spent) * np.exp(luck * sizes)
        return np.column_stack([fitness, errors, sizes, spent])

    tied = ties(judge, count)
    most = min(settings.max_inputs or _MOST_KEPT, count, max(rows // 2, 1))
    operators = VARIANTS[settings.variant](Field(figures_of, merits, tied, most, lesson.random))
    search = Search(operators, lesson.random)
    islands = _ISLANDS if settings.variant == "islands" else 1
    plan = Plan("Selecting features", _MEMBERS // islands, _GENERATIONS, _PATIENCE, islands=islands)
    best = search.run(plan.within(settings)).genes[0]
    record = {"variant": settings.variant, **search.record()}
    _walk_down(search, best, hurried=record["stopped"] in ("time limit", "interrupted"))
    sets, figures = map(np.array, zip(*search.cache.values(), strict=True))
    order = np.argsort(figures[:, 0], kind="stable")
    sets, sizes = sets[order], figures[order, 2]
    by_size = {
        int(size): sets[first]
        for size, first in zip(*np.unique(sizes, return_index=True), strict=True)
    }
    centres = grouped(tied, merits, NEAR_DUPLICATE)
    groups = [
        sorted(np.flatnonzero(centres == centre).tolist(), key=lambda index: index != centre)
        for centre in np.flatnonzero(np.bincount(centres) > 1)
    ]
    return Selection(lesson, judge, sets[0], by_size, groups, record)


def _candidates(lesson: Lesson) -> tuple[Lesson, np.ndarray]:
    """The features that vary, with their merits."""
    known = (feature.values[np.isfinite(feature.values)] for feature in lesson.features)
    lesson = lesson.only(i for i, values in enumerate(known) if (values != values[:1]).any())
    if not lesson.features:
        raise NothingToLearn("every column is constant or empty")
    merits = lesson.merits()
    best = best_first(merits, _MOST_COLUMNS)
    # The judge relates every column to every other, and a category gives it several.
    widths = [len(numeric_columns([lesson.features[index]])) for index in best]
    best = np.sort(best[np.cumsum(widths) <= _MOST_COLUMNS])
    return lesson.only(best), merits[best]


def _walk_down(search: Search, bits: np.ndarray, hurried: bool) -> None:
    """Meet good sets of every smaller size, by dropping the features that are missed least."""
    while (size := bits.sum()) > 1:
        chosen = np.flatnonzero(bits)
        smaller = bits & (np.arange(len(bits)) != chosen[:, None])
        order = np.argsort(search.assess(smaller).figures[:, 0], kind="stable")
        steps = np.logical_and.accumulate(smaller[order[: size - 1 if hurried else 1 + size // 12]])
        bits = search.assess(steps).genes[-1]
