"""What each row counts for in a lesson. The weights add up to 1."""

import numpy as np

_LIGHTEST_SIDE = 0.15


def row_weights(
    classes: np.ndarray, objective: str, counts: np.ndarray | None = None
) -> np.ndarray:
    """`counts` says how many rows each stands for."""
    counts = np.ones(len(classes)) if counts is None else counts
    if objective == "accuracy":
        return counts / counts.sum()
    sizes = np.bincount(classes, counts)
    return counts / (sizes[classes] * np.count_nonzero(sizes))


def cost_weights(is_bad: np.ndarray, costs: tuple[float, float], counts: np.ndarray) -> np.ndarray:
    """A side that weighed next to nothing would not be worth a rule, however plain its limits."""
    bad, good = counts[is_bad].sum(), counts[~is_bad].sum()
    share = np.clip(bad / (bad + good * (costs[1] / costs[0])), _LIGHTEST_SIDE, 1 - _LIGHTEST_SIDE)
    weights = counts * np.where(is_bad, share / max(bad, 1), (1 - share) / max(good, 1))
    return weights / weights.sum()
