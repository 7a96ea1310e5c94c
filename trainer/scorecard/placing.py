"""From bins to readings: place each bound exactly, in the middle of the gap around it."""

from collections.abc import Sequence

import numpy as np

from ..drafts import ABOVE, AMONG, AT_MOST, NOT_AMONG, Gap, Limit
from ..features import Feature
from ..thresholds import best_gap, threshold_in
from .card import Card
from .clauses import Clause

# Of a row's weight. Rows that care less do not narrow the gap.
_INDIFFERENCE = 0.03


def place(card: Card, features: Sequence[Feature]) -> dict[Clause, Limit]:
    """A bound that several rules share moves once, so that it stays one number.

    The limits are on `features`, of which the card has a sample.
    """
    limits = {}
    for clause in dict.fromkeys(clause for rule in card.rules for clause in rule):
        feature, tops = features[clause.feature], card.table.tops[clause.feature]
        if not clause.is_bound:
            listed = (int(tops[clause.code]),) if clause.kind in (AMONG, NOT_AMONG) else ()
            limits[clause] = Limit(feature, clause.kind, categories=listed)
        elif clause not in limits:
            below = clause._replace(kind=AT_MOST)
            gap, values = _gap(card, below), card.table.features[clause.feature].values
            finite, above = np.isfinite(values), values > threshold_in(gap, "float64")
            for side in (below, below.opposite()):
                limits[side] = Limit(feature, side.kind, (gap,))
                card.redefine(side, finite & (above == (side.kind == ABOVE)))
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
