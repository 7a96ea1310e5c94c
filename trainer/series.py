"""A training table as readings in time: their earlier values, and splits that go forward."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..rulelang import RulestandError
from ..rulelang.model import MAX_HISTORY
from ..runtime import DataError, History
from ..runtime.columns import as_cells
from .features import Feature

# The first rules learn from this share of the rows at least, and at most.
_LEAST_SHARE, _MOST_SHARE = 0.5, 0.8
_OF_EACH_CLASS = 1 / 3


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

    plain = [f for f in features if not (f.categories or f.optional or f.is_array)]
    if not plain:
        raise DataError("no column can have a history, which takes numbers that are not optional")
    filled = ~np.isnan(window(np.zeros(rows))[:, -1])
    if not filled.any():
        advice = "" if runs is None else "; the rows of a run must follow each other"
        raise DataError(f"no run has more than {lags} rows, so no history of {lags} fills{advice}")
    first = "the first row" if lags == 1 else f"the first {lags} rows"
    which = first if runs is None else f"{first} of each run"
    notes = [f"Only filling the history, {which} took no part: {np.sum(~filled):,} of {rows:,}."]
    return (
        [replace(f, values=window(f.values)) if f in plain else f for f in features],
        filled,
        notes,
    )


def forward_folds(times: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """The later rows in stretches, of which fold 0 is the last. Those before are fold `count`."""
    order, rows = np.argsort(times, kind="stable"), len(times)
    places = (np.flatnonzero(classes[order] == kind) for kind in np.unique(classes))
    all_met = max(own[int(len(own) * _OF_EACH_CLASS)] for own in places) + 1
    start = max(int(np.clip(all_met, _LEAST_SHARE * rows, _MOST_SHARE * rows)), 1)
    fold_of = np.full(rows, count)
    fold_of[order[start:][::-1]] = np.arange(rows - start) * count // max(rows - start, 1)
    return fold_of
