"""Set the operating point at which escapes and false rejects together cost least."""

import numpy as np

from .lessons import Lesson, Proposal
from .strictness import STEPS, Ladder

# The rules were fitted to these rows, so a smaller saving on them is none on new parts.
_WORTHWHILE = 0.95
_STEPS = sorted({*range(-10, 10), *range(-STEPS, STEPS + 1, 10)}, key=abs)
_MOST_ROWS = 20_000


def at_least_cost(proposal: Proposal, lesson: Lesson) -> Proposal:
    """The weights hold the costs already, but not every learner can follow them all the way."""
    rows, weights = lesson.draw(_MOST_ROWS)
    labels = lesson.labels.rows(rows)
    ladder = Ladder(proposal.rules, [f.sampled(rows) for f in lesson.features], labels)
    is_good = labels.classes == 0
    costs = np.array([weights @ (ladder.passes(step) != is_good) for step in _STEPS])
    if costs.min() >= _WORTHWHILE * costs[0]:
        return proposal
    return proposal._replace(rules=ladder.at(_STEPS[costs.argmin()]))
