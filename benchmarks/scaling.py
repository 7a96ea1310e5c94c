"""Seconds to learn from simulated tables, and from ten times as much along each axis.

Kernels are compiled beforehand. With --peers, rows alone grow, and scikit-learn's learners run
beside ours, with their defaults and on all cores.
"""

import argparse
import warnings
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from suite import best_seconds, print_table

from rulestand.trainer import FeatureSelector, RuleClassifier, RuleRegressor, select_sample
from rulestand.trainer.catalogue import METHODS
from rulestand.trainer.lessons import NothingToLearn
from rulestand.trainer.rehearsal import rehearse

LEARNERS = {
    "HistGradientBoosting": HistGradientBoostingClassifier(random_state=0),
    "MLP": MLPClassifier(random_state=0),
    "fuzzy": RuleClassifier("fuzzy", max_derived=0),
    "info-extreme": RuleClassifier("info-extreme"),
    "network": RuleClassifier("network"),
}
SIZES = (10_000, 100_000)

Classifier = partial(RuleClassifier, use="tool")
JOBS = {
    **{method: Classifier(method).fit for method in ("auto", *METHODS)},
    "max_escape": Classifier(good="c0", max_escape=0.1).fit,
    "lags=5": Classifier(lags=5).fit,
    "spectrum": Classifier(spectrum="m").fit,
    "one class": lambda X, y, groups: Classifier().fit(X, None, groups),
    "regression": lambda X, y, groups: RuleRegressor(use="tool").fit(X, X.m0 * X.m1, groups),
    "selection": FeatureSelector(use="tool").fit,
    "sample": lambda X, y, groups: select_sample(X.assign(label=y), "label"),
}
AXES = {
    "rows": (2_000, 20_000),
    "columns": (30, 300, 3_000),
    "classes": (3, 30),
    "categories": (300, 3_000),
    "groups": (100, 1_000),
}


class Shape(NamedTuple):
    rows: int = 2_000
    columns: int = 30
    classes: int = 3
    categories: int = 3
    groups: int = 0


def simulated(shape: Shape) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
    """Ten of the readings tell the classes apart, and so does one category in fifty."""
    random, rows = np.random.default_rng(0), np.arange(shape.rows)
    classes, tools = (random.integers(n, size=len(rows)) for n in (shape.classes, shape.categories))
    readings = random.normal(20, 1, (len(rows), shape.columns))
    readings[:, :10] += random.normal(0, 0.8, (shape.classes, 10))[classes]
    table = pd.DataFrame(readings).add_prefix("m").assign(tool=np.char.add("t", tools.astype(str)))
    labels = np.char.add("c", np.where(tools % 50 == 49, 1, classes).astype(str))
    return table, labels, rows * shape.groups // len(rows) if shape.groups else None


@cache
def seconds_for(shape: Shape) -> pd.Series:
    """NaN where a method needs more conditions for so many classes."""
    table, seconds = simulated(shape), pd.Series(np.nan, list(JOBS))
    for name, job in JOBS.items():
        with suppress(NothingToLearn):
            seconds[name] = best_seconds(partial(job, *table), 1)
    return seconds


def along_axes() -> None:
    for axis, sizes in AXES.items():
        # Groups are the runs of a history, so each needs more rows than there are lags.
        base = Shape(rows=10_000) if axis in ("categories", "groups") else Shape()
        table = pd.DataFrame({size: seconds_for(base._replace(**{axis: size})) for size in sizes})
        growth = (table / table.shift(axis=1)).iloc[:, 1:].add_prefix("growth to ")
        print_table(table.join(growth).rename_axis(columns=axis), 2)


def beside_peers() -> None:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true")
    measure = beside_peers if parser.parse_args().peers else along_axes
    warnings.simplefilter("ignore")
    rehearse()
    measure()


if __name__ == "__main__":
    main()
