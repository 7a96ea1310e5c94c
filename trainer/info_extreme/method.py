"""Rings or balls from a lesson."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..binning import bin_features
from ..lessons import Lesson, NothingToLearn, Proposal
from ..numeric import Column, numeric_columns
from ..screening import informativeness
from .tolerances import Containers, Tolerances
from .working_area import describe_classes, flaw_in, mean_criterion
from .writing import write_rules

_MOST_ROWS, _MOST_COLUMNS = 20_000, 64
# In percent of a feature's range, so up to half of the operating tolerance.
_DELTAS = range(1, 51)
_BASES_TUNED = 2
# What a limit must add to the criterion, times the root of the rows in a typical class.
_PRICE = 0.1


class _Start(NamedTuple):
    order: list[int]
    """The classes, the base first."""
    tolerances: Tolerances
    curve: list[dict[str, Any]]


def learn(lesson: Lesson) -> Proposal:
    names, sizes = lesson.labels.verdicts, np.bincount(lesson.labels.classes)
    present = np.flatnonzero(sizes).tolist()
    # Two classes are in order whichever comes first.
    rings = bool(lesson.settings.order) or len(present) == 2
    budget = _budget(lesson.settings.max_conditions, len(present), rings)
    rows, weights = lesson.sample(_MOST_ROWS)
    classes = lesson.labels.classes[rows]
    shares = weights / np.bincount(classes, weights)[classes]
    columns = numeric_columns(lesson.screened().features)
    table = bin_features([column.as_feature(rows) for column in columns], shares / len(present))
    ranked = np.argsort(-informativeness(table, classes, shares), kind="stable")
    ranked = ranked[table.counts[ranked] > 1][:_MOST_COLUMNS]
    table, columns = table.only(ranked), [columns[index] for index in ranked]

    if rings:
        line = [names.index(name) for name in lesson.settings.order] or present
        orders = [[index for index in line[::way] if index in present] for way in (1, -1)]
    else:
        orders = [present[base:] + present[:base] for base in range(len(present))]
    starts = []
    for order in orders:
        places = np.argsort(order)[np.searchsorted(present, classes)]
        tolerances = Tolerances(table, places, shares, rings)
        starts.append(_Start(order, tolerances, _sweep(tolerances, budget)))
    starts = sorted(starts, key=lambda start: -start.tolerances.containers().worth)[:_BASES_TUNED]
    price = _PRICE * np.mean(1 / sizes[present]) ** 0.5
    for start in starts:
        start.tolerances.tune(budget, price)
    best = max(starts, key=lambda start: start.tolerances.containers().worth)
    return _proposal(lesson, columns, best)


def _budget(max_conditions: int, classes: int, rings: bool) -> int:
    """What is left for tolerances once each class has its rule."""
    # Rings need a limit for each step outwards. Balls need bits enough to tell the centres apart.
    least = classes - 1 if rings else (classes - 1).bit_length() * (1 + classes)
    if max_conditions < classes + least:
        message = f"{'rings' if rings else 'balls'} for {classes} classes need {classes + least}"
        raise NothingToLearn(f"{message} conditions or more; raise --max-conditions")
    return max_conditions - classes


def _sweep(tolerances: Tolerances, budget: int) -> list[dict[str, Any]]:
    """Leave the tolerances at the best common width around the base class's means.

    Only as many of the most informative features take part as the budget has room for.
    """
    table, in_base = tolerances.table, tolerances.classes == 0
    taking_part = table.features[: max(budget // (2 + tolerances.cost_of_use), 1)]
    limits = []
    for feature, tops in zip(taking_part, table.tops, strict=False):
        mean = np.sum(feature.values[in_base] * tolerances.shares[in_base])
        reach = np.array(_DELTAS) * (tops[-1] / 100 - feature.values.min() / 100)
        bins = np.searchsorted(tops, [mean - reach, mean + reach], "right")
        low = np.minimum(bins[0], len(tops) - 1)
        limits.append(np.column_stack([low, np.maximum(bins[1] - 1, low)]))

    def containers_at(step: int) -> Containers:
        for feature, by_step in enumerate(limits):
            tolerances.place(feature, *by_step[step])
        return tolerances.containers()

    found = [containers_at(step) for step in range(len(_DELTAS))]
    containers_at(int(np.argmax([containers.worth for containers in found])))
    return [
        {"delta": delta, "criterion": mean_criterion(containers), "working": containers.worth > 0}
        for delta, containers in zip(_DELTAS, found, strict=True)
    ]


def _proposal(lesson: Lesson, columns: Sequence[Column], start: _Start) -> Proposal:
    order, tolerances, sweep = start
    if not tolerances.costs().any():
        raise NothingToLearn
    containers = tolerances.containers()
    names = [lesson.labels.verdicts[index] for index in order]
    classes = describe_classes(containers, names)
    joint = max(sweep, key=lambda point: (point["working"], point["criterion"]))
    curves = {
        "classifier": "unimodal" if tolerances.rings else "multimodal",
        "base": names[0],
        "criterion": mean_criterion(containers),
        "working": containers.worth > 0,
        "delta": joint["delta"],
        "joint_criterion": joint["criterion"],
        "tolerance": sweep,
        "classes": classes,
    }
    proposal = write_rules(lesson, columns, tolerances, containers, names)
    figures = (
        f"{joint['criterion']:.2f} after the joint sweep and {curves['criterion']:.2f} at last"
    )
    note = f"With {names[0]!r} as the base class, the mean criterion is {figures}."
    notes = [note, *proposal.notes]
    return proposal._replace(notes=notes, curves=curves, flaw=flaw_in(classes, tolerances.rings))
