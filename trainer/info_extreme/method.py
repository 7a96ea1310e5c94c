"""Rings or balls from a lesson."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..binning import bin_features
from ..lessons import Lesson, NothingToLearn, Proposal
from ..numeric import Column, numeric_columns
from ..screening import best_first, gains_in
from .blurring import blurred
from .criterion import kullback
from .tolerances import Containers, Tolerances
from .working_area import describe_classes, flaw_in, mean_criterion
from .writing import write_rules

_MOST_ROWS, _MOST_BINNED, _MOST_COLUMNS = 20_000, 600, 64
# A table with under half as many rows is repeated up to this size, and blurred.
_BLURRED_ROWS = 4_000
# In percent of a feature's range, so up to half of the operating tolerance.
_DELTAS = range(1, 51)
_BASES_TUNED = 2
_SHAKES = 10
# What a limit must add to the criterion, times the root of the rows in a typical class.
_PRICE = 0.1


class _Start(NamedTuple):
    order: list[int]
    """The classes, the base first."""
    tolerances: Tolerances
    sweep: list[dict[str, Any]]


def learn(lesson: Lesson) -> Proposal:
    names, sizes = lesson.labels.verdicts, np.bincount(lesson.labels.classes)
    present, random = np.flatnonzero(sizes).tolist(), lesson.random
    typical = 1 / float(np.mean(1 / sizes[present]))
    # Two classes are in order whichever comes first.
    rings = bool(lesson.settings.order) or len(present) == 2
    budget = _budget(lesson.settings.max_conditions, len(present), rings)
    rows, weights = lesson.sample(_MOST_ROWS)
    copies = max(_BLURRED_ROWS // len(rows), 1)
    rows, weights = np.tile(rows, copies), np.tile(weights, copies)
    classes = lesson.labels.classes[rows]
    shares = weights / np.bincount(classes, weights)[classes]
    columns = _shortlisted(lesson.screened())
    features = [column.as_feature(rows) for column in columns]
    if copies > 1:
        features = [replace(f, values=blurred(f.values, shares, typical, random)) for f in features]
    table = bin_features(features, shares / len(present), len(present))
    ranked = np.argsort(-gains_in(table, classes, shares), kind="stable")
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
    price = _PRICE / typical**0.5
    starts = sorted(starts, key=lambda start: -start.tolerances.aim(price))[:_BASES_TUNED]
    for start in starts:
        start.tolerances.tune(budget, price, range(len(columns)))
    best = max(starts, key=lambda start: start.tolerances.aim(price))
    for _ in range(_SHAKES):
        best.tolerances.shake(budget, price, random)
    return _proposal(lesson, columns, best._replace(tolerances=_unblurred(best, columns, rows)))


def _shortlisted(lesson: Lesson) -> list[Column]:
    """Each category gives several columns, and all of them might not fit in memory."""
    columns = numeric_columns(lesson.features)
    if len(columns) <= _MOST_BINNED:
        return columns
    merits = lesson.merits(column.as_feature(slice(None)) for column in columns)
    return [columns[index] for index in np.sort(best_first(merits, _MOST_BINNED))]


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
    limits = np.empty((len(_DELTAS), len(taking_part), 2), int)
    for index, (feature, tops) in enumerate(zip(taking_part, table.tops, strict=False)):
        mean = np.sum(feature.values[in_base] * tolerances.shares[in_base])
        reach = np.array(_DELTAS) * (tops[-1] / 100 - feature.values.min() / 100)
        low, beyond = np.searchsorted(tops, [mean - reach, mean + reach], "right")
        limits[:, index, 0] = low = np.minimum(low, len(tops) - 1)
        limits[:, index, 1] = np.maximum(beyond - 1, low)

    def containers_at(step: int) -> Containers:
        tolerances.place_all(limits[step])
        return tolerances.containers()

    found = [containers_at(step) for step in range(len(_DELTAS))]
    containers_at(int(np.argmax([containers.worth for containers in found])))
    return [
        {"delta": delta, "criterion": mean_criterion(containers), "working": containers.worth > 0}
        for delta, containers in zip(_DELTAS, found, strict=True)
    ]


def _unblurred(start: _Start, columns: Sequence[Column], rows: np.ndarray) -> Tolerances:
    """The same limits on the true readings, from which the radii and all final figures come."""
    tuned = start.tolerances
    table = tuned.table
    codes = [
        np.searchsorted(tops[:-1], column.at(rows)).astype(np.uint8)
        for tops, column in zip(table.tops, columns, strict=True)
    ]
    true = Tolerances(
        replace(table, by_feature=np.array(codes)), tuned.classes, tuned.shares, tuned.rings
    )
    true.place_all(tuned.limits)
    # Blurring fills in a clear gap between classes, and may leave a limit beside that gap.
    true.tune(int(true.costs().sum()), 0.0, np.flatnonzero(true.costs()).tolist())
    if true.containers().worth < kullback(0.0, 0.0) - 1e-6:
        true.place_all(tuned.limits)
    return true


def _proposal(lesson: Lesson, columns: Sequence[Column], start: _Start) -> Proposal:
    order, tolerances, sweep = start
    if not tolerances.costs().any():
        raise NothingToLearn
    containers = tolerances.containers()
    names = [lesson.labels.verdicts[index] for index in order]
    classes, criterion = describe_classes(containers, names), mean_criterion(containers)
    joint = max(sweep, key=lambda point: (point["working"], point["criterion"]))
    curves = {
        "classifier": "unimodal" if tolerances.rings else "multimodal",
        "base": names[0],
        "criterion": criterion,
        "joint": joint,
        "tolerance": sweep,
        "classes": classes,
    }
    proposal = write_rules(lesson, columns, tolerances, containers, names)
    note = (
        f"With {names[0]!r} as the base class, the mean criterion is {joint['criterion']:.2f} "
        f"after the joint sweep and {criterion:.2f} after tuning."
    )
    flaw = flaw_in(classes, tolerances.rings)
    return proposal._replace(notes=[note, *proposal.notes], curves=curves, flaw=flaw)
