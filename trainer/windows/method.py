"""Offer a learner bands and earlier readings as if they were inputs, and write them as `let`s."""

from collections.abc import Sequence
from dataclasses import replace

from ..lessons import NO_SIGNAL, Learner, Lesson, NothingToLearn, Proposal
from .choosing import paying_windows
from .offer import Offer
from .sources import Source
from .watching import watched_windows
from .window import Window

_NO_ROOM = "a band and the rules on it take more conditions; raise --max-conditions"


def with_windows(learner: Learner, lesson: Lesson) -> Proposal:
    sources = {f.name: Source(f, lesson) for f in lesson.features if f.is_window}
    if not sources:
        return learner(lesson)
    singles = (sources[f.name].present if f.is_window else [f] for f in lesson.features)
    plain = replace(lesson, features=[feature for some in singles for feature in some])
    budget = lesson.settings.max_conditions
    while True:
        offer = Offer(lesson, plain.features, sources, _windows(plain, [*sources.values()], budget))
        if not offer.lesson.features:
            raise NothingToLearn(_NO_ROOM if budget < 2 else NO_SIGNAL)
        try:
            return offer.finished(learner(offer.lesson))
        except NothingToLearn as error:
            # Some methods take several conditions for their smallest rules.
            if budget < 2 or not offer.cost or "conditions" not in str(error):
                raise
            budget = min(budget - 1, offer.cost)


def _windows(plain: Lesson, sources: Sequence[Source], budget: int) -> list[Window]:
    if budget < 2:
        return []
    if plain.labels.one_class:
        return watched_windows(sources, sum(not f.categories for f in plain.features), budget)
    return paying_windows(plain, sources, budget)
