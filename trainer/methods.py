"""The methods by name, each with what is done around it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import fuzzy, info_extreme, negative_selection, network, scorecard
from .derived import Formula, paying_formulas, with_formulas
from .gaps import Attempt, Gaps
from .judging import wrong_rows
from .lessons import Learner, Lesson, NothingToLearn, Proposal

# A whole new training is not worth it to win back less than this share of the rows.
_NEGLIGIBLE_GAPS = 0.005


def _minding_gaps(learner: Learner) -> Learner:
    """For a learner that works through gaps as if every input were optional."""

    def learn(lesson: Lesson) -> Proposal:
        features = lesson.features
        gaps = Gaps(features, lesson.weights)
        if gaps.tolls.max() <= _NEGLIGIBLE_GAPS:
            return learner(lesson)

        def attempt(kept: np.ndarray) -> Attempt[Proposal | None]:
            try:
                proposal = learner(lesson.only(kept))
            except NothingToLearn:
                if len(kept) == len(features):
                    raise
                return Attempt(None, [], np.ones(len(lesson.weights), bool))
            read = {item.name for item in proposal.rules.inputs}
            used = [index for index in kept if features[index].name in read]
            return Attempt(proposal, used, wrong_rows(proposal.rules, features, lesson.labels))

        proposal = gaps.best(attempt, np.arange(len(features)), 2, _NEGLIGIBLE_GAPS, lesson.merits)
        assert proposal
        return proposal

    return learn


class Method(NamedTuple):
    learner: Learner
    title: str
    """What the file's first line calls it."""
    writes_arithmetic: bool = False
    may_need_floor: bool = False
    """Whether it writes `decide strongest`, which takes one more rule to be made very strict."""


METHODS = {
    "negative-selection": Method(negative_selection.learn, "negative selection"),
    "scorecard": Method(_minding_gaps(scorecard.learn), "boosting a scorecard"),
    "fuzzy": Method(_minding_gaps(fuzzy.learn), "a neuro-fuzzy network", False, True),
    "info-extreme": Method(
        _minding_gaps(info_extreme.learn), "the information criterion", True, True
    ),
    "network": Method(network.learn, "evolving a network", True),
}


def learn_by_method(lesson: Lesson, formulas: Sequence[Formula] | None = None) -> Proposal:
    """By the one that the settings name. Rule learners get these formulas, or look for some."""
    name = lesson.settings.chosen_method
    method, budget = METHODS[name], lesson.settings.max_conditions
    if method.may_need_floor and (lesson.settings.max_escape or lesson.settings.costs):
        lesson = lesson.with_settings(max_conditions=max(budget - 1, 1))
    if not method.writes_arithmetic:
        formulas = paying_formulas(lesson) if formulas is None else formulas
        return with_formulas(method.learner, lesson, formulas)._replace(method=name)
    if lesson.like:
        # The kept declarations cannot be given defaults, so a gap leaves the part undecided.
        lesson = replace(lesson, features=[replace(f, optional=False) for f in lesson.features])
    return method.learner(lesson)._replace(method=name)
