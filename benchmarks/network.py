"""Small networks beside scikit-learn's MLP, and what simplification costs.

The score is balanced accuracy, or R² for a number. The MLP has its defaults, on standardised inputs
and outputs, with class-balanced row weights. Weights are counted without biases.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from suite import REGRESSION, data_folder, folds, print_table, read, timed

from rulestand.trainer import RuleClassifier, RuleRegressor

TABLES = ["grid_stability", "bupa", *REGRESSION]
SEEDS = range(10)
SYNTHESES = {
    "default": {},
    "parametric": {"synthesis": "parametric"},
    "structural": {"synthesis": "structural"},
    "dense": {"synthesis": "parametric", "max_conditions": 80},
    "simplification": {"synthesis": "simplification"},
}


def score(true: np.ndarray, predicted: np.ndarray) -> float:
    if true.dtype != float:
        return balanced_accuracy_score(true, predicted)
    return r2_score(true, np.nan_to_num(predicted, nan=true.mean()))


def ours(options: dict, X: pd.DataFrame, y: np.ndarray, train: np.ndarray, seed: int) -> tuple:
    kind = RuleRegressor if y.dtype == float else RuleClassifier
    model = kind("network", random_state=seed, **options).fit(X.iloc[train], y[train])
    return model.predict(X), model.n_conditions_ - len(model.rules_.rules)


def mlp(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, seed: int) -> tuple:
    rows = StandardScaler().fit(X.iloc[train]).transform(X)
    if y.dtype == float:
        model = TransformedTargetRegressor(
            MLPRegressor(random_state=seed), transformer=StandardScaler()
        )
        layers = model.fit(rows[train], y[train]).regressor_.coefs_
    else:
        model, weights = (
            MLPClassifier(random_state=seed),
            compute_sample_weight("balanced", y[train]),
        )
        layers = model.fit(rows[train], y[train], weights).coefs_
    return model.predict(rows), sum(layer.size for layer in layers)


def measure(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    learners = {name: partial(ours, options) for name, options in SYNTHESES.items()} | {"MLP": mlp}
    runs = []
    for name, learner in learners.items():
        for seed in SEEDS:
            for train, test in folds(y):
                (predicted, weights), seconds = timed(partial(learner, X, y, train, seed))
                runs.append((name, seed, score(y[test], predicted[test]), weights, seconds))
    table = pd.DataFrame(runs, columns=["learner", "seed", "score", "weights", "seconds"])
    by_learner = (
        table.groupby(["learner", "seed"], sort=False).mean().groupby("learner", sort=False)
    )
    return by_learner.mean().assign(spread=by_learner["score"].std())


def main() -> None:
    warnings.simplefilter("ignore")
    folder = data_folder(__doc__)
    for name in TABLES:
        print(name)
        print_table(measure(*read(folder, name)))


if __name__ == "__main__":
    main()
