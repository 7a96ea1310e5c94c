"""Kullback's criterion, and the radii of the containers that maximise it.

A container is a ring around one shared centre, or a ball around its class's own. `within[c, d]` is
the share of class c that lies nearer to a centre than the Hamming distance d.
"""

import numpy as np
from numba import njit

# Added to the sum of the errors, which would otherwise make a perfect container infinitely good.
SMALL = 0.01
# Charged for a class outside the working area. No number of perfect containers makes up for it.
_LOST = 1e4


@njit(cache=True)
def kullback(alpha: float, beta: float) -> float:
    """`alpha` is the share of a class outside its container, and `beta` of its neighbour inside."""
    errors = min(alpha + beta + SMALL, 1.0)
    return (1 - errors) * np.log2((2 - errors) / errors)


@njit(cache=True)
def is_working(alpha: float, beta: float) -> bool:
    # Shares are sums of weights, so exactly a half may come out a little lower.
    return max(alpha, beta) < 0.5 - 1e-9


@njit(cache=True, inline="always")
def error_shares(within: np.ndarray, own: int, inner: int, outer: int) -> tuple[float, float]:
    """Alpha and beta for the distances from `inner` up to `outer`, both included.

    The neighbour is the class of which most lies inside.
    """
    beta = 0.0
    for other in range(len(within)):
        if other != own:
            beta = max(beta, within[other, outer + 1] - within[other, inner])
    return max(1 - (within[own, outer + 1] - within[own, inner]), 0.0), beta


@njit(cache=True, inline="always")
def _worth(within: np.ndarray, own: int, inner: int, outer: int) -> float:
    """The criterion inside the working area. Outside it, a charge that points the way in."""
    alpha, beta = error_shares(within, own, inner, outer)
    return kullback(alpha, beta) if is_working(alpha, beta) else -_LOST - 10 * (alpha + beta)


@njit(cache=True)
def best_rings(within: np.ndarray, radii: np.ndarray) -> float:
    """The best mean worth, with class 0 innermost. Fills in each ring's outer radius."""
    classes, farthest = len(within), within.shape[1] - 2
    if farthest < classes - 1:
        return -2 * _LOST + farthest
    best = np.full((classes, farthest + 1), -np.inf)
    before = np.zeros((classes, farthest + 1), np.int64)
    for outer in range(farthest):
        best[0, outer] = _worth(within, 0, 0, outer)
    for own in range(1, classes):
        for outer in range(farthest if own == classes - 1 else own, farthest + 1):
            for inner in range(own, outer + 1):
                worth = best[own - 1, inner - 1] + _worth(within, own, inner, outer)
                if worth > best[own, outer] + 1e-9:
                    best[own, outer], before[own, outer] = worth, inner - 1
    radii[-1] = farthest
    for own in range(classes - 1, 0, -1):
        radii[own - 1] = before[own, radii[own]]
    return best[-1, farthest] / classes


@njit(cache=True)
def best_balls(within: np.ndarray, apart: np.ndarray, radii: np.ndarray) -> float:
    """The same for balls, with one `within` for each. None may reach another's centre."""
    classes, worths = len(within), 0.0
    for own in range(classes):
        reach, best, radii[own] = within.shape[2] - 1, -2 * _LOST, 0
        for other in range(classes):
            reach = reach if other == own else min(reach, apart[own, other])
        for radius in range(reach):
            worth = _worth(within[own], own, 0, radius)
            if worth > best + 1e-9:
                best, radii[own] = worth, radius
        worths += best
    return worths / classes
