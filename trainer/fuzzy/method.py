"""Fuzzy rules from a lesson."""

import numpy as np

from ..binning import bin_features
from ..lessons import Lesson, NothingToLearn, Proposal
from ..scales import Scale
from .course import Course, draw_rows, score_floors
from .growth import Growth
from .terms import TermMaker
from .writing import write_rules

# In rows' worth of loss.
_STEEPNESS_TOLL = 0.6
# Between larger readings, the width of a term could overflow.
_LARGEST = 1e306


def learn(lesson: Lesson) -> Proposal:
    sizes = (abs(f.values[np.isfinite(f.values)]).max(initial=0) for f in lesson.features)
    lesson = lesson.only(index for index, size in enumerate(sizes) if size < _LARGEST).screened()
    count, budget = len(lesson.labels.verdicts), lesson.settings.max_conditions
    features, classes, weights = draw_rows(lesson)
    table = bin_features(features, weights, count)
    scales = [Scale.of(feature.values) for feature in features]
    columns = [scale.standard(f.values) for scale, f in zip(scales, features, strict=True)]
    # Each class argues for itself, unless the limit leaves no room for that.
    otherwise = count - 1 if budget <= count else None
    row_share = lesson.row_share
    floors = score_floors(count, otherwise)
    course = Course(columns, classes, weights, floors, _STEEPNESS_TOLL * row_share)
    network = Growth(table, course, TermMaker(table, scales, course), budget, row_share).search()
    if not network.units:
        raise NothingToLearn
    if otherwise is None:
        # Never the best verdict: a part passes only if some rule speaks for it.
        silent = course.strengths(network).max(axis=0) <= 0
        unclaimed = np.bincount(classes[silent], weights[silent], count)
        otherwise = count - 1 - int(unclaimed[:0:-1].argmax())
    return write_rules(network, lesson, scales, otherwise)
