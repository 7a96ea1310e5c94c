"""Fuzzy rules: the paper's three tables, hidden readings, and the suite beside ex-fuzzy and CART.

ex-fuzzy has no class weights, so its training rows are drawn again to equal classes, as many in
all as before. It gets medians in place of gaps; for us, columns with gaps are optional.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from ex_fuzzy.evolutionary_fit import BaseFuzzyRulesClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from suite import (
    MANY_CLASS,
    TWO_CLASS,
    as_numbers,
    cart_predictions,
    data_folder,
    over_folds,
    print_table,
    timed,
    with_mean,
)

from rulestand.trainer import RuleClassifier

PAPER = {"bupa": 0.762, "australian": 0.859, "german": 0.827}
HIDDEN_SHARE = 0.2


def papers_table(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict:
    model = RuleClassifier("fuzzy", max_conditions=60, objective="accuracy", max_derived=0)
    model.fit(X.iloc[train], y[train])
    return {
        "five-fold": np.mean(model.predict(X.iloc[test]) == y[test]),
        "training": np.mean(model.predict(X.iloc[train]) == y[train]),
        "conditions": model.n_conditions_,
    }


def hidden_readings(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict:
    """Every column is optional. CART fills in the median, or the commonest category."""
    model = RuleClassifier("fuzzy", optional=list(X.columns)).fit(X.iloc[train], y[train])
    whole, known = X.iloc[test], X.iloc[train]
    holed = whole.mask(np.random.default_rng(0).random(whole.shape) < HIDDEN_SHARE)
    usual = known.median(numeric_only=True).combine_first(known.mode().iloc[0])
    rows = as_numbers(pd.concat([known, whole, holed]).fillna(usual.to_dict()))
    theirs = np.split(cart_predictions(rows[: len(train)], y[train], rows[len(train) :]), 2)
    figures = {}
    for name, both in (("fuzzy", map(model.predict, (whole, holed))), ("CART", theirs)):
        before, after = (balanced_accuracy_score(y[test], predicted) for predicted in both)
        figures |= {
            f"{name} whole": before,
            f"{name} hidden": after,
            f"{name} loss": before - after,
        }
    return figures


def beside_peers(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict:
    model = RuleClassifier("fuzzy", optional="seen", max_derived=0)
    _, seconds = timed(partial(model.fit, X.iloc[train], y[train]))
    rows, (labels, codes) = as_numbers(X), np.unique(y, return_inverse=True)
    filled = SimpleImputer(strategy="median").fit(rows[train]).transform(rows)
    chances = 1 / np.bincount(codes[train])[codes[train]]
    drawn = np.random.default_rng(0).choice(train, len(train), p=chances / chances.sum())
    peer = BaseFuzzyRulesClassifier()
    _, peer_seconds = timed(partial(peer.fit, filled[drawn], codes[drawn]))
    score = partial(balanced_accuracy_score, y[test])
    return {
        "fuzzy": score(model.predict(X.iloc[test])),
        "conditions": model.n_conditions_,
        "ex-fuzzy": score(np.append(labels, "none")[peer.predict(filled[test]).astype(int)]),
        "CART": score(cart_predictions(rows[train], y[train], rows[test])),
        "seconds": seconds,
        "ex-fuzzy seconds": peer_seconds,
    }


def main() -> None:
    warnings.simplefilter("ignore")
    folder, suite = data_folder(__doc__), TWO_CLASS + MANY_CLASS
    print_table(over_folds(papers_table, folder, PAPER).assign(paper=pd.Series(PAPER)))
    table = over_folds(hidden_readings, folder, suite)
    print_table(with_mean(table))
    print(f"Smaller loss on {(table['fuzzy loss'] < table['CART loss']).sum()} tables.\n")
    table = over_folds(beside_peers, folder, suite)
    print_table(with_mean(table.assign(time_share=table["seconds"] / table["ex-fuzzy seconds"])))
    print(f"Above ex-fuzzy on {(table['fuzzy'] > table['ex-fuzzy']).sum()} of {len(table)} tables.")


if __name__ == "__main__":
    main()
