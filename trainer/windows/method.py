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
    if not any(feature.is_window for feature in lesson.features):
        return learner(lesson)
    if not len(lesson.weights):
        raise NothingToLearn("no good row is left once the history has filled")
    sources = {f.name: Source(f, lesson) for f in lesson.features if f.is_window}
    singles = (sources[f.name].present if f.is_window else [f] for f in lesson.features)
    plain = replace(lesson, features=[feature for some in singles for feature in some])
    budget, flash = lesson.settings.max_conditions, lesson.flash
    while True:
        windows = _windows(plain, list(sources.values()), budget)
        offer = Offer(lesson, plain.features, sources, windows, budget)
        if not offer.lesson.features:
            raise NothingToLearn(_NO_ROOM if budget < 2 else NO_SIGNAL)
        can_shrink = offer.cost > 1
        try:
            proposal = offer.finished(learner(offer.lesson))
        except NothingToLearn as error:
            # Some methods take several conditions for their smallest rules.
            if not can_shrink or "conditions" not in str(error):
                raise
        else:
            # `auto` shrinks its rules to fit in the flash, but cannot shrink their windows.
            is_large = flash and proposal.flaw and flash.measure(proposal.rules) > flash.most_bytes
            if not (can_shrink and is_large):
                return proposal
        budget = min(budget - 1, offer.cost)


def _windows(plain: Lesson, sources: Sequence[Source], budget: int) -> list[Window]:
    if budget < 2:
        return []
    if plain.labels.one_class:
        return watched_windows(sources, sum(not f.categories for f in plain.features), budget)
    return paying_windows(plain, sources, budget)
