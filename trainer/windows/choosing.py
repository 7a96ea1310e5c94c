"""Which windows a learner is offered when there are labels to choose by."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..derived import FEWEST_ROWS, Trials
from ..features import Feature
from ..lessons import Lesson
from ..screening import best_first
from .changes import changes_of
from .contrasts import Contrast
from .pursuit import Listed, Offering, pursue
from .resonances import peak_widths, seconded
from .search import BandSearch, filled
from .sources import Source
from .trend import Target, Trend
from .window import Window, room_beside

_MOST_DRAWN, _LEAST_DRAWN, _MOST_READINGS = 4_000, 500, 16_000_000
# For all inputs together, and for each.
_MOST_STEPS, _FEWEST_STEPS = 1_000, 8
_MOST_PLAIN, _MOST_TRIED = 12, 4_000


def paying_windows(lesson: Lesson, sources: Sequence[Source], budget: int) -> list[Window]:
    """`lesson` has the plain features, with which the windows must compete."""
    sample, series = _Sample(lesson, sources), [s.feature for s in sources if s.feature.history]
    steps = max(_MOST_STEPS // max(len(series), 1), _FEWEST_STEPS)
    changes = [change for feature in series for change in changes_of(feature, steps)]
    if not changes or lesson.labels.numbers is not None or len(lesson.weights) < FEWEST_ROWS:
        return sample.pursued(changes, budget)
    # A scorecard tells best which change a limit belongs on, and can be tried on other runs.
    windows = sample.pursued([], budget)
    affordable = [change for change in changes if change.cost <= room_beside(windows, budget)]
    for change in sample.tried(affordable, windows):
        if change.cost <= room_beside(windows, budget):
            windows.append(change)
    return windows


class _Sample:
    def __init__(self, lesson: Lesson, sources: Sequence[Source]) -> None:
        most = _MOST_READINGS // (1 + sum(source.input.length for source in sources))
        rows, weights = lesson.draw(min(max(most, _LEAST_DRAWN), _MOST_DRAWN))
        features = [feature.sampled(rows) for feature in lesson.features]
        self._lesson = replace(lesson.rows(rows, weights), features=features)
        self._sources = {source.input.name: source.sampled(rows) for source in sources}
        self._target = Target(self._lesson.labels, weights)

    def _feature(self, window: Window) -> Feature:
        return self._sources[window.subject].derived(window, window.name)[0]

    def _shortlisted(
        self, windows: Sequence[Window], merits: Callable[[Iterable[Feature]], np.ndarray]
    ) -> Sequence[Window]:
        """Those of a wide table would take many times its own memory."""
        if len(windows) <= _MOST_TRIED:
            return windows
        best = best_first(merits(map(self._feature, windows)), _MOST_TRIED)
        return [windows[index] for index in np.sort(best)]

    def _listed(self, windows: Sequence[Window]) -> list[Listed]:
        entries = [(w, self._feature(w)) for w in self._shortlisted(windows, self._lesson.merits)]
        return [Listed(self._target, entries, len(windows))] if windows else []

    def pursued(self, changes: Sequence[Window], budget: int) -> list[Window]:
        """Of these, and of all bands."""
        target, plain = self._target, self._lesson.features
        searches = {
            (name, in_ratios): BandSearch(name, source.feature.values, target, in_ratios)
            for name, source in self._sources.items()
            if source.input.length
            for in_ratios in source.scales(target.is_number)
        }
        widths = [w for key in searches for w in peak_widths(key[0], self._lines(key[0]), key[1])]
        offerings: list[Offering] = [*searches.values(), *self._listed(widths)]
        offerings += self._listed(changes)
        if offerings and plain:
            best = best_first(self._lesson.merits(), _MOST_PLAIN)
            offerings.append(Listed(target, [(None, plain[index]) for index in best], len(best)))
        windows = pursue(target, offerings, budget)
        match windows:
            case [Contrast(weights=[_, *_]) as width] if len(self._lesson.labels.verdicts) == 2:
                room = min(room_beside([], budget) - width.cost, 2)
                search, lines = searches[width.subject, width.in_ratios], self._lines(width.subject)
                found = (
                    offer.window for offer in search.offers(Trend(target, []).aim(), room, None)
                )
                pairs = [pair for pair in found if isinstance(pair, Contrast) and pair.cost == 2]
                return [seconded(width, pairs, lines, target)]
        return windows

    def _lines(self, name: str) -> np.ndarray:
        return filled(self._sources[name].feature.values)

    def tried(self, changes: Sequence[Window], beside: Sequence[Window]) -> list[Window]:
        """Those that a scorecard takes up when all are free, and that then pay on other rows."""
        features = [*self._lesson.features, *map(self._feature, beside)]
        trials, known = Trials(replace(self._lesson, features=features)), len(features)
        changes = self._shortlisted(changes, trials.merits)
        trials.add(map(self._feature, changes))
        worths = trials.worths()
        ranked = np.argsort(-worths, kind="stable")
        taken = ranked[(ranked >= known) & (worths[ranked] > 0)].tolist()
        offers = [(trials.plain.only([index]), changes[index - known].cost) for index in taken]
        paying = trials.paying(trials.plain.only(ranked[ranked < known][:_MOST_PLAIN]), offers)
        return [changes[taken[index] - known] for index in paying]
