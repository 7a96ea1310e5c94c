"""The selection beside random and stratified samples of its size, and k-means with as many centres.

Each sample is drawn from the training rows of a fold, `auto` learns from it with its weights, and
the score is the balanced accuracy on the fold's other rows. Seconds and megabytes are those of the
drawing alone, from a table that is in memory already. Every table gets all five folds.
"""

import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin, recall_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from suite import as_numbers, data_folder, print_table, read, timed

from rulestand.trainer import RuleClassifier, select_sample

TABLES = ["shuttle", "ai4i2020", "mammography"]
Drawn = tuple[np.ndarray, np.ndarray | None]


def selected(X: pd.DataFrame, y: np.ndarray, size: int) -> Drawn:
    """It chooses its own size."""
    sample = select_sample(X.assign(label=y), "label")
    return sample.rows, sample.weights


def whole(X: pd.DataFrame, y: np.ndarray, size: int) -> Drawn:
    return np.arange(len(y)), None


def at_random(X: pd.DataFrame, y: np.ndarray, size: int) -> Drawn:
    return np.random.default_rng(0).choice(len(y), size, replace=False), None


def shares(sizes: np.ndarray, size: int) -> np.ndarray:
    return np.ceil(sizes * size / sizes.sum()).astype(int)


def equal_shares(sizes: np.ndarray, size: int) -> np.ndarray:
    quota = max(q for q in range(1, size + 1) if np.minimum(sizes, q).sum() <= size)
    return np.minimum(sizes, quota)


def stratified(quotas: Callable, X: pd.DataFrame, y: np.ndarray, size: int) -> Drawn:
    random, (names, sizes) = np.random.default_rng(0), np.unique(y, return_counts=True)
    counts = quotas(sizes, size)
    rows = [
        random.choice(np.flatnonzero(y == name), count, replace=False)
        for name, count in zip(names, counts, strict=True)
    ]
    return np.concatenate(rows), np.repeat(sizes / counts, counts)


def k_means(X: pd.DataFrame, y: np.ndarray, size: int) -> Drawn:
    """Within each class, in equal shares: the row nearest to each centre stands for its cluster."""
    points, weights = StandardScaler().fit_transform(as_numbers(X)), np.zeros(len(y))
    names, sizes = np.unique(y, return_counts=True)
    for name, count in zip(names, equal_shares(sizes, size), strict=True):
        own = np.flatnonzero(y == name)
        if count == len(own):
            weights[own] = 1
            continue
        clusters = KMeans(count, random_state=0).fit(points[own])
        nearest = pairwise_distances_argmin(clusters.cluster_centers_, points[own])
        np.add.at(weights, own[nearest[clusters.labels_]], 1)
    return np.flatnonzero(weights), weights[weights > 0]


METHODS = {
    "all rows": whole,
    "select_sample": selected,
    "random": at_random,
    "stratified": partial(stratified, shares),
    "stratified, equal shares": partial(stratified, equal_shares),
    "k-means": k_means,
}


def peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    results = []
    for fold, (train, test) in enumerate(
        StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    ):
        known, labels = X.iloc[train], y[train]
        size = len(selected(known, labels, 0)[0])
        for name, method in METHODS.items():
            draw = partial(method, known, labels, size)
            (rows, weights), seconds = timed(draw)
            learner = RuleClassifier(random_state=0)
            learner.fit(known.iloc[rows], labels[rows], weights=weights)
            given = learner.predict(X.iloc[test])
            results.append(
                {
                    "method": name,
                    "share kept": len(rows) / len(train),
                    "seconds": seconds,
                    "MB": np.nan if fold else peak_megabytes(draw),
                    "score": recall_score(y[test], given, labels=np.unique(y), average="macro"),
                }
            )
    by_method = pd.DataFrame(results).groupby("method", sort=False)
    return by_method.mean().assign(spread=by_method["score"].std())


def main() -> None:
    folder = data_folder(__doc__)
    for name in TABLES:
        print(name)
        print_table(measure(*read(folder, name)))


if __name__ == "__main__":
    main()
