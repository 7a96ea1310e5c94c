"""Feature selection: the variants' searches, and held-out scores beside scikit-learn's selectors.

Gaps are filled with medians and columns standardised, for every selector alike. The peers wrap a
class-balanced logistic regression, and are asked for as many columns as ours kept.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from suite import data_folder, over_folds, print_table, read, timed, with_mean

from rulestand.trainer import FeatureSelector, compare_runs

SEARCHED = ["sonar", "secom", "wafer"]
SCORED = ["wdbc", "ionosphere", "steel_plates", "hydraulic_pump_leakage", "cwru_spectra", *SEARCHED]
VARIANTS = ["classic", "islands", "fixed-part", "grouping", "clustering"]
SEEDS = range(10)
COLUMNS = 8


def evaluations_to_reach(fitness: float, search: dict) -> float:
    reached = (entry for entry in search["history"] if entry["fitness"] <= fitness)
    return next(reached, {"evaluations": np.inf})["evaluations"]


def searches(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """A seed gives each variant the same judge. `share` is the evaluations that a variant needs
    to reach classic's final fitness, over those that classic needed to get there."""
    runs = {
        variant: [
            FeatureSelector(variant, optional="seen", random_state=seed).fit(X, y).curves_["search"]
            for seed in SEEDS
        ]
        for variant in VARIANTS
    }
    table = {}
    for variant, own in runs.items():
        criteria, shares = compare_runs(own), []
        for run, classic in zip(own, runs["classic"], strict=True):
            needed = partial(evaluations_to_reach, classic["criteria"]["fitness"])
            shares.append(needed(run) / needed(classic))
        shown = ("fitness", "features", "evaluations", "seconds", "diversity", "improving_share")
        table[variant] = {name: criteria[name]["mean"] for name in shown} | {
            "spread": criteria["fitness"]["spread"],
            "seeds that reach it": np.isfinite(shares).sum(),
            "median share": np.median(shares),
        }
    return pd.DataFrame(table).T


def scores(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict:
    scaling = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    rows, codes = scaling.fit(X.iloc[train]).transform(X), np.unique(y, return_inverse=True)[1]
    linear = LogisticRegression(class_weight="balanced", max_iter=300)
    forest = ExtraTreesClassifier(50, min_samples_leaf=3, class_weight="balanced", random_state=0)

    def measure(name: str, selector: FeatureSelector) -> dict:
        _, seconds = timed(partial(selector.fit, rows[train], codes[train]))
        kept, figures = selector.transform(rows), {f"{name} seconds": seconds}
        for title, learner in (("linear", linear), ("forest", forest)):
            predicted = learner.fit(kept[train], codes[train]).predict(kept[test])
            figures[f"{name} {title}"] = balanced_accuracy_score(codes[test], predicted)
        return figures

    ours = [FeatureSelector(max_inputs=COLUMNS, random_state=seed) for seed in SEEDS]
    figures = pd.DataFrame(measure("ours", selector) for selector in ours).mean().to_dict()
    count = int(np.ceil(np.mean([selector.support_.sum() for selector in ours])))
    forward = partial(SequentialFeatureSelector, scoring="balanced_accuracy")
    for name, kind in (("SFS", forward), ("RFE", RFE)):
        figures |= measure(name, kind(linear, n_features_to_select=count))
    return figures | {
        "columns": count,
        "time share": figures["ours seconds"] / figures["SFS seconds"],
    }


def main() -> None:
    warnings.simplefilter("ignore")
    folder = data_folder(__doc__)
    print_table(pd.concat({name: searches(*read(folder, name)) for name in SEARCHED}))
    print_table(with_mean(over_folds(scores, folder, SCORED)))


if __name__ == "__main__":
    main()
