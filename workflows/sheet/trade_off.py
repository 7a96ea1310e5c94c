"""How escapes and false rejects move against each other as the rules are made stricter or laxer."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from ...rulelang import count_conditions
from ...rulelang.layout import lines_read
from ...rulelang.model import Input
from ...trainer.features import Feature
from ...trainer.labels import Labels
from ...trainer.strictness import STEPS, Ladder
from .charts import Chart, Mark, Series
from .draws import Draw
from .rows import Shown

Point: TypeAlias = tuple[float, float]

# Conditions times rows times steps. Moving a limit costs as much as testing it on this many rows.
_MOST_WORK, _ROWS_A_MOVE, _TESTS_A_LINE = 2e9, 100_000, 10
_FEWEST_POINTS, _MOST_POINTS = 11, 100
_WAYS = {
    "first": "The limits were moved by equal shares of the parts.",
    "score": "The good verdict's starting points were changed, and then the limits moved.",
    "strongest": "The rules' certainties were lowered, or the limits in their counts moved.",
}


def trade_off(shown: Shown) -> Chart | None:
    """None without both good and bad parts, or if there is no limit that could move."""
    figures, draw, rules = shown.verdict_figures, shown.draw, shown.draw.rules
    if not figures or figures.good is None or len(rules.verdicts) < 2:
        return None
    order = np.array([figures.labels.index(label) for label in shown.labels])
    labels = order[draw.answers.astype(int)]
    is_good = (figures.right == figures.good)[labels]
    if is_good.all() or not is_good.any():
        return None
    weights = figures.confusion.sum(axis=1)[labels] / np.bincount(labels)[labels]
    features = [_feature(item, draw) for item in rules.inputs]
    sides = Labels((rules.verdicts[figures.good],), (~is_good).astype(int))
    ladder = Ladder(rules, features, sides)
    tests = count_conditions(rules) + len(rules.inputs)
    work = tests * _ROWS_A_MOVE + (tests + _TESTS_A_LINE * lines_read(rules)) * len(labels)
    most = int(np.clip(_MOST_WORK / work, _FEWEST_POINTS, _MOST_POINTS))

    def rates(step: int) -> Point:
        passes = ladder.passes(step)
        return (
            np.average(~passes[is_good], weights=weights[is_good]),
            np.average(passes[~is_good], weights=weights[~is_good]),
        )

    points = _where_it_moves(rates, most)
    if len(set(points.values())) < 2:
        return None
    not_passed, escaped = zip(*points.values(), strict=True)
    drawn = f"a random {len(labels):,} of " * (len(labels) < shown.rows)
    return Chart(
        "Escapes against false rejects",
        "good parts not passed (rejected or undecided)",
        "bad parts passed",
        [Series("stricter to the right", not_passed, escaped)],
        f"On {drawn}the rows shown. {_WAYS[str(rules.policy)]} The axes are stretched near zero.",
        [Mark("these rules", *points[0])],
        of_rates=True,
        height=290,
    )


def _where_it_moves(rates: Callable[[int], Point], most: int) -> dict[int, Point]:
    """The longest piece of the curve, on its stretched axes, is halved again and again."""
    points = {step: rates(step) for step in (-STEPS, 0, STEPS)}
    while len(points) < most:
        pieces = [
            (math.dist(np.sqrt(points[low]), np.sqrt(points[high])), (low + high) // 2)
            for low, high in pairwise(sorted(points))
            if high - low > 1
        ]
        length, middle = max(pieces, default=(0, 0))
        if not length:
            break
        points[middle] = rates(middle)
    return dict(sorted(points.items()))


def _feature(item: Input, draw: Draw) -> Feature:
    values = draw.readings[:, draw.rules.positions[item.name] :][:, : item.width]
    values = values if item.is_window else values[:, 0]
    return Feature(item.column, item.name, item.unit, values, item.categories)
