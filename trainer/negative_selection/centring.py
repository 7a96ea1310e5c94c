"""From bins to readings: place each bound exactly, in the middle of the gap around it."""

import numpy as np

from ..binning import MISSING
from ..boxes import Stakes, box_of, intersect
from ..cuts import Cut
from ..drafts import ABOVE, AMONG, AT_MOST, NOT_AMONG, Draft, DraftRule, Limit
from ..thresholds import best_gap, threshold_in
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
    gains_below = stakes.values * deciding * (1 if cut.kind == AT_MOST else -1)
    gap = best_gap(values, gains_below, tops, last_below)
    below = values <= threshold_in(gap, "float64")
    covered = np.where(finite, below == (cut.kind == AT_MOST), cut.rows)
    return Limit(feature, cut.kind, (gap,), or_missing=or_missing), cut._replace(rows=covered)
