"""Offer a learner even bands and earlier readings as if they were inputs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.model import Band, Expression, Input, Let, Previous
from ..features import Feature
from ..lessons import Learner, Lesson, Proposal
from ..names import Names
from ..thresholds import valid_range

_BANDS = 80


def with_windows(learner: Learner, lesson: Lesson) -> Proposal:
    windows = [feature for feature in lesson.features if feature.is_window]
    if not windows:
        return learner(lesson)
    names = Names(item.name for item in lesson.inputs)
    features = [f for f in lesson.features if not f.is_window]
    features += [replace(f, values=f.values[:, 0].copy()) for f in windows if f.history]
    lets: dict[str, tuple[Feature, Expression]] = {}
    for window in windows:
        for wish, expression, values in _offers(window):
            name = names.take(wish)
            features.append(Feature(window.column, name, None, values))
            lets[name] = window, expression

    def written(rules: RuleSet) -> RuleSet:
        used = {item.name: lets[item.name] for item in rules.inputs if item.name in lets}
        inputs = {item.name: item for item in rules.inputs if item.name not in lets}
        for window, _ in used.values():
            valid = valid_range(window.values, rules.precision, lesson.labels.one_class)
            sizes = {"length": window.values.shape[1] * window.is_array, "history": window.history}
            inputs[window.name] = Input(window.name, window.column, window.unit, valid, **sizes)
        own = (Let(name, expression) for name, (_, expression) in used.items())
        return replace(rules, values=(*inputs.values(), *own, *rules.lets))

    room = max(lesson.settings.max_conditions // 2, 1)
    like = lesson.like and replace(
        lesson.like,
        values=(
            *(replace(item, history=0) for item in lesson.like.inputs if not item.length),
            *(Input(name, name) for name in lets),
        ),
    )
    wider = replace(lesson, features=features, like=like)
    proposal = learner(wider.with_settings(max_conditions=room))
    alternatives = list(map(written, proposal.alternatives))
    return proposal._replace(rules=written(proposal.rules), alternatives=alternatives)


def _offers(window: Feature) -> Iterator[tuple[str, Expression, np.ndarray]]:
    name, values = window.name, window.values
    for back in range(1, window.history + 1):
        yield f"{name}_{back}_before", Previous(name, back), values[:, back].copy()
    edges = np.unique(np.linspace(0, values.shape[1], _BANDS + 1, dtype=int)).tolist()
    for start, stop in pairwise(edges) if window.is_array else ():
        yield f"{name}_{start}", Band("mean", name, start, stop), values[:, start:stop].mean(axis=1)
