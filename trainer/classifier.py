"""The learners as a scikit-learn classifier."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d

from ..rulelang import UNDECIDED, RuleSet, parse_file
from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.cells import label_text
from ..runtime.columns import as_cells, read_numbers
from .arrays import find_lines, gather_arrays
from .estimators import Columns, RuleEstimator, encode_labels
from .fuzzy import require_fuzzy
from .interface import as_old_verdicts, features_like, sound_rows, with_old_history
from .labels import Labels, rank_labels
from .leaks import leak_notes
from .learning import learn, tune
from .lessons import Proposal
from .settings import Settings


class RuleClassifier(ClassifierMixin, RuleEstimator):
    """Learns a short rule file, and predicts by evaluating its text.

    Parameters
    ----------
    method : "auto", "negative-selection", "scorecard", "fuzzy", "info-extreme" or "network"
        "auto" chooses the method and the size by validation; `curves_["tried"]` tells how.
    max_conditions : int
        The most conditions that the text may hold.
    objective : "balanced" or "accuracy"
        Whether each class or each row counts the same.
    good : label, optional
        The label of good parts, which is listed first. The others follow from common to rare.
    max_escape : float, optional
        The share of bad parts that may pass, with 95% confidence. It needs `good`.
    costs : two numbers, optional
        What an escape and a false reject cost, in place of `objective`. It needs `good`.
    max_derived : int
        The most products, ratios and differences of two readings that a rule learner may use.
    one_class : bool
        Learn from the good rows alone. This also happens when `y` holds only `good`, or is None.
    optional : "seen", or column names
        The columns that may be missing; "seen" means those with gaps in the training rows.
        The columns of an array are called x0, x1 and so on.
    use : column names, optional
        Learn from these even if they look like row counters, serial numbers or timestamps.
    spectrum : str or several, optional
        What the names of an array's numbered columns start with. Its bands are learned.
    lags : int
        How many earlier readings are offered. The rows are then in order of time, and `groups`
        marks the runs, in `predict` too.
    undecided_label : label, optional
        Predicted for an undecided row. By default "undecided", or a number that is no class.
    shrink : "histogram" or "random"
        How detectors are made. "random" is the paper's way, for comparison.
    generality, min_generality : "mean" or "volume", and float
        A random detector is kept if the mean or product of its relative widths reaches this.
    order : labels, optional
        For "info-extreme": all classes from one end of their scale to the other.
    start_from : path or RuleSet, optional
        For "fuzzy": rules to tune, in place of learning new ones.
    synthesis : "structural-parametric", "parametric", "structural" or "simplification", optional
        For "network": what the search varies. The first is the default.
    max_inputs : int, optional
        Select at most this many columns before learning, as `FeatureSelector` does.
    generations, time_limit : int and float, optional
        How many generations "network" and `max_inputs` run, and the most seconds that they and
        "auto" take.
    n_jobs : int, optional
        The processes that "auto" uses; -1 is one for each core. The text does not depend on it.
    verbose : bool
        Show a progress bar while such a search runs.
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
        What the learner has to say about gaps, precision, and columns left out or suspect.
    curves_ : dict
        What the method recorded while it searched, such as the criterion against the tolerance.
    alternatives_ : list of RuleSet
        The other structures that the structural synthesis found, best first.
    classes_, undecided_label_, n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        max_conditions: int = 40,
        objective: str = "balanced",
        good: Any = None,
        max_escape: float | None = None,
        costs: Sequence[float] | None = None,
        max_derived: int = 4,
        one_class: bool = False,
        optional: Collection[str] | None = None,
        use: Collection[str] | None = None,
        spectrum: Collection[str] | None = None,
        lags: int = 0,
        undecided_label: Any = None,
        shrink: str = "histogram",
        generality: str = "mean",
        min_generality: float = 0.1,
        order: Sequence[Any] | None = None,
        start_from: str | PathLike[str] | RuleSet | None = None,
        synthesis: str | None = None,
        max_inputs: int | None = None,
        generations: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        name: str = "model",
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.max_conditions = max_conditions
        self.objective = objective
        self.good = good
        self.max_escape = max_escape
        self.costs = costs
        self.max_derived = max_derived
        self.one_class = one_class
        self.optional = optional
        self.use = use
        self.spectrum = spectrum
        self.lags = lags
        self.undecided_label = undecided_label
        self.shrink = shrink
        self.generality = generality
        self.min_generality = min_generality
        self.order = order
        self.start_from = start_from
        self.synthesis = synthesis
        self.max_inputs = max_inputs
        self.generations = generations
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.name = name
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        # One bit for each feature says little about a table of two columns.
        tags.classifier_tags.poor_score = self.method == "info-extreme"
        return tags

    def fit(self, X: Any, y: Any = None, groups: Any = None, *, weights: Any = None) -> Self:
        """`X` is an array, a data frame or a mapping of columns; text columns are categories.

        `groups` gives each row's part, lot or recording, which no inner split then divides.
        `weights` says how many rows of a larger table each stands for, as `select_sample` does.
        """
        columns, rows = self._start_fitting(X, y)
        if isinstance(self.order, str):
            raise DataError(f"order must be a list of labels, not the text {self.order!r}")
        order = () if self.order is None else tuple(map(label_text, self.order))
        costs = tuple(self.costs) if isinstance(self.costs, list | np.ndarray) else self.costs
        jobs = 1 if self.n_jobs is None else self.n_jobs
        settings = self._settings(order=order, costs=costs, jobs=jobs)
        settings.require_good(self.good is not None and y is not None)
        if weights is not None and settings.max_escape:
            raise DataError("max_escape needs rows drawn at random, which weighted ones are not")
        labels, label_of = self._read_labels(y, rows, _read_weights(weights, rows))
        if self.start_from is None:
            features, labels, notes = self._material(columns, labels, groups)
            learned = learn(features, labels, settings)
        else:
            learned, notes = self._tune(columns, labels, groups, settings)
        self._name_verdicts(learned.rules.verdicts, label_of)
        self._keep(learned, notes)
        return self

    def _tune(
        self, columns: Columns, labels: Labels, groups: Any, settings: Settings
    ) -> tuple[Proposal, list[str]]:
        source: Any = self.start_from
        old = source if isinstance(source, RuleSet) else parse_file(source)
        require_fuzzy(old, "start_from")
        if self.optional:
            raise DataError("with start_from, declare the optional inputs in its rules")
        if self.spectrum or self.lags:
            raise DataError("with start_from, declare arrays and histories in its rules")
        labels, group_notes = labels.grouped_by(groups)
        gather_arrays(columns, find_lines(columns, (), old))
        self._lines = {}  # The old declarations stay as they are.
        if old.run_column is not None and groups is not None:
            columns[old.run_column] = groups
        columns = with_old_history(old, columns)
        if old.history:
            labels = labels._replace(times=np.arange(len(labels.classes)))
        labels = labels._replace(verdicts=tuple(as_old_verdicts(old, list(labels.verdicts))))
        sound, notes = sound_rows(old, columns)
        features = [replace(f, values=f.values[sound]) for f in features_like(old, columns)]
        labels = labels.rows(sound)
        tuned = tune(features, labels, settings, old)
        return tuned, [*group_notes, *leak_notes(features, labels), *notes]

    def predict(self, X: Any, groups: Any = None) -> np.ndarray:
        """Each row's label. Named columns are matched by name, and only those in use are needed."""
        verdicts = self._evaluate(X, groups).verdict
        labels = self._verdict_labels
        if (verdicts < 0).any():
            undecided = np.asarray([self.undecided_label_])
            alike = (labels.dtype.kind in "US") == (undecided.dtype.kind in "US")
            labels = np.concatenate([labels, undecided], dtype=None if alike else object)
        return labels[verdicts]

    def _read_labels(
        self, y: Any, rows: int, weights: np.ndarray | None
    ) -> tuple[Labels, dict[str, Any]]:
        """Also gives the label that each verdict's text stands for."""
        good = "good" if y is None and self.good is None else self.good
        y = np.full(rows, good) if y is None else column_or_1d(y, warn=True)
        classes, codes = encode_labels(y)
        is_numeric = classes.dtype.kind in "biuf"
        rejected = classes.dtype.type(not good) if is_numeric else "defect"
        names = [label_text(label) for label in classes]
        good_text = None if good is None else label_text(good)
        labels = rank_labels(names, codes, good_text, self.one_class, label_text(rejected), weights)
        labels = labels._replace(weights=weights)
        self._label_type = None if classes.dtype.kind == "U" else classes.dtype
        self.undecided_label_ = self.undecided_label
        if self.undecided_label is None:
            self.undecided_label_ = min(int(classes[0]), 0) - 1 if is_numeric else UNDECIDED
        return labels, {label_text(rejected): rejected} | dict(zip(names, classes, strict=True))

    def _name_verdicts(self, verdicts: Sequence[str], label_of: dict[str, Any]) -> None:
        labels = [label_of.get(verdict, verdict) for verdict in verdicts]
        try:
            self._verdict_labels = np.array(labels, self._label_type)
        except ValueError:
            message = (
                f"the rules give verdicts that the labels' type cannot hold: {listing(verdicts)}"
            )
            raise DataError(message) from None
        self.classes_ = np.sort(self._verdict_labels)
        if self.undecided_label_ in self.classes_.tolist():
            raise DataError(f"undecided_label {self.undecided_label_!r} is one of the classes")


def _read_weights(weights: Any, rows: int) -> np.ndarray | None:
    if weights is None:
        return None
    if np.shape(cells := as_cells(weights)) == (rows,):
        numbers = read_numbers(cells).astype(float)
        if np.all((numbers >= 1) & (numbers < np.inf)):
            return numbers
    raise DataError(f"weights must hold a number from 1 up for each of the {rows:,} rows")
