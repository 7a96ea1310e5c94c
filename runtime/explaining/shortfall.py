"""How far a part is from firing a rule or getting a verdict.

This only ranks rules for the reader and steers the search. No verdict depends on it.
"""

from functools import reduce
from typing import Any

import numpy as np

from ...rulelang.model import (
    Chain,
    Comparison,
    Condition,
    Junction,
    Outside,
    Weighted,
    spelled_out,
)
from .inspector import Inspector
from .levers import scale_of


def shortfall(inspector: Inspector, condition: Condition, wanted: bool = True) -> Any:
    """The tests that must change for it to be as wanted. Each counts 1 to 1.5, by its distance."""
    match condition:
        case Weighted(inner):
            return shortfall(inspector, inner, wanted)
        case Chain() | Outside():
            return shortfall(inspector, spelled_out(condition), wanted)
        case Junction(word, parts):
            each = [shortfall(inspector, part, wanted) for part in parts]
            return reduce(np.add if (word == "and") == wanted else np.minimum, each)
    degree = inspector.degree_of(condition)
    lack = 1 - degree if wanted else degree
    if not isinstance(condition, Comparison):
        return lack
    sides = condition.left, condition.right
    item = next((item for item in inspector.rules.inputs if item.name in sides), None)
    scale = scale_of(item, next((side for side in sides if not isinstance(side, str)), 0))
    gap = abs(inspector.value_of(sides[0]) - inspector.value_of(sides[1]))
    return lack * (1 + np.fmin(gap / (gap + scale), 1) / 2)


def verdict_shortfall(inspector: Inspector, wanted: np.ndarray) -> Any:
    """The same for the nearest of these verdicts."""
    rules = inspector.rules
    lead = _lead(inspector.scores, wanted)
    if rules.policy == "score":
        return lead
    ways, in_the_way = [], 0
    for rule in rules.rules:
        if rules.verdict_index(rule.verdict) in wanted:
            own = shortfall(inspector, rule.condition)
            ways.append(own + (in_the_way if rules.policy == "first" else lead))
        else:
            in_the_way = in_the_way + shortfall(inspector, rule.condition, wanted=False)
    if rules.verdict_index(rules.otherwise) in wanted:
        ways.append(in_the_way)
    return reduce(np.minimum, ways, np.inf)


def _lead(scores: list[Any], wanted: np.ndarray) -> Any:
    """By how much the other verdicts' best score is ahead."""
    ours = [score for verdict, score in enumerate(scores) if verdict in wanted]
    others = [score for verdict, score in enumerate(scores) if verdict not in wanted]
    return reduce(np.maximum, others or [0]) - reduce(np.maximum, ours or [0])
