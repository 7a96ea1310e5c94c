"""Rows that come from one part, lot or recording, and so stay on one side of every split."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..rulelang.errors import listing
from ..runtime.columns import DataError, as_cells, is_numeric
from .features import read_as_categories

# These many of the heaviest groups are placed one by one. The others are light enough to deal out.
_MOST_PLACED = 256


def read_groups(
    column: Any, classes: np.ndarray, verdicts: Sequence[str], name: str
) -> tuple[np.ndarray, list[str]]:
    """Each row's group, and what to tell the user. `name` is what a message calls the column."""
    cells = as_cells(column)
    if np.shape(cells) != classes.shape:
        raise DataError(f"{name} must hold one value for each of the {len(classes):,} rows")
    values = cells if is_numeric(cells) else read_as_categories(cells)[0]
    # Rows without a group might all be one part's, so they are one group: that cannot flatter.
    groups = np.unique(values, return_inverse=True, equal_nan=True)[1]
    notes = []
    if empty := np.isnan(values).sum():
        notes.append(f"Rows with a gap in {name} count as one group: {empty:,} of {len(groups):,}.")
    lone = [v for i, v in enumerate(verdicts) if len(np.unique(groups[classes == i])) == 1]
    if lone:
        cause = f"The rows of {listing(lone)} lie in one group{' each' * (len(lone) > 1)}"
        notes.append(f"{cause}, so rules learned without that group cannot get them right.")
    return groups, notes


def grouped_folds(
    groups: np.ndarray, classes: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Each row's fold, with as equal a share of each class in every fold as whole groups allow."""
    sizes = np.bincount(classes)
    shares = 1 / sizes[classes]
    weights = np.bincount(groups, shares)
    present = np.flatnonzero(weights)
    # A little luck, or groups of different sizes would fall the same way for every seed.
    ranked = present[np.argsort(-weights[present] * random.uniform(0.8, 1.2, len(present)))]
    heavy, light = ranked[:_MOST_PLACED], ranked[_MOST_PLACED:]

    rarest = np.full(len(weights), len(sizes))
    np.minimum.at(rarest, groups, np.argsort(np.argsort(sizes))[classes])
    fold_of = np.zeros(len(weights), int)
    fold_of[light[np.argsort(rarest[light], kind="stable")]] = np.arange(len(light)) % count

    # One table holds what each fold has of each class so far, and then what each heavy group has.
    place = fold_of.copy()
    place[heavy] = count + np.arange(len(heavy))
    cells = np.bincount(
        place[groups] * len(sizes) + classes, shares, (place.max() + 1) * len(sizes)
    )
    loads, brought = np.split(cells.reshape(-1, len(sizes)), [count])
    for group, share in zip(heavy, brought, strict=True):
        fold_of[group] = fold = np.lexsort((loads.sum(axis=1), loads @ share))[0]
        loads[fold] += share
    return fold_of[groups]
