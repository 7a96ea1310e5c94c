"""Seconds to train on one fold of each table above 5,000 rows, beside tuned CART.

Kernels are compiled beforehand. We start from the data frame; CART is handed ready numbers.
"""

from functools import partial

import pandas as pd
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


def main() -> None:
    folder, seconds = data_folder(__doc__), {}
    for name in TWO_CLASS + MANY_CLASS:
        X, y = read(folder, name)
        if len(y) > 5000:
            train, _ = next(folds(y))
            model = RuleClassifier("negative-selection")
            seconds[name] = {
                "rulestand": best_seconds(partial(model.fit, X.iloc[train], y[train])),
                "CART": best_seconds(partial(tuned_cart, as_numbers(X)[train], y[train])),
            }
    table = pd.DataFrame(seconds).T
    print_table(table.assign(times_as_fast=table["CART"] / table["rulestand"]))


if __name__ == "__main__":
    main()
