"""Find the fewest readings that give another verdict, and among those the smallest change.

Each lever is followed alone. Then their stops are combined, two, three and more at a time: all
combinations while there are few enough, and after that those that have come nearest.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...rulelang.layout import lines_read
from .inspector import FAULT
from .levers import Lever
from .lines import Line, Stretch
from .shortfall import verdict_shortfall
from .trials import Settings, Trials

_MOST_COMBINATIONS, _MOST_CELLS, _STEERED_COMBINATIONS = 100_000, 4_000_000, 4_000
_CHUNK_ROWS, _POLISHED, _MOST_PASSES = 1 << 14, 3, 4


class Found(NamedTuple):
    moves: dict[Lever, Stretch]
    """Empty if nothing was found."""
    is_fewest: bool
    is_smallest: bool
    """Without moves: whether it is proved that there is no such change."""

    @property
    def settings(self) -> Settings:
        return {lever: stretch.to for lever, stretch in self.moves.items()}

    @property
    def size(self) -> tuple[int, float]:
        return len(self.moves), sum(lever.share(to) for lever, to in self.settings.items())


class Search:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._lines = lines = [Line(trials, lever, {}) for lever in trials.levers]
        self._stops = {line.lever: line.stops() for line in lines}
        self._owners = np.repeat(np.arange(len(lines)), [len(s) for s in self._stops.values()])
        self._settings = np.concatenate([trials.row[:0], *self._stops.values()])
        self._shares = np.concatenate([[], *(x.share(s) for x, s in self._stops.items())])
        self._budget = min(_MOST_COMBINATIONS, _MOST_CELLS // max(lines_read(trials.rules), 1))
        self._is_complete = trials.levers_are_all and all(line.is_complete for line in lines)
        self._unexplored = min((line.unexplored for line in lines), default=np.inf)

    def singles(self, wanted: np.ndarray) -> list[Found]:
        """The nearest change of each lever that is enough alone, smallest first."""
        stretches = ((line.lever, line.nearest(wanted)) for line in self._lines)
        found = [Found({lever: stretch}, True, False) for lever, stretch in stretches if stretch]
        return sorted(found, key=lambda each: each.size)

    def smallest(self, wanted: np.ndarray) -> Found:
        for best in self.singles(wanted):
            is_sure = self._is_complete and best.size[1] <= self._unexplored
            return best._replace(is_smallest=bool(is_sure))
        is_fewest = needs_two = bool(self._is_complete and self._unexplored == np.inf)
        stops_suffice = all(lever.is_alone for lever in self._stops)
        combinations, are_all = np.arange(len(self._owners))[:, None], True
        while len(combinations):
            combinations, are_all = self._extended(combinations, are_all, wanted)
            is_smallest = is_fewest and stops_suffice and are_all
            hits = combinations[np.isin(self._each(combinations, self._trials.verdicts), wanted)]
            if len(hits):
                moves = self._best_of(hits, wanted, 1 if is_smallest else _POLISHED)
                return Found(moves, is_fewest or len(moves) <= 1 + needs_two, is_smallest)
            is_fewest = is_smallest
        return Found({}, is_fewest, is_fewest)

    def _extended(
        self, combinations: np.ndarray, are_all: bool, wanted: np.ndarray
    ) -> tuple[np.ndarray, bool]:
        """With one more stop each. A row lists stops of different levers, in rising order."""
        owners, count = self._owners, len(self._owners)
        firsts = np.searchsorted(owners, owners[combinations[:, -1]], "right")
        if are_all and (sizes := count - firsts).sum() <= self._budget:
            added = np.arange(sizes.sum()) + np.repeat(count - sizes.cumsum(), sizes)
            return np.column_stack([combinations.repeat(sizes, axis=0), added]), True

        def distance(settings: Settings) -> np.ndarray:
            is_faulty = self._trials.verdicts(settings) == FAULT
            return np.where(is_faulty, np.inf, verdict_shortfall(self._trials.inspector, wanted))

        order = np.lexsort((self._shares[combinations].sum(1), self._each(combinations, distance)))
        kept = combinations[order[: max(min(_STEERED_COMBINATIONS, self._budget) // count, 2)]]
        rows, added = np.nonzero((owners[kept][:, :, None] != owners).all(axis=1))
        return np.unique(np.sort(np.column_stack([kept[rows], added])), axis=0), False

    def _each(self, combinations: np.ndarray, measure: Callable[[Settings], Any]) -> np.ndarray:
        levers, results = self._trials.levers, [np.empty(0)]
        starts = np.array([lever.start for lever in levers], self._settings.dtype)
        for first in range(0, len(combinations), _CHUNK_ROWS):
            chunk = combinations[first : first + _CHUNK_ROWS]
            columns = starts[:, None].repeat(len(chunk), axis=1)
            columns[self._owners[chunk], np.arange(len(chunk))[:, None]] = self._settings[chunk]
            results.append(measure(dict(zip(levers, columns, strict=True))))
        return np.concatenate(results)

    def _best_of(self, hits: np.ndarray, wanted: np.ndarray, tries: int) -> dict[Lever, Stretch]:
        hits = hits[np.argsort(self._shares[hits].sum(axis=1), kind="stable")]
        _, distinct = np.unique(self._owners[hits], axis=0, return_index=True)
        levers = self._trials.levers
        polished = [
            self._polished({levers[self._owners[at]]: self._settings[at] for at in hit}, wanted)
            for hit in hits[np.sort(distinct)[:tries]]
        ]
        best = min((Found(moves, False, False) for moves in polished), key=lambda each: each.size)
        if self._stretches_combine(best):
            return best.moves
        return {lever: Stretch(to, to, to) for lever, to in best.settings.items()}

    def _polished(self, settings: dict[Lever, Any], wanted: np.ndarray) -> dict[Lever, Stretch]:
        """Each lever taken back in turn, as far as the verdict allows."""
        moves: dict[Lever, Stretch] = {}
        for _ in range(_MOST_PASSES):
            before = settings.copy()
            for lever in sorted(before, key=lambda lever: -lever.share(before[lever])):
                to = settings.pop(lever)
                if self._trials.verdicts(settings)[0] not in wanted:
                    moves[lever] = self._taken_back(lever, to, settings, wanted)
                    settings[lever] = moves[lever].to
            if settings == before:
                break
        return {lever: moves[lever] for lever in self._trials.levers if lever in settings}

    def _taken_back(self, lever: Lever, to: Any, others: Settings, wanted: np.ndarray) -> Stretch:
        nearest = Line(self._trials, lever, others, [to]).nearest(wanted)
        assert nearest, "the line has the point that was found"
        return nearest

    def _stretches_combine(self, found: Found) -> bool:
        """Whether any choice from all the stretches at once gives the same verdict."""
        if len(found.moves) == 1:
            return True
        if not all(lever.is_alone for lever in found.moves):
            return False
        choices = []
        for lever, (to, *ends) in found.moves.items():
            low, high = (
                b if end is None else end for end, b in zip(ends, lever.bounds, strict=True)
            )
            choices.append(np.unique([to, *self._stops[lever].clip(low, high)]))
        if math.prod(map(len, choices)) > min(self._budget, _CHUNK_ROWS) or len(choices) > 32:
            return False
        grid = [column.ravel() for column in np.meshgrid(*choices)]
        return len(set(self._trials.verdicts(dict(zip(found.moves, grid, strict=True))))) == 1
