"""Limits on powers and their ratios, placed as they would be on a logarithmic scale."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...rulelang import RuleSet
from ..bands import with_limits
from ..thresholds import threshold_in

_WIDEST, _TINY = 4, 1e-300


def centred(rules: RuleSet, readings: Mapping[str, np.ndarray]) -> RuleSet:
    """Halfway from 1 to 100 is 10, not 50. No limit passes any of these values' readings."""

    def moved(name: str, limit: float, _: int) -> float:
        if name not in readings:
            return limit
        values = readings[name][np.isfinite(readings[name])]
        below, above = values[values <= limit], values[values > limit]
        low, high = float(below.max(initial=0)), float(above.min(initial=math.inf))
        if values.min() < 0 or not _TINY < (low if len(below) else high) < 1 / _TINY:
            return limit
        # Beyond all readings, the margin is kept as a factor.
        if not len(below):
            low = high / min(2 - limit / high, _WIDEST) ** 2
        elif not len(above):
            high = low / max(2 - limit / low, 1 / _WIDEST) ** 2
        middle, leeway = low**0.5 * high**0.5, high**0.125 / low**0.125
        return threshold_in((middle / leeway, middle * leeway), rules.precision)

    moved_rules = (replace(r, condition=with_limits(r.condition, moved)) for r in rules.rules)
    return replace(rules, rules=tuple(moved_rules))
