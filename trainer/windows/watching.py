"""Which windows are watched when there are only good parts to learn from."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...rulelang.model import Band
from ..scales import Scale
from . import guards
from .changes import Change
from .contrasts import Contrast
from .resonances import peak_widths
from .search import filled
from .sources import Source
from .window import Window

# Each number watched takes a lower and an upper limit.
_LIMITS = 2
# A band's share of the whole costs one condition more, so it must be this much steadier.
_STEADIER = 0.6


def watched_windows(sources: Sequence[Source], plain: int, budget: int) -> list[Window]:
    """They get what the `plain` features leave of the budget, and at least half of it."""
    room = max(budget - _LIMITS * plain, budget // 2)
    arrays = [source for source in sources if source.input.length]
    series = [source for source in sources if not source.input.length]
    share = room // (len(arrays) + bool(series))
    for_bands = share - guards.LEVEL_COST - guards.SHAPE_COST
    windows: list[Window] = [w for source in arrays for w in _bands(source, for_bands)]
    windows += _changes(series)[: share // (2 + _LIMITS)]
    # Each array has at least one band, for which a tiny budget may have no room.
    return windows[: max(budget // (1 + _LIMITS), 1)]


def _bands(source: Source, room: int) -> Iterator[Contrast]:
    """Even bands, so that no line is unwatched, and the width of any resonances."""
    name, length, in_ratios = source.input.name, source.input.length, source.scales()[0]
    lines = filled(source.feature.values)
    for width in peak_widths(name, lines, in_ratios):
        if width.cost + _LIMITS <= room // 2:
            room -= width.cost + _LIMITS
            yield width
            break

    def even(count: int, *against: Band) -> list[Contrast]:
        edges = np.unique(np.linspace(0, length, max(count, 1) + 1).round().astype(int)).tolist()
        return [Contrast((Band("mean", name, *e), *against), in_ratios) for e in pairwise(edges)]

    def spread(contrasts: list[Contrast]) -> float:
        columns = (contrast.values(lines)[0] for contrast in contrasts)
        return float(np.median([Scale.of(np.log(c) if in_ratios else c).spread for c in columns]))

    levels, (whole,) = even(room // (1 + _LIMITS)), even(1)
    shares = even((room - 1 - _LIMITS) // (2 + _LIMITS), *whole.bands)
    is_steadier = len(shares) > 1 and spread(shares) < _STEADIER * spread(levels)
    yield from [whole, *shares] if is_steadier else levels


def _changes(series: Sequence[Source]) -> list[Window]:
    """Over one step and then over the whole history, first for the inputs that move slowest."""

    def haste(source: Source) -> float:
        now, earlier = source.feature.values.T[:2]
        return Scale.of(now - earlier).spread / Scale.of(now).spread

    ranked = [source.feature for source in sorted(series, key=haste)]
    steps = [(f.name, 1) for f in ranked] + [(f.name, f.history) for f in ranked if f.history > 1]
    return [Change(name, "change", count) for name, count in steps]
