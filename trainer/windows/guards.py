"""The `let`s that leave a part undecided when its spectrum holds no signal.

An array's `valid` range must take in the quietest line, so it lets a dead sensor or a missed strike
through, and a ratio of bands would hide either. Only a `let` that is not finite gives undecided
under every policy, and in a regression.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...rulelang.model import Arithmetic, Band, Call, Expression
from ..labels import Labels
from ..scales import shortest
from .contrasts import Contrast, excerpt_of, level_of

LEVEL_COST, SHAPE_COST = 1, 2
_FAINTER = 10
# Below and above the training range, in its widths. A lost signal is a low one, levels have a long
# upper tail, and good parts alone span less than the defects will.
_MARGINS, _MARGINS_IF_ONE_CLASS = (0.5, 1.5), (10, 10)
# Training rows beyond the bulk of every class, by this factor or this many of its widths, are
# missed strikes themselves. One of them would widen a guard until it caught nothing.
_BULK, _STRAY_FACTOR, _STRAY_WIDTHS = (0.1, 0.9), 100, 2


class Guard(NamedTuple):
    expression: Expression
    comment: str
    failing: np.ndarray
    """The training rows that it leaves undecided."""


def level_guard(contrasts: Sequence[Contrast], lines: np.ndarray, labels: Labels) -> Guard | None:
    """On the band in use that keeps furthest from zero, if one does."""
    comment = "# Infinite, which leaves the part undecided, if the signal is lost."
    ratios = {b: level_of(b, lines) for c in contrasts if c.in_ratios for b in c.bands}
    if found := _highest_floor(ratios, labels):
        band, floor = found
        test = Arithmetic(excerpt_of(band), (("-", floor),))
        return Guard(_above_zero(test), comment, ratios[band] <= floor)
    levels = {b: level_of(b, lines) for c in contrasts if not c.in_ratios for b in c.bands}
    spans = {band: span for band in levels if (span := _usual_span(levels[band], labels))[1]}
    if not spans:
        return None
    band = max(spans, key=lambda band: abs(spans[band][0]) / spans[band][1])
    middle, width = spans[band]
    below, above = _MARGINS_IF_ONE_CLASS if labels.one_class else _MARGINS
    middle = shortest(middle + width * (above - below) / 2, width / 10)
    reach = shortest(width * (1 + below + above) / 2, width / 10)
    offset = Arithmetic(excerpt_of(band), (("-+"[middle < 0], abs(middle)),))
    test = Arithmetic(reach, (("-", Call("abs", (offset,))),))
    return Guard(_above_zero(test), comment, abs(levels[band] - middle) >= reach)


def shape_guard(contrasts: Sequence[Contrast], lines: np.ndarray, labels: Labels) -> Guard | None:
    """A stuck analyser gives the same number for every line, which may well be a usual level."""
    bands = (replace(band, function="max") for contrast in contrasts for band in contrast.bands)
    spreads = {band: np.ptp(lines[:, band.start : band.stop], axis=1) for band in bands}
    if not (found := _highest_floor(spreads, labels)):
        return None
    band, floor = found
    test = Arithmetic(band, (("-", replace(band, function="min")), ("-", floor)))
    return Guard(_above_zero(test), "# The same if the spectrum is flat.", spreads[band] <= floor)


def _highest_floor(sizes: dict[Band, np.ndarray], labels: Labels) -> tuple[Band, float] | None:
    lows = {}
    for band, own in sizes.items():
        if (bulk := _bulk(own, labels)[0]) > 0:
            lows[band] = float(own[own >= bulk / _STRAY_FACTOR].min())
    if not lows:
        return None
    band = max(lows, key=lows.__getitem__)
    return band, shortest(lows[band] / _FAINTER, lows[band] / _FAINTER / 4)


def _usual_span(levels: np.ndarray, labels: Labels) -> tuple[float, float]:
    """Its middle and its width."""
    low, high = _bulk(levels, labels)
    reach = _STRAY_WIDTHS * (high - low) or np.inf
    usual = levels[(low - reach <= levels) & (levels <= high + reach)]
    if not len(usual):
        return 0.0, 0.0
    return float(usual.min() / 2 + usual.max() / 2), float(np.ptp(usual))


def _bulk(values: np.ndarray, labels: Labels) -> tuple[float, float]:
    """A class that lies far from the others is no stray."""
    known = np.isfinite(values)
    kinds = labels.kinds[known]
    ends = [np.quantile(values[known][kinds == kind], _BULK) for kind in np.unique(kinds)]
    return (float(np.min(ends)), float(np.max(ends))) if ends else (0.0, 0.0)


def _above_zero(expression: Expression) -> Expression:
    return Arithmetic(1.0, (("/", Call("relu", (expression,))),))
