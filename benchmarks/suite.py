"""The public tables, their folds, and the tuned CART that the benchmarks compare with."""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

TWO_CLASS = """
    ai4i2020 australian banknote bupa cylinder_bands german grid_stability ionosphere mammography
    phoneme pima secom sonar wafer wdbc
""".split()  # noqa: SIM905
MANY_CLASS = """
    cwru_spectra hydraulic_pump_leakage new_thyroid page_blocks segment shuttle steel_plates
    thyroid_ann wine_red_3class
""".split()  # noqa: SIM905
REGRESSION = ["concrete", "airfoil", "gas_turbine_nox"]


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the tables")
    return parser.parse_args().data


def read(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The features, and the last column as labels."""
    table = pd.read_csv(next(folder.glob(f"{name}.csv*")), keep_default_na=False, na_values=[""])
    table = table.drop(columns=["recording", "timestamp"], errors="ignore")
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float if name in REGRESSION else str)


def as_numbers(features: pd.DataFrame) -> np.ndarray:
    """For peers that take no categories: one column of 0 and 1 for each."""
    return pd.get_dummies(features).to_numpy(float)


def folds(labels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    kind = KFold if labels.dtype == float else StratifiedKFold
    splits = list(kind(5, shuffle=True, random_state=0).split(labels, labels))
    yield from splits[:1] if len(labels) > 20_000 else splits


def over_folds(measure: Callable[..., dict], folder: Path, names: Iterable[str]) -> pd.DataFrame:
    """For each table, the means of `measure(X, y, train, test)`. A first run warms the caches."""
    means = {}
    for name in names:
        X, y = read(folder, name)
        if not means:
            measure(X, y, *next(folds(y)))
        means[name] = pd.DataFrame(measure(X, y, *split) for split in folds(y)).mean()
    return pd.DataFrame(means).T


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.mean().to_frame("mean").T])


def tuned_cart(rows: np.ndarray, labels: np.ndarray) -> Any:
    """Class-balanced, with its number of leaves chosen by inner validation."""
    tree = DecisionTreeClassifier(class_weight="balanced", random_state=0)
    grid = {"max_leaf_nodes": [4, 8, 16, 32]}
    # As numbers, since scikit-learn spends longer sorting text labels than growing the tree.
    codes = np.unique(labels, return_inverse=True)[1]
    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(tree, grid, cv=inner, scoring="balanced_accuracy")
    return search.fit(rows, codes).best_estimator_


def path_conditions(tree: Any) -> int:
    """A tree read as rules: the conditions on the paths to all its leaves."""
    nodes = tree.tree_
    return int((nodes.compute_node_depths() - 1)[nodes.children_left < 0].sum())


def cart_predictions(rows: np.ndarray, labels: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    return np.unique(labels)[tuned_cart(rows, labels).predict(fresh)]


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def best_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    return min(timed(job)[1] for _ in range(repeats))


def print_table(table: pd.DataFrame, digits: int = 3) -> None:
    print(table.round(digits).to_string(na_rep="-"), end="\n\n", flush=True)
