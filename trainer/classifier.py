"""The learners as a scikit-learn classifier."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..rulelang import UNDECIDED, count_conditions
from ..runtime import DataError, Model
from ..runtime.cells import is_blank, label_text
from ..runtime.columns import column_names
from .features import read_features
from .labels import Labels, rank_labels
from .learning import learn
from .settings import Settings


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """Learns a short rule file, and predicts by evaluating its text.

    Parameters
    ----------
    method : "auto" or "negative-selection"
        "auto" is negative selection.
    max_conditions : int
        The most conditions that the text may hold.
    objective : "balanced" or "accuracy"
        Whether each class or each row counts the same.
    good : label, optional
        The label of good parts, which is listed first. The others follow from common to rare.
    one_class : bool
        Learn from the good rows alone. This also happens when `y` holds only `good`, or is None.
    optional : "seen", or column names
        The columns that may be missing; "seen" means those with gaps in the training rows.
        The columns of an array are called x0, x1 and so on.
    undecided_label : label, optional
        Predicted for an undecided row. By default "undecided", or a number that is no class.
    shrink : "histogram" or "random"
        How detectors are made. "random" is the paper's way, for comparison.
    generality, min_generality : "mean" or "volume", and float
        A random detector is kept if the mean or product of its relative widths reaches this.
    name : str
        The model's name in the text.
    random_state : int, RandomState or None
        The same number gives the same text.

    Attributes
    ----------
    rules_ : RuleSet
        `str(rules_)` is the rule file.
    n_conditions_ : int
    notes_ : list of str
        What the learner has to say about gaps, precision and unwatched columns.
    classes_, undecided_label_, n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        max_conditions: int = 40,
        objective: str = "balanced",
        good: Any = None,
        one_class: bool = False,
        optional: Collection[str] | None = None,
        undecided_label: Any = None,
        shrink: str = "histogram",
        generality: str = "mean",
        min_generality: float = 0.1,
        name: str = "model",
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.max_conditions = max_conditions
        self.objective = objective
        self.good = good
        self.one_class = one_class
        self.optional = optional
        self.undecided_label = undecided_label
        self.shrink = shrink
        self.generality = generality
        self.min_generality = min_generality
        self.name = name
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is an array, a data frame or a mapping of columns; text columns are categories."""
        # A fit that fails must not leave old rules under new labels.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        settings = self._settings()
        columns = self._columns(X, fitting=True)
        check_consistent_length(*columns.values(), y)
        rows = len(next(iter(columns.values()), ()))
        if not rows:
            raise DataError("the table is empty")
        labels = self._read_labels(y, rows)
        optional = self.optional if self.optional is not None else ()
        if not isinstance(optional, Collection):
            raise DataError(f"optional must be 'seen' or column names, not {optional!r}")
        features = read_features(columns, [optional] if isinstance(optional, str) else optional)
        self.rules_, self.notes_ = learn(features, labels, settings)
        self.n_conditions_ = count_conditions(self.rules_)
        self._model = Model(self.rules_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label. Named columns are matched by name, and only those in use are needed."""
        check_is_fitted(self, "rules_")
        verdicts = self._model.evaluate(self._columns(X, fitting=False)).verdict
        labels = self._verdict_labels
        if (verdicts < 0).any():
            undecided = np.asarray([self.undecided_label_])
            alike = (labels.dtype.kind in "US") == (undecided.dtype.kind in "US")
            labels = np.concatenate([labels, undecided], dtype=None if alike else object)
        return labels[verdicts]

    def _settings(self) -> Settings:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        shared = Settings.__dataclass_fields__.keys() - {"seed"}
        return Settings(**{field: getattr(self, field) for field in shared}, seed=int(seed))

    def _columns(self, X: Any, fitting: bool) -> dict[str, Any]:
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

    def _read_labels(self, y: Any, rows: int) -> Labels:
        good = "good" if y is None and self.good is None else self.good
        y = np.full(rows, good) if y is None else column_or_1d(y, warn=True)
        classes, codes = _encode(y)
        is_numeric = classes.dtype.kind in "biuf"
        rejected = classes.dtype.type(not good) if is_numeric else "defect"
        names = [label_text(label) for label in classes]
        good_text = None if good is None else label_text(good)
        labels = rank_labels(names, codes, good_text, self.one_class, label_text(rejected))
        by_name = {label_text(rejected): rejected} | dict(zip(names, classes, strict=True))
        verdict_labels = [by_name.get(verdict, verdict) for verdict in labels.verdicts]
        self._verdict_labels = np.array(
            verdict_labels, None if classes.dtype.kind == "U" else classes.dtype
        )
        self.classes_ = np.sort(self._verdict_labels)
        self.undecided_label_ = self.undecided_label
        if self.undecided_label is None:
            self.undecided_label_ = min(int(classes[0]), 0) - 1 if is_numeric else UNDECIDED
        if self.undecided_label_ in self.classes_.tolist():
            raise DataError(f"undecided_label {self.undecided_label_!r} is one of the classes")
        return labels


def _encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
    check_classification_targets(np.tile(classes, 2))
    index = {label: code for code, label in enumerate(classes.tolist())}
    return classes, np.fromiter(map(index.__getitem__, cells), int, len(cells))
