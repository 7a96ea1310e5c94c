"""Rows made from a model's own numbers, to test it on."""

from collections import defaultdict

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import all_nodes
from ..rulelang.model import (
    Band,
    Comparison,
    Element,
    Input,
    Previous,
)
from .evaluator import input_range
from .stretches import Stretches


def with_neighbours(values: np.ndarray) -> np.ndarray:
    """The values, then those one step below, then those one step above."""
    with np.errstate(over="ignore", under="ignore"):
        return np.concatenate([values, np.nextafter(values, -np.inf), np.nextafter(values, np.inf)])


def hostile_values(rules: RuleSet, item: Input) -> np.ndarray:
    """Readings at and beyond the ends of what is sound."""
    limits = np.finfo(rules.precision)
    edges = np.array([*input_range(rules, item), item.default_reading or 0], rules.precision)
    others = [np.nan, -np.nan, np.inf, -np.inf, limits.max, limits.min, limits.tiny, 0, -0.0, -1]
    others += [0.5, 1, len(item.categories)]
    return np.concatenate([with_neighbours(edges), np.array(others, rules.precision)])


def landmarks(rules: RuleSet) -> dict[str, list[float]]:
    """The numbers that each value is compared with, and the corners of its terms."""
    marks: dict[str, list[float]] = defaultdict(list)
    for node in all_nodes(rules):
        match node:
            case Comparison(str(name), _, float(mark)) | Comparison(float(mark), _, str(name)):
                marks[name].append(mark)
    for term in rules.terms:
        marks[term.subject] += term.corners
    for let in rules.lets:
        match let.expression:
            case Band("sum", subject, start, stop):
                marks[subject] += [mark / (stop - start) for mark in marks[let.name]]
            case Band(subject=subject) | Element(subject) | Previous(subject):
                marks[subject] += marks[let.name]
    return marks


def random_rows(
    rules: RuleSet,
    count: int,
    random: np.random.Generator,
    marks: dict[str, list[float]] | None = None,
) -> np.ndarray:
    """Readings that are no fault by themselves: on, beside, between and far from the landmarks.

    A row has one for each of the `Stretches`. `marks` stand in for the rules' own landmarks.
    """
    marks = landmarks(rules) if marks is None else marks
    columns = [
        _readings(rules, item, marks[item.name], count, random) for item in Stretches(rules).inputs
    ]
    return np.column_stack(columns)


@np.errstate(all="ignore")
def _readings(
    rules: RuleSet, item: Input, marks: list[float], count: int, random: np.random.Generator
) -> np.ndarray:
    low, high = input_range(rules, item)
    if item.categories:
        readings = random.integers(len(item.categories), size=count)
    else:
        points = np.unique(np.array([*marks, *(item.valid or ())] or [0, 1], rules.precision))
        reach = max(abs(points).max(), 1)
        edges = np.array([points[0] - reach, *points, points[-1] + reach], rules.precision)
        edges = np.unique(edges.clip(low, high)).astype(float)
        cell, share = random.integers(max(len(edges) - 1, 1), size=count), random.random(count)
        between = edges[cell] * (1 - share) + edges.take(cell + 1, mode="clip") * share
        scattered = random.normal(size=count) * 10.0 ** random.integers(-3, 5, size=count)
        kinds = [between, random.choice(with_neighbours(points), count), scattered]
        readings = np.choose(random.choice(3, count, p=[0.6, 0.2, 0.2]), kinds).clip(low, high)
    readings = readings.astype(rules.precision)
    if item.optional or item.default is not None:
        readings[random.random(count) < 0.15] = np.nan
    return readings
