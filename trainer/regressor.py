"""The network as a scikit-learn regressor."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from .estimators import RuleEstimator, read_target
from .learning import learn


class RuleRegressor(RegressorMixin, RuleEstimator):
    """Learns a number as a few lines of arithmetic, and predicts by evaluating their text.

    The parameters and attributes are those of `RuleClassifier`. The method is always "network".
    The output is named after `y`, if that has a name.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        max_conditions: int = 40,
        optional: Collection[str] | None = None,
        use: Collection[str] | None = None,
        spectrum: Collection[str] | None = None,
        lags: int = 0,
        synthesis: str | None = None,
        max_inputs: int | None = None,
        generations: int | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
        name: str = "model",
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.max_conditions = max_conditions
        self.optional = optional
        self.use = use
        self.spectrum = spectrum
        self.lags = lags
        self.synthesis = synthesis
        self.max_inputs = max_inputs
        self.generations = generations
        self.time_limit = time_limit
        self.verbose = verbose
        self.name = name
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`X` is an array, a data frame or a mapping of columns; text columns are categories."""
        columns, _ = self._start_fitting(X, y)
        settings = self._settings(task="regression")
        features, labels, notes = self._material(columns, read_target(y), groups)
        self._keep(learn(features, labels, settings), notes)
        return self

    def predict(self, X: Any, groups: Any = None) -> np.ndarray:
        """Each row's number, or NaN where a sensor is broken."""
        return self._evaluate(X, groups).scores[:, 0].astype(float)
