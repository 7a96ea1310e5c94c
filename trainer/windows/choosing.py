"""Which windows a learner is offered when there are labels to choose by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..derived import FEWEST_ROWS, Trials
from ..features import Feature
from ..lessons import Lesson
from .changes import changes_of
from .pursuit import Listed, Offering, pursue
from .resonances import peak_widths
from .search import BandSearch, filled
from .sources import Source
from .trend import Target
from .window import Window, room_beside

_MOST_DRAWN, _LEAST_DRAWN, _MOST_READINGS = 4_000, 500, 16_000_000
_MOST_STEPS, _FEWEST_STEPS = 500, 3
_MOST_PLAIN = 12


def paying_windows(lesson: Lesson, sources: Sequence[Source], budget: int) -> list[Window]:
    """`lesson` has the plain features, with which the windows must compete."""
    lines = sum(source.input.length for source in sources)
    rows, weights = lesson.draw(
        int(np.clip(_MOST_READINGS // (lines + 1), _LEAST_DRAWN, _MOST_DRAWN))
    )
    sample = lesson.rows(rows, weights)
    sample = replace(sample, features=[feature.sampled(rows) for feature in lesson.features])
    by_name = {source.input.name: source.sampled(rows) for source in sources}
    target = Target(sample.labels, weights)

    def entry(window: Window) -> tuple[Window, Feature]:
        return window, by_name[window.subject].derived(window, window.name)[0]

    offerings: list[Offering] = []
    for name, source in by_name.items():
        for in_ratios in source.scales(target.is_number) if source.input.length else ():
            readings = source.feature.values
            offerings.append(BandSearch(name, readings, target, in_ratios))
            if sums := list(map(entry, peak_widths(name, filled(readings), in_ratios))):
                offerings.append(Listed(target, sums))
    series = [source.feature for source in sources if source.feature.history]
    steps = max(_MOST_STEPS // max(len(series), 1), _FEWEST_STEPS)
    changes = [entry(change) for feature in series for change in changes_of(feature, steps)]
    # A scorecard tells best which change a limit belongs on, and can be tried on other runs.
    by_trial = bool(changes) and not target.is_number and len(rows) >= FEWEST_ROWS
    if changes and not by_trial:
        offerings.append(Listed(target, changes))
    if offerings and sample.features:
        best = np.argsort(-sample.merits(), kind="stable")[:_MOST_PLAIN]
        offerings.append(Listed(target, [(None, sample.features[index]) for index in best]))
    windows = pursue(target, offerings, budget)
    if by_trial:
        known = [*sample.features, *(entry(window)[1] for window in windows)]
        for change in _tried(
            replace(sample, features=known), changes, room_beside(windows, budget)
        ):
            windows += [change] * (change.cost <= room_beside(windows, budget))
    return windows


def _tried(lesson: Lesson, entries: Sequence[tuple[Window, Feature]], room: int) -> list[Window]:
    """Those that a scorecard takes up when all are free, and that then pay on other rows."""
    plain, entries = len(lesson.features), [entry for entry in entries if entry[0].cost <= room]
    wider = replace(lesson, features=[*lesson.features, *(feature for _, feature in entries)])
    trials = Trials(wider)
    worths = trials.worths()
    ranked = np.argsort(-worths, kind="stable")
    taken = ranked[(ranked >= plain) & (worths[ranked] > 0)].tolist()
    offers = [(trials.plain.only([index]), entries[index - plain][0].cost) for index in taken]
    paying = trials.paying(trials.plain.only(ranked[ranked < plain][:_MOST_PLAIN]), offers)
    return [entries[taken[index] - plain][0] for index in paying]
