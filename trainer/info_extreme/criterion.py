"""Kullback's criterion, and the radii and limits that maximise it.

A container is a ring around one shared centre, or a ball around its class's own. `within[c, d]` is
the share of class c that lies nearer to a centre than the Hamming distance d.
"""

import numpy as np

from ..kernels import kernel

# Added to the sum of the errors, which would otherwise make a perfect container infinitely good.
SMALL = 0.01
# Charged for a class outside the working area. No number of perfect containers makes up for it.
_LOST = 1e4


@kernel()
def kullback(alpha: float, beta: float) -> float:
    """`alpha` is the share of a class outside its container, and `beta` of its neighbour inside."""
    errors = min(alpha + beta + SMALL, 1.0)
    return (1 - errors) * np.log2((2 - errors) / errors)


@kernel()
def is_working(alpha: float, beta: float) -> bool:
    # Shares are sums of weights, so exactly a half may come out a little lower.
    return max(alpha, beta) < 0.5 - 1e-9


@kernel(inline="always")
def error_shares(within: np.ndarray, own: int, inner: int, outer: int) -> tuple[float, float]:
    """Alpha and beta for the distances from `inner` up to `outer`, both included.

    The neighbour is the class of which most lies inside.
    """
    beta = 0.0
    for other in range(len(within)):
        if other != own:
            beta = max(beta, within[other, outer + 1] - within[other, inner])
    return max(1 - (within[own, outer + 1] - within[own, inner]), 0.0), beta


@kernel(inline="always")
def _worth(within: np.ndarray, own: int, inner: int, outer: int) -> float:
    """The criterion inside the working area. Outside it, a charge that points the way in."""
    alpha, beta = error_shares(within, own, inner, outer)
    return kullback(alpha, beta) if is_working(alpha, beta) else -_LOST - 10 * (alpha + beta)


@kernel()
def _best_rings(within: np.ndarray, radii: np.ndarray) -> float:
    """The best mean worth, with class 0 innermost. Fills in each ring's outer radius."""
    classes, farthest = len(within), within.shape[1] - 2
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


@kernel()
def _best_balls(within: np.ndarray, apart: np.ndarray, radii: np.ndarray) -> float:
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


@kernel()
def fit_radii(
    counts: np.ndarray, apart: np.ndarray, within: np.ndarray, radii: np.ndarray
) -> float:
    """The best mean worth, given each class's share at each distance from each centre.

    `apart` holds the distances between the centres. Fills in `within` and `radii`.
    """
    for centre, own in np.ndindex(counts.shape[0], counts.shape[1]):
        within[centre, own, 0] = 0.0
        for distance in range(counts.shape[2]):
            share = within[centre, own, distance] + counts[centre, own, distance]
            within[centre, own, distance + 1] = share
    return _best_rings(within[0], radii) if len(counts) == 1 else _best_balls(within, apart, radii)


@kernel()
def _worth_with(counts: np.ndarray, apart: np.ndarray, low: int, high: int) -> float:
    """The best criterion once one more feature has these limits.

    `counts[code]` is as for `fit_radii`, but of the rows below that bin of the feature.
    """
    _, centres, classes, distances = counts.shape
    moved, holds = np.zeros((centres, classes, distances + 1)), np.empty(centres, np.bool_)
    for centre in range(centres):
        share = counts[high + 1, centre, centre].sum() - counts[low, centre, centre].sum()
        holds[centre] = share >= 0.5
        for own, distance in np.ndindex(classes, distances):
            inside = counts[high + 1, centre, own, distance] - counts[low, centre, own, distance]
            outside = counts[-1, centre, own, distance] - inside
            moved[centre, own, distance + 1 - holds[centre]] += inside
            moved[centre, own, distance + holds[centre]] += outside
    apart = apart.copy()
    for one, other in np.ndindex(centres, centres):
        apart[one, other] += holds[one] != holds[other]
    within, radii = np.empty((centres, classes, distances + 2)), np.empty(classes, np.int64)
    return fit_radii(moved, apart, within, radii)


@kernel()
def best_limits(
    counts: np.ndarray, apart: np.ndarray, low: int, high: int, spare: int, price: float
) -> tuple[int, int]:
    """The lower limit given the upper, and then the upper; or none, if they win too little."""
    last, limits = len(counts) - 2, np.array([low, high])
    worths = np.empty(last + 1)
    for side in range(2):
        worths[:] = -np.inf
        for code in range(limits[0], last + 1) if side else range(limits[1] + 1):
            limits[side] = code
            sides = (limits[0] > 0) + (limits[1] < last)
            if sides == 0 or sides <= spare:
                worths[code] = _worth_with(counts, apart, limits[0], limits[1]) - price * sides
        # Of limits that are equally good, the one in the middle has the most room to spare.
        equals = np.flatnonzero(worths >= worths.max() - 1e-9)
        limits[side] = equals[len(equals) // 2]
    if worths.max() <= _worth_with(counts, apart, 0, last) + 1e-9:
        return 0, last
    return limits[0], limits[1]
