"""The default and the scorecard at four sizes, beside gradient boosting, CART and FIGS.

All peers are class-balanced. Columns with gaps are optional for us, since the peers predict through
missing values too; FIGS gets medians. The plot is written to accuracy.svg.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from imodels import FIGSClassifier
from joblib import Parallel, delayed
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight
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
    with_mean,
)

from rulestand.trainer import RuleClassifier

LIMITS, SEEDS = (10, 20, 40, 80), (1, 2)
LEAVES, SPLITS = (4, 8, 16, 32), (4, 7, 12, 20)
# Features, labels, training rows and test rows give the predictions and the number of conditions.
Learner = Callable[[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, float]]


def ours(
    X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray, **options: Any
) -> Any:
    model = RuleClassifier(optional="seen", **options).fit(X.iloc[train], y[train])
    return model.predict(X.iloc[test]), model.n_conditions_


def boosting(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Any:
    rows, model = (
        as_numbers(X),
        HistGradientBoostingClassifier(class_weight="balanced", random_state=0),
    )
    return model.fit(rows[train], y[train]).predict(rows[test]), np.nan


def cart(
    X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray, leaves: int = 0
) -> Any:
    rows, (names, codes) = as_numbers(X), np.unique(y, return_inverse=True)
    fixed = DecisionTreeClassifier(max_leaf_nodes=leaves, class_weight="balanced", random_state=0)
    tree = (fixed.fit if leaves else tuned_cart)(rows[train], codes[train])
    return names[tree.predict(rows[test])], path_conditions(tree)


def figs(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray, splits: int) -> Any:
    def conditions(node: Any, depth: int = 0) -> int:
        if node.left is None:
            return depth
        return conditions(node.left, depth + 1) + conditions(node.right, depth + 1)

    rows, (names, codes) = as_numbers(X), np.unique(y, return_inverse=True)
    rows = SimpleImputer(strategy="median").fit(rows[train]).transform(rows)
    weights = compute_sample_weight("balanced", codes[train])
    model = FIGSClassifier(max_rules=splits, random_state=0)
    model.fit(rows[train], codes[train], sample_weight=weights)
    return names[model.predict(rows[test]).astype(int)], sum(map(conditions, model.trees_))


CURVES: dict[str, dict[str, Learner]] = {
    "auto": {f"auto {n}": partial(ours, max_conditions=n) for n in LIMITS},
    "scorecard": {
        f"scorecard {n}": partial(ours, method="scorecard", max_conditions=n) for n in LIMITS
    },
    "CART": {f"CART {n}": partial(cart, leaves=n) for n in LEAVES},
    "FIGS": {f"FIGS {n}": partial(figs, splits=n) for n in SPLITS},
}
LEARNERS: dict[str, Learner] = {
    "boosting": boosting,
    "tuned CART": cart,
    **{name: learner for curve in CURVES.values() for name, learner in curve.items()},
    **{f"auto 40, seed {seed}": partial(ours, random_state=seed) for seed in SEEDS},
}


def measure(X: pd.DataFrame, y: np.ndarray, learner: Learner) -> np.ndarray:
    warnings.simplefilter("ignore")
    results = [(y[test], *learner(X, y, train, test)) for train, test in folds(y)]
    return np.mean(
        [(balanced_accuracy_score(true, given), size) for true, given, size in results], 0
    )


def plot(accuracy: pd.Series, size: pd.Series) -> None:
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.axhline(accuracy["boosting"], color="black", linestyle=":", label="gradient boosting")
    for (name, points), marker in zip(CURVES.items(), "os^v", strict=True):
        axes.plot(size[list(points)], accuracy[list(points)], marker=marker, label=name)
    axes.set(xscale="log", xlabel="Mean conditions", ylabel="Mean balanced accuracy")
    axes.set_xticks([10, 20, 40, 80, 160], ["10", "20", "40", "80", "160"])
    axes.minorticks_off()
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "rulestand"}):
        figure.savefig(
            "accuracy.svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )


def main() -> None:
    folder, names = data_folder(__doc__), sorted(TWO_CLASS + MANY_CLASS)
    jobs = (
        delayed(measure)(*read(folder, name), each) for name in names for each in LEARNERS.values()
    )
    results = np.reshape(Parallel(-1)(jobs), (len(names), len(LEARNERS), 2))
    accuracy, size = (pd.DataFrame(results[:, :, k], names, list(LEARNERS)) for k in (0, 1))
    shown = ["auto 40", "scorecard 40", "boosting", "tuned CART", "FIGS 20"]
    table = pd.concat({"accuracy": accuracy[shown], "size": size[shown].round()}, axis=1)
    print_table(with_mean(table))
    leads = accuracy.sub(accuracy[["tuned CART", "FIGS 20"]].max(axis=1), axis=0)
    summary = {
        "accuracy": accuracy.mean(),
        "size": size.mean(),
        "least lead over the trees": leads.min(),
    }
    print_table(pd.DataFrame(summary | {"on": leads.idxmin()}), digits=4)
    plot(accuracy.mean(), size.mean())


if __name__ == "__main__":
    main()
