"""A training table as readings in time: their earlier values, and splits that go forward."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..rulelang import RulestandError
from ..rulelang.limits import MAX_HISTORY
from ..runtime import DataError, History
from ..runtime.columns import as_cells
from ..runtime.history import run_ages
from .features import Feature, listed

# What the first rules learn from, as `later_start` takes it.
_SHARES = (0.5, 1 / 3, 0.8)
_SHORTEST_RUN, _MOST_FALLS = 10, 0.25


def check_lags(lags: Any) -> None:
    if not (isinstance(lags, Integral) and 0 <= int(lags) <= MAX_HISTORY):
        raise RulestandError(f"lags must be from 0 to {MAX_HISTORY:,}, not {lags!r}")


def with_history(
    features: Sequence[Feature], lags: int, runs: Any
) -> tuple[list[Feature], np.ndarray, list[str]]:
    """The features with their earlier readings, the rows that have that many, and notes.

    `runs` is the column that marks a run, or None.
    """
    rows = len(features[0].values)
    starts = None if runs is None else History().run_starts(as_cells(runs))

    def window(values: np.ndarray) -> np.ndarray:
        readings = np.empty((1 + lags, rows))
        readings[0] = values
        History().fill("", readings, starts)
        return readings.T

    plain = {f for f in features if not (f.categories or f.optional or f.is_array)}
    if not plain:
        raise DataError("no column can have a history, which takes numbers that are not optional")
    filled = run_ages(starts, rows) >= lags
    if not filled.any():
        advice = "" if runs is None else "; the rows of a run must follow each other"
        raise DataError(f"no run has more than {lags} rows, so no history of {lags} fills{advice}")
    first = "the first row" if lags == 1 else f"the first {lags} rows"
    which = first if runs is None else f"{first} of each run"
    notes = [f"Only filling the history, {which} took no part: {np.sum(~filled):,} of {rows:,}."]
    if optional := listed(f for f in features if f.optional and not f.categories):
        notes.append(f"An optional column has no history, so {optional} got none.")
    if runs is None and (blocks := listed(filter(_comes_in_blocks, features))):
        cause = f"Each value of {blocks} fills one stretch of rows"
        notes.append(f"WARNING: {cause}. If those are separate runs, name the column as the group.")
    windows = [replace(f, values=window(f.values)) if f in plain else f for f in features]
    return windows, filled, notes


def _comes_in_blocks(feature: Feature) -> bool:
    values = feature.values
    if feature.is_array or not (values == np.rint(values)).all():
        return False
    stretches = 1 + int(np.count_nonzero(np.diff(values)))
    return 1 < stretches <= len(values) / _SHORTEST_RUN and stretches == len(np.unique(values))


def order_notes(clocks: Sequence[Feature]) -> list[str]:
    """Dates as text sort rightly within a day at least, so most steps must rise."""
    falling = [f for f in clocks if np.sum(np.diff(f.values) < 0) > _MOST_FALLS * len(f.values)]
    cause = f"WARNING: The rows are not in rising order of {listed(falling)}"
    return [f"{cause}, but the row above counts as the earlier one. Sort them."] * bool(falling)


def later_start(
    places: np.ndarray, classes: np.ndarray, rows: int, shares: tuple[float, float, float]
) -> int:
    """Where the later of so many rows start, given the rising places and the classes of some.

    `shares` say how much lies before: of the rows at least, of each class, and of the rows at most.
    """
    least, of_each_class, most = shares
    by_class = (places[classes == kind] for kind in np.unique(classes))
    met = sorted(int(own[int(len(own) * of_each_class)]) + 1 for own in by_class)
    start = int(np.clip(met[-1], least * rows, most * rows))
    # However late the second class comes, nothing can be learned before it.
    return max(min(max(start, met[:2][-1]), rows - 1), 1)


def forward_folds(times: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """The later rows in stretches, of which fold 0 is the last. Those before are fold `count`."""
    order, rows = np.argsort(times, kind="stable"), len(times)
    start = later_start(np.arange(rows), classes[order], rows, _SHARES)
    fold_of = np.full(rows, count)
    fold_of[order[start:][::-1]] = np.arange(rows - start) * count // max(rows - start, 1)
    return fold_of
