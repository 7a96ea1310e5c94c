"""Feature selection as a scikit-learn transformer."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from ..runtime import DataError
from ..runtime.cells import label_text
from .estimators import TableEstimator, encode_labels, read_target, warn_if_interrupted
from .evolution import watching
from .labels import Labels, is_measured, rank_labels
from .lessons import make_lesson
from .selection import select
from .selection.prices import checked_prices


class FeatureSelector(SelectorMixin, TableEstimator):
    """Keeps the few columns that are worth measuring, whichever learner is to follow.

    Parameters
    ----------
    variant : "grouping", "clustering", "fixed-part", "classic" or "islands"
    max_inputs : int, optional
        Keep the best set of at most this many. By default, as many as pay.
    cost : mapping of column names to prices, or prices in the order of the columns, optional
        Minimised in place of the number of columns.
    task : "classification" or "regression", optional
        By default a regression, if `y` holds fractions or many different numbers.
    objective, optional, use, generations, time_limit, n_jobs, verbose, random_state
        As for `RuleClassifier`. Only the islands have work for more than one job.

    Attributes
    ----------
    support_ : array of bool
    near_duplicates_ : list of lists of str
        Groups of columns that move together, each led by its most informative one.
    best_by_size_ : dict of int to list of str
        The fittest set of columns found for each size.
    curves_ : dict
        The record of the search, under "search".
    notes_ : list of str
        On columns that were left out, or that may give the label away.
    n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        variant: str = "grouping",
        *,
        max_inputs: int | None = None,
        cost: Mapping[str, float] | Sequence[float] | None = None,
        task: str | None = None,
        objective: str = "balanced",
        optional: Collection[str] | None = None,
        use: Collection[str] | None = None,
        generations: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.variant = variant
        self.max_inputs = max_inputs
        self.cost = cost
        self.task = task
        self.objective = objective
        self.optional = optional
        self.use = use
        self.generations = generations
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`X` is an array or a data frame; text columns are categories."""
        columns, _ = self._start_fitting(X, y)
        settings = self._settings(jobs=1 if self.n_jobs is None else self.n_jobs)
        labels, notes = self._read_labels(y).grouped_by(groups)
        features, column_notes = self._features(columns, labels)
        offered = [feature.column for feature in features]
        prices = None if self.cost is None else checked_prices(self._prices(columns), offered)
        with watching(self.verbose) as watch:
            found = select(make_lesson(features, labels, settings), prices)
        warn_if_interrupted(watch.interrupted)
        self.support_ = np.isin(list(columns), found.columns(found.kept))
        self.near_duplicates_ = list(map(found.columns, found.near_duplicates))
        self.best_by_size_ = {size: found.columns(bits) for size, bits in found.by_size.items()}
        self.curves_, self.notes_ = {"search": found.search}, column_notes + notes
        return self

    def _prices(self, columns: Collection[str]) -> dict[str, Any]:
        cost: Any = self.cost
        if hasattr(cost, "keys"):
            return dict(cost)
        if np.shape(cost) != (len(columns),):
            raise DataError(f"cost must map names to prices, or list {len(columns)} prices")
        return dict(zip(columns, cost, strict=True))

    def _read_labels(self, y: Any) -> Labels:
        if y is None:
            raise DataError("selection requires y to be passed, but the target y is None")
        cells = column_or_1d(y, warn=True)
        if self.task == "regression" or (not self.task and _holds_measurements(cells)):
            return read_target(cells)
        classes, codes = encode_labels(cells)
        return rank_labels(list(map(label_text, classes)), codes, None, False)

    def _get_support_mask(self) -> Any:
        check_is_fitted(self, "support_")
        return self.support_


def _holds_measurements(y: np.ndarray) -> bool:
    distinct = set(y.tolist())
    if not all(isinstance(label, Real) for label in distinct):
        return False
    return is_measured(distinct) or any(label % 1 for label in distinct)
