"""Seconds to train on simulated tables of 30 columns, at 10,000 rows and at ten times as many.

Kernels are compiled beforehand. The peers run with their defaults, on all cores.
"""

import warnings
from functools import partial

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from suite import best_seconds, print_table

from rulestand.trainer import RuleClassifier

LEARNERS = {
    "HistGradientBoosting": HistGradientBoostingClassifier(random_state=0),
    "MLP": MLPClassifier(random_state=0),
    "fuzzy": RuleClassifier("fuzzy", max_derived=0),
    "info-extreme": RuleClassifier("info-extreme"),
    "network": RuleClassifier("network"),
}
SIZES = (10_000, 100_000)


def main() -> None:
    warnings.simplefilter("ignore")
    for classes in (2, 4):
        X, y = make_classification(
            SIZES[-1], 30, n_informative=12, n_classes=classes, random_state=0
        )
        seconds = {
            name: [
                best_seconds(partial(model.fit, X[:rows], y[:rows]), 1 if name == "MLP" else 3)
                for rows in SIZES
            ]
            for name, model in LEARNERS.items()
        }
        table = pd.DataFrame(seconds, SIZES).T
        small, large = (table[rows] for rows in SIZES)
        print(f"{classes} classes")
        print_table(
            table.assign(
                of_boosting=small / small.iloc[0], of_mlp=small / small["MLP"], growth=large / small
            )
        )


if __name__ == "__main__":
    main()
