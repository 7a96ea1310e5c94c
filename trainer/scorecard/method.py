"""A scorecard from a lesson."""

import numpy as np

from ..binning import bin_features
from ..evolution import OUT_OF_TIME
from ..lessons import Lesson, NothingToLearn, Proposal
from .card import Card
from .caution import searched
from .placing import place
from .points import whole_points
from .writing import write_rules

_MOST_ROWS = 65_536
# A scorecard of so few conditions is worth looking for, until it is this much worse.
_PLAIN, _HOPELESS = 10, 0.02


def learn(lesson: Lesson) -> Proposal:
    rows, weights = lesson.draw(_rows_needed(lesson))
    places = np.array([lesson.verdicts.index(verdict) for verdict in lesson.labels.verdicts])
    present, classes = np.unique(places[lesson.labels.classes[rows]], return_inverse=True)
    table = bin_features([f.sampled(rows) for f in lesson.features], weights, len(present))
    search = searched(lesson, table, classes, weights)
    if not search.card.cost:
        raise NothingToLearn
    limits = place(search.card, lesson.features)
    search.prune(lesson.settings.max_conditions)
    search.card.fit(3)
    card = _plainest(search.card)
    points = whole_points(card, finest=lesson.settings.moves_operating_point)
    rules = [[limits[clause] for clause in rule] for rule in card.rules[1:]]
    proposal = write_rules(lesson, rules, points, [lesson.verdicts[index] for index in present])
    return proposal._replace(notes=[OUT_OF_TIME] * search.was_hurried)


def _rows_needed(lesson: Lesson) -> int:
    """A common class needs few more rows than a rare one has."""
    return min(int(min(4 / lesson.row_share, 8000)) + 2000 + len(lesson.weights) // 16, _MOST_ROWS)


def _plainest(card: Card) -> Card:
    """Where a few of the rules judge as many rows rightly as all do, the others are decoration."""
    best, smaller = card, card.copy()
    allowed = card.error() + 1e-9
    while len(smaller.rules) > 2:
        smaller.remove(smaller.weakest()[0])
        if smaller.error() > allowed + _HOPELESS:
            break
        if smaller.cost <= _PLAIN:
            smaller.fit(3)
            best = smaller.copy() if smaller.error() <= allowed else best
    return best
