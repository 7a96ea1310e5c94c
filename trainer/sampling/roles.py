"""Set rows aside before a sample is drawn, since neither it nor its rest is fit to measure on."""

import zlib
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..features import read_as_categories
from ..labels import Labels
from ..series import later_start

LEARNED, BOUNDING, HELD = range(3)
Roles: TypeAlias = Callable[[np.ndarray], np.ndarray]
"""From each row's unit, which is its number or its group's key, to its role."""

_FOLDS, _TRIES = 5, 5
# Where each later role starts, as `later_start` takes it.
_STARTS = {BOUNDING: (0.6, 0.3, 0.9), HELD: (0.8, 0.6, 0.95)}


def group_keys(cells: Any) -> np.ndarray:
    """The same in every chunk. Two groups that share a key by chance only stay together."""
    codes, names = read_as_categories(cells)
    keys = np.array([*(zlib.crc32(name.encode()) for name in names), 0])
    return keys[np.nan_to_num(codes, nan=-1).astype(int)]


def at_random(
    units: np.ndarray, classes: np.ndarray, has_bound: bool, random: np.random.Generator
) -> Roles:
    """A fifth of the units are held out, and with a bound half of the others serve that.

    The seeds' units are given. They are dealt out, which is fair to rare classes and few groups.
    """
    known, groups = np.unique(units, return_inverse=True)
    labels = Labels((), classes, groups=groups if len(known) < len(units) else None)
    dealt = np.full(len(known), LEARNED)
    for role, folds in [(HELD, _FOLDS), (BOUNDING, 2)][: 1 + has_bound]:
        free = dealt[groups] == LEARNED
        if (others := labels.rows(free)).group_count > 1:
            tries = (others.set_aside(folds, random) for _ in range(_TRIES))
            dealt[groups[free][next(filter(np.any, tries), [])]] = role
    salt = random.integers(1 << 62)

    def roles(units: np.ndarray) -> np.ndarray:
        lots = _lots(units + salt)
        drawn = np.where(
            lots < 1 / _FOLDS, HELD, (lots > 0.5 + 0.5 / _FOLDS) * has_bound * BOUNDING
        )
        places = np.searchsorted(known, units).clip(max=len(known) - 1)
        return np.where(known[places] == units, dealt[places], drawn)

    return roles


def forward(rows: np.ndarray, classes: np.ndarray, count: int, has_bound: bool) -> Roles:
    """The last rows are held out: a fifth, or fewer if a class first comes late.

    The seeds' rows and classes are given, and the table's `count` of rows.
    """
    roles = (BOUNDING if has_bound else HELD, HELD)
    starts = [later_start(rows, classes, count, _STARTS[role]) for role in roles]
    return lambda units: np.searchsorted(starts, units, "right")


def _lots(keys: np.ndarray) -> np.ndarray:
    """From 0 to 1, by the mixing steps of SplitMix64."""
    bits = keys.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits / 2.0**64
