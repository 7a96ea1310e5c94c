"""From bins to readings: place each bound exactly, in the middle of the gap around it."""

import numpy as np

from ..binning import MISSING
from ..boxes import Stakes, box_of, intersect
from ..cuts import Cut
from ..drafts import ABOVE, AMONG, AT_MOST, NOT_AMONG, Draft, DraftRule, Gap, Limit
from ..thresholds import threshold_in
from .cover import Cover, Detector


def centre(cover: Cover) -> Draft:
    """Bounds move one at a time, each seeing where the earlier ones went."""
    rules = []
    for position, (verdict, box) in enumerate(cover.detectors):
        stakes = cover.stakes(position, verdict, replacing=True)
        cuts, limits = list(box.cuts), []
        for index, cut in enumerate(cuts):
            deciding = intersect(stakes.contested, cuts[:index] + cuts[index + 1 :])
            limit, cuts[index] = _limit(cut, stakes, deciding)
            limits.append(limit)
        cover.detectors[position] = Detector(verdict, box_of(cuts))
        rules.append(DraftRule(verdict, tuple(limits)))
    return Draft(rules, cover.self_class)


def _limit(cut: Cut, stakes: Stakes, deciding: np.ndarray) -> tuple[Limit, Cut]:
    feature, tops = stakes.table.features[cut.feature], stakes.table.tops[cut.feature]
    inside, or_missing = cut.bins[: len(tops)], bool(cut.bins[MISSING])
    if cut.kind in (AMONG, NOT_AMONG):
        listed = tuple(tops[inside == (cut.kind == AMONG)].tolist())
        return Limit(feature, cut.kind, categories=listed, or_missing=or_missing), cut
    if cut.kind not in (AT_MOST, ABOVE):
        return Limit(feature, cut.kind), cut
    values, finite = feature.values, np.isfinite(feature.values)
    last_below = int(np.sum(inside == (cut.kind == AT_MOST))) - 1
    rows = np.flatnonzero(deciding & finite)
    gains_below = stakes.values[rows] * (1 if cut.kind == AT_MOST else -1)
    gap = _best_gap(values[rows], gains_below, tops, last_below)
    if gap is None:
        edge = tops[last_below]
        gap = float(edge), float(values[values > edge].min())
    below = values <= threshold_in(gap, "float64")
    covered = np.where(finite, below == (cut.kind == AT_MOST), cut.rows)
    return Limit(feature, cut.kind, (gap,), or_missing=or_missing), cut._replace(rows=covered)


def _best_gap(
    values: np.ndarray, gains_below: np.ndarray, tops: np.ndarray, last_below: int
) -> Gap | None:
    """The best gap between the readings that starts within a bin of the old edge."""
    order = np.argsort(values)
    values = values[order]
    starts = np.flatnonzero(values[:-1] < values[1:])
    lowest = tops[last_below - 1] if last_below else -np.inf
    starts = starts[(values[starts + 1] > lowest) & (values[starts] <= tops[last_below + 1])]
    if not len(starts):
        return None
    gains = np.cumsum(gains_below[order])[starts]
    equals = starts[gains >= gains.max() - 1e-12]
    widest = equals[np.argmax(values[equals + 1] / 2 - values[equals] / 2)]
    return float(values[widest]), float(values[widest + 1])
