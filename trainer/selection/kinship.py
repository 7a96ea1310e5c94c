"""Which features move together."""

import numpy as np

from .judge import Judge


def ties(judge: Judge, count: int) -> np.ndarray:
    """For each pair of features, the size of their rank correlation, from 0 to 1."""
    by_feature = np.zeros((count, count))
    np.maximum.at(by_feature, np.ix_(judge.owners, judge.owners), judge.correlations)
    return by_feature


def mean_tie(ties: np.ndarray) -> float:
    return float(ties.sum() - len(ties)) / max(ties.size - len(ties), 1)


def grouped(ties: np.ndarray, merits: np.ndarray, threshold: float) -> np.ndarray:
    """Each feature's centre. The best one left becomes a centre, and takes those tied to it."""
    centres = np.full(len(merits), -1)
    for feature in np.argsort(-merits, kind="stable"):
        if centres[feature] < 0:
            centres[(centres < 0) & (ties[feature] > threshold)] = centres[feature] = feature
    return centres


def clustered(ties: np.ndarray, merits: np.ndarray, threshold: float) -> np.ndarray:
    """The same by average linkage, with each cluster's best feature as its centre."""
    from scipy.cluster.hierarchy import fcluster, linkage  # Only this variant pays for the import.

    if len(merits) == 1:
        return np.zeros(1, int)
    tree = linkage(1 - ties[np.triu_indices(len(ties), 1)], "average")
    clusters = fcluster(tree, 1 - threshold, "distance")
    return np.where(clusters[:, None] == clusters, merits, -1).argmax(axis=1)
