"""Set the operating point at which escapes and false rejects together cost least."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from .features import Feature
from .labels import Labels
from .lessons import Proposal
from .strictness import STEPS, Ladder

# The rules were fitted to these rows, so a smaller saving on them is none on new parts.
_WORTHWHILE = 0.95
_STRIDE = 8


def at_least_cost(
    proposal: Proposal, features: Sequence[Feature], labels: Labels, costs: tuple[float, float]
) -> Proposal:
    """The rows' weights lean the same way, but only so far, and not every learner heeds them."""
    ladder = Ladder(proposal.rules, features, labels)
    prices = ladder.counts * np.where(ladder.is_good, costs[1], costs[0])

    @cache
    def cost(step: int) -> float:
        return float(prices @ (ladder.passes(step) != ladder.is_good))

    def cheapest(steps: range) -> int:
        return min((s for s in steps if abs(s) <= STEPS), key=lambda step: (cost(step), abs(step)))

    rough = cheapest(range(-STEPS, STEPS + 1, _STRIDE))
    best = cheapest(range(rough - _STRIDE, rough + _STRIDE))
    step, notes = best if cost(best) < _WORTHWHILE * cost(0) else 0, list(proposal.notes)
    if len(set(passed := ladder.passes(step).tolist())) == 1:
        notes.append(
            f"WARNING: At these costs it is cheapest to pass {'every' if passed[0] else 'no'} part."
        )
    return proposal._replace(rules=ladder.at(step), notes=notes, alternatives=())
