"""Negative selection from a lesson to its rules."""

from collections.abc import Iterator

from ..drafts import Draft
from ..features import listed
from ..lessons import NO_SIGNAL, Lesson, NothingToLearn, Proposal
from ..limits import too_fine_for_float32
from .labelled import learn_labelled
from .one_class import learn_one_class
from .writing import write_rules


def learn(lesson: Lesson) -> Proposal:
    features, settings, random = lesson.features, lesson.settings, lesson.random
    if lesson.labels.one_class:
        draft = learn_one_class(features, settings, random)
    else:
        draft = learn_labelled(features, lesson.labels.classes, lesson.weights, settings, random)
    if not draft.features():
        no_fit = ", or no random box fits in the number of conditions allowed"
        raise NothingToLearn(NO_SIGNAL + no_fit * (settings.shrink == "random"))
    too_fine = too_fine_for_float32(limit for rule in draft.rules for limit in rule.limits)
    declared = lesson.declare(draft.features(), lesson.precision(too_fine))
    return Proposal(write_rules(draft, declared), too_fine, list(_notes(draft, lesson)))


def _notes(draft: Draft, lesson: Lesson) -> Iterator[str]:
    used = draft.features()
    if lesson.labels.one_class and (unwatched := [f for f in lesson.features if f not in used]):
        yield f"No rule watches {listed(unwatched)}; each number watched takes two conditions."
    if draft.checked:
        yield f"A new category in {listed(draft.checked)} will leave a part undecided."
