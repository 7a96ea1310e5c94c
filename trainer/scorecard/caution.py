"""How hard to search, and how much to shrink the points, for the table at hand.

Where rules are left that the budget has no room for, a thorough search pays. Where the last rules
win no more than luck would, it only finds more luck, and many small points beat a few large ones.
"""

import math

import numpy as np

from ..binning import Binned
from ..gaps import Gaps
from ..kernels import deadline_in
from ..lessons import Lesson
from .card import Card
from .search import Search

# In rows' worth of loss. The more rules share the work, the fewer points each should get, so the
# ridge is for each condition of the budget, up to so many.
_PRICE, _RIDGE, _MOST_SHARERS = 0.45, 0.05, 60
# However many rows there are, a condition must be worth reading.
_LEAST_PRICE = 0.0002
_PILOT_SIZE = 10
# A median condition that wins less, in rows times the log of the choices, is mostly luck.
_LUCK = 0.6
_SHRINKAGE, _SHRINKAGE_BY_NOISE = 1.2, 11.0
_MORE_DOUBT = 1.5


def start_search(
    lesson: Lesson,
    table: Binned,
    classes: np.ndarray,
    weights: np.ndarray,
    budget: int,
    gaps: Gaps | None = None,
) -> Search:
    row = _row_share(lesson, classes)
    card = Card(table, classes, weights, _RIDGE * row * min(budget, _MOST_SHARERS))
    return Search(card, max(_PRICE * row, _LEAST_PRICE), lesson.random, gaps)


def searched(lesson: Lesson, table: Binned, classes: np.ndarray, weights: np.ndarray) -> Search:
    budget, deadline = lesson.settings.max_conditions, deadline_in(lesson.settings.time_limit)
    gaps = Gaps(table.features, weights)
    search = start_search(
        lesson, table, classes, weights, budget, gaps if gaps.tolls.any() else None
    )
    card, blind_error = search.card, search.card.error()
    search.sketch(min(budget, _PILOT_SIZE))
    noise = card.error() / blind_error
    search.sketch(budget)
    luck = _LUCK * _row_share(lesson, classes) * math.log(8 * len(table.counts))
    if not card.cost or np.median(card.worths_per_condition()) > luck:
        search.improve(budget, deadline)
        return search
    shrinkage = _SHRINKAGE + _SHRINKAGE_BY_NOISE * noise**2 * math.log(len(table.counts))
    card = Card(table, classes, weights, card.ridge * shrinkage)
    cautious = Search(card, search.least_price / 2, lesson.random, search.gaps, _MORE_DOUBT)
    cautious.sketch(budget)
    return cautious


def _row_share(lesson: Lesson, classes: np.ndarray) -> float:
    """With more classes, a rule meets a smaller share of the rows."""
    return lesson.row_share * 2 / (int(classes.max()) + 1)
