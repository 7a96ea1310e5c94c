"""Seconds to train on one fold of each table, beside gradient boosting and tuned CART.

Kernels are compiled beforehand. We start from the data frame and use one core; the peers are handed
ready numbers, and boosting has all cores.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from suite import (
    MANY_CLASS,
    TWO_CLASS,
    as_numbers,
    best_seconds,
    data_folder,
    folds,
    print_table,
    read,
    tuned_cart,
)

from rulestand.trainer import RuleClassifier

LARGE = 5000
OURS = {
    "auto": {},
    "scorecard": {"method": "scorecard"},
    "list": {"method": "negative-selection"},
    "plain list": {"method": "negative-selection", "max_derived": 0},
}


def measure(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    train, _ = next(folds(y))
    numbers = as_numbers(X)[train], np.unique(y[train], return_inverse=True)[1]
    boosting = HistGradientBoostingClassifier(class_weight="balanced", random_state=0)
    jobs = {"boosting": partial(boosting.fit, *numbers), "CART": partial(tuned_cart, *numbers)}
    for name, options in OURS.items():
        model = RuleClassifier(optional="seen", **options)
        jobs[name] = partial(model.fit, X.iloc[train], y[train])
    seconds = {name: best_seconds(job, 5 if len(y) > LARGE else 2) for name, job in jobs.items()}
    return {"rows": len(y)} | seconds


def main() -> None:
    folder = data_folder(__doc__)
    table = pd.DataFrame({name: measure(*read(folder, name)) for name in TWO_CLASS + MANY_CLASS}).T
    pairs = [
        ("boosting", "scorecard"),
        ("auto", "boosting"),
        ("CART", "list"),
        ("CART", "plain list"),
    ]
    table = table.assign(**{f"{a} / {b}": table[a] / table[b] for a, b in pairs})
    print_table(table[table.rows > LARGE])
    print_table(table[table.rows <= LARGE].iloc[:, 1:].describe().loc[["min", "50%", "max"]])


if __name__ == "__main__":
    main()
