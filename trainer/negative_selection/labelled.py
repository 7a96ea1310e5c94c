"""Negative selection on a table with two or more classes."""

from collections.abc import Sequence

import numpy as np

from ..binning import Binned, bin_features
from ..drafts import Draft
from ..features import Feature
from ..gaps import Attempt, Gaps
from ..screening import screen
from ..settings import Settings
from .centring import centre
from .cover import Cover
from .random_shrinking import random_detectors

_MOST_RETRIES = 6


def learn_labelled(
    features: Sequence[Feature],
    classes: np.ndarray,
    weights: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
) -> Draft:
    gaps = Gaps(features, weights)
    table = bin_features(features, weights, int(classes.max()) + 1)
    kept = screen(table, classes, weights, gaps.tolls)
    if settings.shrink == "random" or not len(kept):
        return random_detectors([features[index] for index in kept], classes, settings, random)

    def attempt(kept: np.ndarray) -> Attempt[Cover]:
        cover = _best_cover(table.only(kept), classes, weights, settings.max_conditions, random)
        used = [kept[cut.feature] for _, box in cover.detectors for cut in box.cuts]
        return Attempt(cover, used, ~cover.right(), cover.price * cover.cost)

    return centre(gaps.best(attempt, kept, _MOST_RETRIES))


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
