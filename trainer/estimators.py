"""What the scikit-learn estimators share: reading tables, and predicting from a rule file."""

import warnings
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..rulelang import count_conditions
from ..runtime import DataError, Model
from ..runtime.columns import column_names
from ..runtime.model import Results
from .features import Feature, read_features
from .lessons import Proposal
from .settings import Settings

Columns: TypeAlias = dict[str, Any]


class TableEstimator(BaseEstimator):
    """Takes arrays, data frames and mappings of columns, with text and gaps."""

    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _start_fitting(self, X: Any, y: Any) -> tuple[Columns, int]:
        """The columns and their length."""
        # A fit that fails must not leave old rules under new labels.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        columns = self._columns(X, fitting=True)
        check_consistent_length(*columns.values(), y)
        rows = len(next(iter(columns.values()), ()))
        if not rows:
            raise DataError("the table is empty")
        return columns, rows

    def _settings(self, **others: Any) -> Settings:
        """From the parameters that have the name of a setting."""
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        shared = {k: v for k, v in vars(self).items() if k in Settings.__dataclass_fields__}
        return Settings(**shared | others, seed=int(seed))

    def _columns(self, X: Any, fitting: bool) -> Columns:
        names = None if hasattr(X, "toarray") else column_names(X)
        if names and len(set(names)) < len(names):
            raise DataError("more than one column has the same name; rename one")
        is_named = bool(names) and all(isinstance(name, str) for name in names or ())
        if names and is_named and (fitting or hasattr(self, "feature_names_in_")):
            if fitting:
                self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
            return {name: X[name] for name in names}
        # As objects, so that one text cell does not turn a list's numbers into text.
        rows: Any = np.array(X, object) if isinstance(X, list) else X
        matrix: Any = validate_data(self, rows, reset=fitting, dtype=None, ensure_all_finite=False)
        numbered = [f"x{index}" for index in range(matrix.shape[1])]
        return dict(zip(getattr(self, "feature_names_in_", numbered), matrix.T, strict=True))

    @staticmethod
    def _features(columns: Columns, optional: Any) -> list[Feature]:
        optional = () if optional is None else [optional] if isinstance(optional, str) else optional
        if not isinstance(optional, Collection):
            raise DataError(f"optional must be 'seen' or column names, not {optional!r}")
        return read_features(columns, optional)


class RuleEstimator(TableEstimator):
    """Predicts by evaluating the text that it learned."""

    def _keep(self, learned: Proposal) -> None:
        self.rules_, self.curves_ = learned.rules, dict(learned.curves)
        self.notes_ = [*learned.notes, *filter(None, [learned.flaw])]
        self.n_conditions_ = count_conditions(self.rules_)
        self._model = Model(self.rules_)
        if learned.flaw:
            warnings.warn(learned.flaw, ConvergenceWarning, stacklevel=3)

    def _evaluate(self, X: Any) -> Results:
        check_is_fitted(self, "rules_")
        return self._model.evaluate(self._columns(X, fitting=False))
