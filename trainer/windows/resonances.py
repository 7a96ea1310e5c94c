"""How wide a spectrum's resonances are, taken together.

A crack or a loose joint damps every mode a little. No one mode shows that beyond the spread between
good parts, and a few parts cannot teach a sum of many. So the peaks are found without labels.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...rulelang.model import Band
from ..scales import shortest
from .contrasts import Contrast, level_of
from .trend import Target

_COUNTS = (12, 8, 4, 2)
# A peak of the usual spectrum must stand out by this many times a line's spread between parts.
_PROMINENCE = 2.0
_LEAST_REACH, _MOST_ROWS = 2, 200
_USUAL = 100
# A second measure is added if it is tied to the classes this closely, beside the first.
_COMPARABLE = 0.8


def peak_widths(name: str, lines: np.ndarray, in_ratios: bool) -> Iterator[Contrast]:
    """Each resonance's mean against its peak: over many of them, and then over ever fewer."""
    lines = lines[:: len(lines) // _MOST_ROWS + 1]
    stretches = _resonances(np.log(lines) if in_ratios else lines)
    for count in dict.fromkeys(min(count, len(stretches)) for count in _COUNTS if stretches):
        pairs = [
            (Band("mean", name, *edges), Band("max", name, *edges))
            for edges in sorted(stretches[:count])
        ]
        # Or the peak that is widest for its band would be all that counts.
        usual = (np.median(level_of(a, lines) / level_of(b, lines)) for a, b in pairs if in_ratios)
        weights = [_USUAL / count / float(ratio) for ratio in usual]
        if np.isfinite(weights).all():
            short = tuple(shortest(weight, weight / 20) for weight in weights) or (1.0,) * count
            yield Contrast(sum(pairs, ()), in_ratios, short, "peak width")


def seconded(width: Contrast, pairs: list[Contrast], lines: np.ndarray, target: Target) -> Contrast:
    """With an equal say for the best pair of bands, if that tells two classes apart about as well.

    Once few rows are all judged rightly, they cannot show what a second measure would add. But two
    measures that each pay alone seldom err on the same new part.
    """
    columns = {contrast: contrast.values(lines)[0] for contrast in (width, *pairs)}
    ties = {
        contrast: float(target.weights @ (target.standard(column) * target.values[0]))
        for contrast, column in columns.items()
    }
    pairs = [pair for pair in pairs if abs(ties[pair]) > _COMPARABLE * abs(ties[width])]
    if not pairs:
        return width
    pair = max(pairs, key=lambda pair: abs(ties[pair]))
    size = target.spread(columns[width]) / target.spread(columns[pair])
    weight = math.copysign(size, ties[width] * ties[pair])
    weights = (*width.weights, shortest(weight, size / 20))
    return Contrast(width.bands + pair.bands, width.in_ratios, weights, "width index")


def _resonances(levels: np.ndarray) -> list[tuple[int, int]]:
    """The most prominent first. Each reaches a quarter of the way to its nearest neighbour."""
    from scipy.signal import find_peaks  # It is slow to import.

    low, usual, high = np.quantile(levels, [0.16, 0.5, 0.84], axis=0, method="nearest")
    peaks, found = find_peaks(usual, prominence=_PROMINENCE * np.median(high - low) / 2)
    spaces = np.diff([-1, *peaks, len(usual)])
    reaches = np.minimum(spaces[:-1], spaces[1:]) // 4
    stretches = []
    for index in np.argsort(-found["prominences"], kind="stable"):
        peak, reach = peaks.item(index), reaches.item(index)
        if reach >= _LEAST_REACH:
            step = 1 << max(reach.bit_length() - 4, 0)
            stretches.append(((peak - reach) // step * step, (peak + reach) // step * step))
    return stretches
