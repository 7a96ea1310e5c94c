"""A scorecard from a lesson."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...rulelang.model import Rule
from ..binning import Binned, bin_features
from ..drafts import Limit
from ..lessons import Lesson, NothingToLearn, Proposal
from ..limits import conjunction, too_fine_for_float32
from ..names import Names
from .card import Card
from .placing import place
from .points import errors, whole_points
from .search import Search

# In rows' worth of loss.
_RIDGE, _PRICE = 0.05, 0.45
# The more rules share the work, the fewer points each should get, so the ridge is per condition.
_MOST_SHARERS = 60
# However many rows there are, a condition must be worth reading.
_LEAST_PRICE = 0.0002
_MOST_ROWS = 65_536
_PLAIN = 10


def learn(lesson: Lesson) -> Proposal:
    rows, weights = lesson.draw(_rows_needed(lesson))
    features = [feature.sampled(rows) for feature in lesson.features]
    present, classes = np.unique(lesson.labels.classes[rows], return_inverse=True)
    budget = lesson.settings.max_conditions
    table = bin_features(features, weights, len(present))
    search = start_search(lesson, table, classes, weights, budget)
    search.run(budget)
    if not search.card.cost:
        raise NothingToLearn
    limits = place(search.card)
    search.prune(budget)
    search.card.fit(3)
    card = _plainest(search.card)
    whole = {feature.name: feature for feature in lesson.features}
    rules = [
        [limits[c]._replace(feature=whole[limits[c].feature.name]) for c in rule]
        for rule in card.rules
    ]
    verdicts = [lesson.labels.verdicts[index] for index in present]
    points = [dict(zip(verdicts, row, strict=True)) for row in whole_points(card).tolist()]
    return _written(lesson, rules, points)


def start_search(lesson: Lesson, table: Binned, classes: np.ndarray, weights: np.ndarray, budget: int) -> Search:
    # With more classes, a rule meets a smaller share of the rows.
    row = lesson.row_share * 2 / (classes.max() + 1)
    card = Card(table, classes, weights, _RIDGE * row * min(budget, _MOST_SHARERS))
    return Search(card, max(_PRICE * row, _LEAST_PRICE), lesson.random)


def _rows_needed(lesson: Lesson) -> int:
    """A common class needs few more rows than a rare one has."""
    return min(int(min(4 / lesson.row_share, 8000)) + 2000 + len(lesson.weights) // 16, _MOST_ROWS)


def _plainest(card: Card) -> Card:
    """Where a few of the rules judge as many rows rightly as all do, the others are decoration."""
    best, smaller = card, card.copy()
    allowed = errors(card) + 1e-9
    while len(smaller.rules) > 2 and _PLAIN:
        smaller.remove(smaller.weakest()[0])
        if errors(smaller) > allowed + 0.02:
            break
        if smaller.cost <= _PLAIN:
            smaller.fit(3)
            best = smaller.copy() if errors(smaller) <= allowed else best
    return best


def _written(
    lesson: Lesson, rules: Sequence[Sequence[Limit]], points: Sequence[dict[str, int]]
) -> Proposal:
    verdicts, (start, *awards) = lesson.labels.verdicts, points
    kept = [(r, award) for r, award in zip(rules[1:], awards, strict=True) if any(award.values())]
    if not kept:
        raise NothingToLearn
    limits = [limit for rule, _ in kept for limit in rule]
    too_fine = too_fine_for_float32(limits)
    declared = lesson.declare({limit.feature for limit in limits}, lesson.precision(too_fine))
    names, written = Names(), []
    for rule, award in kept:
        name = names.numbered(max(award, key=award.__getitem__))
        written.append(Rule(name, conjunction(rule, declared.precision), points=_listed(award)))
    return Proposal(replace(declared, policy="score", rules=tuple(written), start=_listed(start)), too_fine)


def _listed(award: dict[str, int]) -> tuple[tuple[str, int], ...]:
    return tuple(sorted(((v, p) for v, p in award.items() if p), key=lambda pair: -pair[1]))
