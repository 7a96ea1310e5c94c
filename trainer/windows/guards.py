"""A `let` that leaves a part undecided when its spectrum holds no signal.

An array's `valid` range must take in the quietest line, so it lets a dead sensor or a missed strike
through, and a ratio of bands would hide either. Only a `let` that is not finite gives undecided
under every policy, and in a regression.
"""

from collections.abc import Iterable

import numpy as np

from ...rulelang.model import Arithmetic, Band, Call, Expression
from ..scales import shortest
from .contrasts import Contrast, excerpt_of, level_of

COST = 1
COMMENT = "# Infinite, which leaves the part undecided, if the sensor gave no signal."
_FAINTER = 10
# In widths of the training range. Good parts alone span less than the defects will.
_MARGIN, _MARGIN_IF_ONE_CLASS = 1.5, 10


def guard(contrasts: Iterable[Contrast], lines: np.ndarray, one_class: bool) -> Expression | None:
    """On the band in use that keeps furthest from zero, if one does."""
    ranges: dict[tuple[Band, bool], tuple[float, float]] = {}
    for contrast in contrasts:
        for band in contrast.bands:
            levels = level_of(band, lines)
            if len(levels := levels[np.isfinite(levels)]):
                ranges[band, contrast.in_ratios] = float(levels.min()), float(levels.max())
    if lows := {band: low for (band, ratios), (low, _) in ranges.items() if ratios and low > 0}:
        band = max(lows, key=lows.__getitem__)
        floor = lows[band] / _FAINTER
        return _above_zero(Arithmetic(excerpt_of(band), (("-", shortest(floor, floor / 4)),)))
    spans = {
        band: (low / 2 + high / 2, high - low)
        for (band, ratios), (low, high) in ranges.items()
        if not ratios and high > low
    }
    if not spans:
        return None
    band = max(spans, key=lambda band: abs(spans[band][0]) / spans[band][1])
    middle, width = spans[band]
    middle = shortest(middle, width / 10)
    reach = shortest(width * (0.5 + (_MARGIN_IF_ONE_CLASS if one_class else _MARGIN)), width / 10)
    offset = Arithmetic(excerpt_of(band), (("-+"[middle < 0], abs(middle)),))
    return _above_zero(Arithmetic(reach, (("-", Call("abs", (offset,))),)))


def _above_zero(expression: Expression) -> Expression:
    return Arithmetic(1.0, (("/", Call("relu", (expression,))),))
