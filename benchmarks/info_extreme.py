"""Rings (unimodal) beside balls (multimodal): criterion, balanced accuracy and time."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from suite import data_folder, over_folds, print_table, timed

from rulestand.trainer import RuleClassifier

ORDERS = {
    "new_thyroid": ["hypo", "normal", "hyper"],
    "wine_red_3class": ["low", "normal", "high"],
    "hydraulic_pump_leakage": ["none", "weak", "severe"],
}
SEEDS = range(10)


def measure(
    order: list[str] | None, X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray
) -> dict:
    runs = []
    for seed in SEEDS:
        model = RuleClassifier("info-extreme", order=order, random_state=seed)
        _, seconds = timed(partial(model.fit, X.iloc[train], y[train]))
        runs.append(
            {
                "joint criterion": model.curves_["joint"]["criterion"],
                "criterion": model.curves_["criterion"],
                "working area": all(entry["working"] for entry in model.curves_["classes"]),
                "accuracy": balanced_accuracy_score(y[test], model.predict(X.iloc[test])),
                "conditions": model.n_conditions_,
                "seconds": seconds,
            }
        )
    return pd.DataFrame(runs).mean().to_dict() | {"default seed": runs[0]["accuracy"]}


def main() -> None:
    warnings.simplefilter("ignore")
    folder = data_folder(__doc__)
    tables = [
        over_folds(partial(measure, order), folder, [name]).assign(classifier=classifier)
        for name in ORDERS
        for classifier, order in (("unimodal", ORDERS[name]), ("multimodal", None))
    ]
    tables.append(
        over_folds(partial(measure, None), folder, ["wdbc"]).assign(classifier="unimodal")
    )
    print_table(pd.concat(tables))


if __name__ == "__main__":
    main()
