"""From log-odds to small whole numbers."""

import numpy as np

from .card import Card

# The most points that one rule may give, from the shortest to read to the most exact.
_TOPS = (1, 2, 3, 5, 7, 9, 14, 20, 30)
_ROUNDING = 0.01


def with_most_zeros(points: np.ndarray) -> np.ndarray:
    """Only differences count, so the middle class of each rule can do without points."""
    return points - np.sort(points)[..., [(points.shape[-1] - 1) // 2]]


def whole_points(card: Card, finest: bool) -> np.ndarray:
    """For the start and each rule, the points of each class, on the coarsest scale that will do."""
    exact = card.points if card.points.shape[1] == 1 else with_most_zeros(card.points)
    most_loss = card.losses(card.scores).sum() * (1 + _ROUNDING) + card.ridge / 2
    most_error = card.error() * (1 + _ROUNDING) + card.ridge / 4
    shares = card.covers[1:] @ card.weights
    whole = exact
    for top in _TOPS[-2:] if finest else _TOPS:
        unit = (abs(exact[1:]).max() or 1.0) / top
        whole = np.rint(exact / unit)
        # The start takes up what rounding adds to the average row. A tie goes to the later class.
        start = exact[0] / unit + shares @ (exact[1:] / unit - whole[1:])
        lean = np.arange(1, len(start) + 1) / (len(start) + 1)
        whole[0] = np.rint(start - lean)
        scores = (whole.T.astype(np.float32) @ card.covers + lean[:, None]) * unit
        if card.losses(scores).sum() <= most_loss and card.error(scores) <= most_error:
            break
    if whole.shape[1] == 1:
        whole = with_most_zeros(np.column_stack([0 * whole, whole]))
    return whole.astype(int)
