"""From bins to readings: place each bound exactly, in the middle of the gap around it."""

import numpy as np

from ..drafts import ABOVE, AMONG, AT_MOST, NOT_AMONG, Gap, Limit
from ..thresholds import best_gap, threshold_in
from .card import Card
from .clauses import Clause

# Of a row's weight. Rows that care less do not narrow the gap.
_INDIFFERENCE = 0.03


def place(card: Card) -> dict[Clause, Limit]:
    """A bound that several rules share moves once, so that it stays one number."""
    limits = {}
    for clause in dict.fromkeys(clause for rule in card.rules for clause in rule):
        feature, tops = card.table.features[clause.feature], card.table.tops[clause.feature]
        if not clause.is_bound:
            listed = (int(tops[clause.code]),) if clause.kind in (AMONG, NOT_AMONG) else ()
            limits[clause] = Limit(feature, clause.kind, categories=listed)
        elif clause not in limits:
            below = clause._replace(kind=AT_MOST)
            gap = _gap(card, below)
            finite, threshold = np.isfinite(feature.values), threshold_in(gap, "float64")
            for side in (below, below.opposite()):
                limits[side] = Limit(feature, side.kind, (gap,))
                card.redefine(side, finite & ((feature.values > threshold) == (side.kind == ABOVE)))
    card.fit(2)
    return limits


def _gap(card: Card, below: Clause) -> Gap:
    values, tops = card.table.features[below.feature].values, card.table.tops[below.feature]
    stakes = np.zeros(len(values), np.float32)
    for index, rule in enumerate(card.rules):
        for side, sign in ((below, 1), (below.opposite(), -1)):
            if side in rule:
                others = card.rows(side.others_in(rule))
                stakes += sign * card.stakes(index) * others
    return best_gap(values, stakes * (abs(stakes) > _INDIFFERENCE * card.weights), tops, below.code)
