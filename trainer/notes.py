"""What the user should be told about the rules that a learner found."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.errors import listing
from .evolution import remarks_on
from .features import listed, with_gaps
from .judging import given_classes
from .lessons import Lesson, Proposal
from .strays import broken_sensor_notes

_GLANCE = 1_000


def notes_on(proposal: Proposal, lesson: Lesson) -> Iterator[str]:
    rules, features = proposal.rules, lesson.features
    used = {item.name for item in rules.inputs}
    given = {rules.otherwise, *(rule.verdict for rule in rules.rules)}
    if rules.policy == "score":
        given = {lesson.labels.verdicts[index] for index in _verdicts_given(rules, lesson)}
    present = compress(lesson.labels.verdicts, np.bincount(lesson.labels.classes))
    present = lesson.labels.verdicts if lesson.labels.one_class else present
    if never := [name for name in present if name not in given]:
        yield f"No rule gives {listing(never)}; none was found that pays within the size limit."
    gappy = with_gaps(features)
    if kept := [feature for feature in gappy if feature.name in used]:
        rows = np.logical_or.reduce([np.isnan(feature.values) for feature in kept]).sum()
        yield f"Gaps in {listed(kept)} leave {rows:,} of the rows undecided; see --optional."
    if unused := [feature for feature in gappy if feature.name not in used]:
        yield f"Gaps counted against {listed(unused)}, which the rules do not use."
    yield from broken_sensor_notes(features)
    yield from proposal.notes
    yield from remarks_on(proposal.curves)
    if proposal.too_fine and not lesson.like:
        columns = listing(proposal.too_fine)
        yield f"The rules use float64: float32 would merge or overflow readings of {columns}."


def _verdicts_given(rules: RuleSet, lesson: Lesson) -> np.ndarray:
    rows = lesson.draw(_GLANCE)[0]
    classes = given_classes(rules, [f.sampled(rows) for f in lesson.features], lesson.labels)
    return np.unique(classes[classes >= 0])
