"""What the scikit-learn estimators share: reading tables, and predicting from a rule file."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..rulelang import count_conditions
from ..rulelang.errors import listing
from ..runtime import DataError, Model
from ..runtime.cells import is_blank
from ..runtime.columns import as_cells, column_names, read_numbers
from ..runtime.model import Results
from .arrays import find_lines, gather_arrays, named_by_ends
from .escapes import UNPROMISED
from .evolution import INTERRUPTED
from .features import Feature, read_features
from .identifiers import without_identifiers
from .labels import Labels, number_labels
from .leaks import leak_notes
from .lessons import Proposal
from .names import distinct
from .series import check_lags, with_history
from .settings import Settings

Columns: TypeAlias = dict[str, Any]


class TableEstimator(BaseEstimator):
    """Takes arrays, data frames and mappings of columns, with text and gaps."""

    random_state: Any
    optional: Any
    use: Any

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
        # A grid search hands out NumPy's numbers, for which kernels would be compiled again.
        given = (shared | others).items()
        plain: Any = {k: v.item() if isinstance(v, np.generic) else v for k, v in given}
        return Settings(**plain, seed=int(seed))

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

    def _features(
        self, columns: Columns, labels: Labels, arrays: Collection[str] = ()
    ) -> tuple[list[Feature], list[str]]:
        """Those to learn from, and what to tell the user about the columns."""
        optional = _names(self.optional, "optional must be 'seen' or")
        features = read_features(columns, optional, arrays=arrays)
        use = _names(self.use, "use must be")
        if unknown := [name for name in use if name not in columns]:
            message = f"no column {listing(unknown)} to use"
            raise DataError(f"{message}; the columns are {listing(columns, most=60)}")
        features, notes = without_identifiers(
            features, columns, use, "use=", labels.groups is not None, labels.times is not None
        )
        return features, leak_notes(features, labels) + notes


def _names(given: Any, complaint: str) -> Collection[str]:
    names = () if given is None else [given] if isinstance(given, str) else given
    if not isinstance(names, Collection):
        raise DataError(f"{complaint} column names, not {given!r}")
    return names


def encode_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels and each row's index among them. Sorting every row's text is slow."""
    cells = y.tolist()
    distinct = set(cells)
    if any(map(is_blank, distinct)):
        row = next(row for row, cell in enumerate(cells) if is_blank(cell))
        raise DataError(f"Input y contains NaN or an empty label, first in row {row}")
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise DataError("Input y contains infinity")
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise DataError("the labels mix text and numbers; convert them to one type")
    classes = np.array(sorted(distinct), y.dtype)
    if classes.dtype.kind == "f" and (classes % 1).any():
        message = "Unknown label type: continuous. The labels are fractions, not classes"
        raise DataError(f"{message}; RuleRegressor learns numbers, by regression")
    check_classification_targets(np.tile(classes, 2))
    index = {label: code for code, label in enumerate(classes.tolist())}
    return classes, np.fromiter(map(index.__getitem__, cells), int, len(cells))


def warn_if_interrupted(interrupted: bool) -> None:
    if interrupted:
        warnings.warn(INTERRUPTED, ConvergenceWarning, stacklevel=4)


def read_target(y: Any) -> Labels:
    """The numbers that a regression learns."""
    if y is None:
        raise DataError("a regression requires y to be passed, but the target y is None")
    numbers = read_numbers(as_cells(column_or_1d(y, warn=True))).astype(float)
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        raise DataError(f"Input y contains NaN, infinity or text, first in row {row}")
    name = getattr(y, "name", None)
    return number_labels(numbers, name if isinstance(name, str) and name else "y")


class RuleEstimator(TableEstimator):
    """Predicts by evaluating the text that it learned."""

    spectrum: Any
    lags: Any

    def _material(
        self, columns: Columns, labels: Labels, groups: Any
    ) -> tuple[list[Feature], Labels, list[str]]:
        """What to learn from, and what to tell the user about it."""
        check_lags(self.lags)
        arrays = _names(self.spectrum, "spectrum must be")
        self._lines = find_lines(columns, arrays, None)
        gather_arrays(columns, self._lines)
        if self.lags:
            marker = _run_name(groups, columns)
            labels = labels._replace(times=np.arange(len(labels.classes)), run_column=marker)
            columns = {name: cells for name, cells in columns.items() if name != marker}
        labels, group_notes = labels.grouped_by(groups)
        features, notes = self._features(columns, labels, arrays)
        if self.lags:
            features, filled, history_notes = with_history(features, self.lags, groups)
            features, labels = [feature.rows(filled) for feature in features], labels.rows(filled)
            notes += history_notes
        return features, labels, notes + group_notes

    def _keep(self, learned: Proposal, notes: list[str]) -> None:
        learned = named_by_ends(learned, self._lines)
        self.rules_, self.curves_ = learned.rules, dict(learned.curves)
        self.notes_ = [*notes, *learned.notes, *filter(None, [learned.flaw])]
        self.alternatives_ = list(learned.alternatives)
        self.n_conditions_ = count_conditions(self.rules_)
        self._model = Model(self.rules_)
        warn_if_interrupted(INTERRUPTED in learned.notes)
        unpromised = [note for note in learned.notes if note.startswith(UNPROMISED)]
        for complaint in filter(None, [learned.flaw, *unpromised]):
            warnings.warn(complaint, ConvergenceWarning, stacklevel=3)

    def _evaluate(self, X: Any, groups: Any) -> Results:
        check_is_fitted(self, "rules_")
        columns, marker = self._columns(X, fitting=False), self.rules_.run_column
        if groups is not None and self.rules_.history:
            marker = distinct("groups", columns)
            model = Model(replace(self.rules_, run_column=marker))
            return model.evaluate(columns | {marker: groups})
        if marker is not None and marker not in columns:
            message = f"the rules reset their history where {marker!r} changes"
            raise DataError(f"{message}; give X that column, or pass groups=")
        return self._model.evaluate(columns)


def _run_name(groups: Any, columns: Columns) -> str | None:
    """Never that of a column which holds something else."""
    if groups is None:
        return None
    name = getattr(groups, "name", None)
    name = name if isinstance(name, str) and name.strip() else "run"
    is_same = name in columns and list(map(str, columns[name])) == list(map(str, groups))
    return name if is_same else distinct(name, columns)
