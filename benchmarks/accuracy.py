"""Balanced accuracy and size of negative selection, beside other rule learners and CART.

Columns with gaps are optional for us, since the peers predict through missing values too. Peers
without class weights are given training rows resampled to equal classes.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import wittgenstein
from aisp.nsa import RNSA
from joblib import Parallel, delayed
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from suite import (
    MANY_CLASS,
    TWO_CLASS,
    as_numbers,
    data_folder,
    folds,
    path_conditions,
    print_table,
    read,
    tuned_cart,
)

from rulestand.trainer import RuleClassifier

# Features, labels, training rows and test rows give the predictions and the number of conditions.
Learner = Callable[[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, float]]


def ours(**options: Any) -> Learner:
    def learn(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Any:
        model = RuleClassifier("negative-selection", optional="seen", max_derived=0, **options)
        return model.fit(X.iloc[train], y[train]).predict(X.iloc[test]), model.n_conditions_

    return learn


def cart(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Any:
    rows = as_numbers(X)
    tree = tuned_cart(rows[train], y[train])
    return np.unique(y[train])[tree.predict(rows[test])], path_conditions(tree)


def equal_classes(y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rarer class's rows, and as many of the other's."""
    groups = [rows[y[rows] == label] for label in np.unique(y)]
    random, size = np.random.default_rng(0), min(map(len, groups))
    return np.concatenate([random.choice(group, size, replace=False) for group in groups])


def ripper(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Any:
    rare, common = pd.Series(y[train]).value_counts().index[::-1]
    X = X.fillna(X.iloc[train].median(numeric_only=True)).fillna("missing")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object))
    rows, model = equal_classes(y, train), wittgenstein.RIPPER(random_state=0)
    model.fit(X.iloc[rows].reset_index(drop=True), y[rows].tolist(), pos_class=rare)
    predicted = np.where(model.predict(X.iloc[test]), rare, common)
    return predicted, sum(len(rule.conds) for rule in model.ruleset_.rules)


def v_detector(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Any:
    """Its self radius is chosen on a quarter of the training rows."""
    numbers = as_numbers(X)
    scale = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler(clip=True))
    numbers = scale.fit(numbers[train]).transform(numbers)

    def predict(radius: float, learn: np.ndarray, judge: np.ndarray) -> np.ndarray:
        rows = equal_classes(y, learn)
        model = RNSA(N=1000, r=0.01, r_s=radius, algorithm="V-detector", seed=0, max_discards=10**5)
        return model.fit(numbers[rows], y[rows], verbose=False).predict(numbers[judge])

    inner, check = train_test_split(train, stratify=y[train], random_state=0)
    radii = (0.0001, 0.01, 0.05)
    best = max(radii, key=lambda r: balanced_accuracy_score(y[check], predict(r, inner, check)))
    return predict(best, train, test), np.nan


LEARNERS: dict[str, Learner] = {
    "rulestand": ours(),
    "CART": cart,
    "RIPPER": ripper,
    "V-detector": v_detector,
    "random shrinking": ours(shrink="random", max_conditions=5000),
}


def measure(X: pd.DataFrame, y: np.ndarray, learner: str) -> np.ndarray:
    warnings.simplefilter("ignore")
    results = []
    for train, test in folds(y):
        predicted, conditions = LEARNERS[learner](X, y, train, test)
        results.append((balanced_accuracy_score(y[test], predicted), conditions))
    return np.mean(results, axis=0)


def main() -> None:
    folder = data_folder(__doc__)
    for names, learners in ((TWO_CLASS, list(LEARNERS)), (MANY_CLASS, ["rulestand", "CART"])):
        jobs = (delayed(measure)(*read(folder, name), each) for name in names for each in learners)
        columns = pd.MultiIndex.from_product([learners, ["accuracy", "size"]])
        table = pd.DataFrame(np.reshape(Parallel(-1)(jobs), (len(names), -1)), names, columns)
        table.loc["mean"] = table.mean()
        print_table(table)


if __name__ == "__main__":
    main()
