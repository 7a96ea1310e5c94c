"""Run one method, with what is done around it."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import numpy as np

from .catalogue import METHODS
from .derived import Formula, paying_formulas, with_formulas
from .gaps import Attempt, Gaps
from .interface import declared_like
from .judging import wrong_rows
from .lessons import Learner, Lesson, NothingToLearn, Proposal

_LEARNERS: dict[str, Learner] = {
    name: import_module(f".{name.replace('-', '_')}", __package__).learn for name in METHODS
}
# A whole new training is not worth it to win back less than this share of the rows.
_NEGLIGIBLE_GAPS = 0.005


def _minding_gaps(learner: Learner) -> Learner:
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


def learn_by_method(lesson: Lesson, formulas: Sequence[Formula] | None = None) -> Proposal:
    """By the one that the settings name. Rule learners get these formulas, or look for some."""
    name, settings = lesson.settings.chosen_method, lesson.settings
    method = METHODS[name]
    learner = _minding_gaps(_LEARNERS[name]) if method.ignores_gaps else _LEARNERS[name]
    if method.may_need_floor and settings.moves_operating_point:
        learner = _with_one_condition_spare(learner)
    if not method.writes_arithmetic:
        formulas = paying_formulas(lesson) if formulas is None else formulas
        proposal = with_formulas(learner, lesson, formulas)
    elif lesson.like:
        # The kept declarations cannot be given defaults, so a gap leaves the part undecided.
        required = [replace(feature, optional=False) for feature in lesson.features]
        proposal = learner(replace(lesson, features=required))
    else:
        proposal = learner(lesson)
    rules = declared_like(proposal.rules, lesson.like) if lesson.like else proposal.rules
    return proposal._replace(rules=rules, method=name)


def _with_one_condition_spare(learner: Learner) -> Learner:
    def learn(lesson: Lesson) -> Proposal:
        room = lesson.settings.max_conditions - 1
        try:
            if not room:
                raise NothingToLearn("no condition is left; raise --max-conditions")
            return learner(lesson.with_settings(max_conditions=room))
        except NothingToLearn as error:
            spare = " (one more is kept for the operating point)" * ("conditions" in str(error))
            raise NothingToLearn(error.args[0] + spare) from None

    return learn
