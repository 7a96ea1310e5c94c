"""Negative selection on a table with two or more classes."""

from collections.abc import Sequence

import numpy as np

from ..binning import Binned, bin_features
from ..drafts import Draft
from ..features import Feature
from ..screening import screen
from ..settings import Settings
from .centring import centre
from .cover import Cover
from .cuts import total
from .random_shrinking import random_detectors

_MOST_RETRIES = 6


def learn_labelled(
    features: Sequence[Feature],
    classes: np.ndarray,
    weights: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
) -> Draft:
    undecided = [feature.undecided_rows() for feature in features]
    tolls = np.array([total(weights, rows) for rows in undecided])
    table = bin_features(features, weights, int(classes.max()) + 1)
    kept = screen(table, classes, weights, tolls)
    if settings.shrink == "random" or not len(kept):
        return random_detectors([features[index] for index in kept], classes, settings, random)

    # A column with gaps leaves rows undecided, whatever the rules say. So try again without
    # the worst such column in use, and any as bad, and keep the list that is right most often.
    tried: list[tuple[float, Cover]] = []
    for retry in range(_MOST_RETRIES + 1):
        cover = _best_cover(table.only(kept), classes, weights, settings.max_conditions, random)
        used = [kept[cut.feature] for _, box in cover.detectors for cut in box.cuts]
        wrong = np.logical_or.reduce([~cover.right(), *(undecided[index] for index in used)])
        if used or not tried:
            tried.append((total(weights, wrong) + cover.price * cover.cost, cover))
        worst = tolls[used].max(initial=0) if retry < _MOST_RETRIES - 1 else 0
        if not tolls[used].any():
            break
        kept = kept[(tolls[kept] < worst) | (tolls[kept] == 0)]
        if not len(kept):
            break
    return centre(min(tried, key=lambda attempt: attempt[0])[1])


def _best_cover(
    table: Binned,
    classes: np.ndarray,
    weights: np.ndarray,
    budget: int,
    random: np.random.Generator,
) -> Cover:
    """Of two classes, self is the one that leaves the better list; of more, the commonest."""
    sizes = np.bincount(classes)
    selves = (0, 1) if len(sizes) == 2 else (int(sizes.argmax()),)
    covers = [Cover(table, classes, weights, self_class, random) for self_class in selves]
    for cover in covers:
        cover.search(budget)
    price = min(cover.price for cover in covers)
    return min(covers, key=lambda c: (not c.detectors, round(c.loss() + price * c.cost, 12)))
