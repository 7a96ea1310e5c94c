"""Grow rules where the loss calls for them, and keep only the significant ones.

The aim is the least loss plus a price for each condition and term. Histograms propose crisp boxes,
a short descent shows what each would be worth as a fuzzy rule, and the best one stays.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ..binning import Binned
from ..boxes import Stakes
from ..cuts import SEPARATION, best_cut, total
from .course import Course
from .descent import score_gains
from .network import Network, Unit
from .terms import TermMaker

# A condition must win this many rows' worth of the mean loss, and a little even if there is none.
_PRICE, _LEAST_PRICE = 0.5, 0.025
_TERM_SIZE = 0.5
_TRIAL_STEPS, _SETTLING_STEPS, _FINAL_STEPS = 40, 60, 400
_TRIALS = 6
_PATIENCE = 6
_FIRST_CERTAINTIES = (0.3, 0.6, 1.0)
_MOST_IN_A_NEW_RULE, _MOST_IN_A_RULE = 4, 5
# Growing past the budget and pruning back lets a late good rule replace an early weak one.
_OVERSHOOT = 1.2


class _Scored(NamedTuple):
    network: Network
    loss: float

    @property
    def size(self) -> float:
        return self.network.cost + _TERM_SIZE * len(self.network.terms)


class Growth:
    def __init__(
        self, table: Binned, course: Course, maker: TermMaker, budget: int, row_share: float
    ) -> None:
        """`row_share` is what one row of the table weighs, on a weighted average."""
        self._table, self._course, self._maker = table, course, maker
        self._budget, self._row_share = budget, row_share

    def search(self) -> Network:
        now = self._scored(Network({}, ()))
        steps: list[_Scored] = []
        best = 0
        while len(steps) - best <= _PATIENCE + 1 and len(steps) < 3 * self._budget:
            if now.network.cost >= self._budget * _OVERSHOOT or not (grown := self._grown(now)):
                break
            steps.append(now := self._tuned(grown.network, _SETTLING_STEPS))
            best = int(np.argmin([step.loss + self._price(now) * step.size for step in steps]))
        if not steps:
            return now.network
        kept = self._pruned(self._tuned(steps[best].network, _FINAL_STEPS // 2, 2))
        return self._course.tune(kept.network, _FINAL_STEPS, 4)

    def _scored(self, network: Network) -> _Scored:
        return _Scored(network, self._course.loss(network))

    def _tuned(self, network: Network, steps: int, blocks_per_step: int = 1) -> _Scored:
        return self._scored(self._course.tune(network, steps, blocks_per_step))

    def _price(self, now: _Scored) -> float:
        return self._row_share * (_PRICE * now.loss + _LEAST_PRICE)

    def _grown(self, now: _Scored) -> _Scored | None:
        likely = sorted(self._proposals(now), key=lambda proposal: -proposal[0])[:_TRIALS]
        return max(
            (self._tuned(make(), _TRIAL_STEPS) for _, make in likely),
            key=lambda trial: (now.loss - trial.loss) / max(trial.size - now.size, 1) ** 0.5,
            default=None,
        )

    def _proposals(self, now: _Scored) -> Iterator[tuple[float, Callable[[], Network]]]:
        """A guess at what a new or narrowed rule wins, and how to make the network with it."""
        network, rows, table = now.network, self._course.rows, self._table
        units, strengths = network.units, self._course.strengths(network)
        verdicts = np.array([unit.verdict for unit in units], int)
        floors = enumerate(rows.floors)
        scores = np.array([strengths[verdicts == k].max(axis=0, initial=f) for k, f in floors])

        def gains(verdict: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
            return score_gains(rows.classes, rows.weights, scores, verdict, before, after)

        # The first rule is taken even at a loss: a model that reads nothing would pass anything.
        price = self._price(now) if units else 0.0
        for verdict in np.flatnonzero(np.bincount(rows.classes)).tolist():
            for certainty in _FIRST_CERTAINTIES:
                raised = np.maximum(scores[verdict], np.float32(certainty))
                stakes = Stakes(table, gains(verdict, scores[verdict], raised), price)
                if box := stakes.shrink(SEPARATION, min(_MOST_IN_A_NEW_RULE, self._budget)):
                    unit = Unit(verdict, (), (), certainty)
                    grown = partial(self._maker.narrowed, network, unit, box.cuts)
                    yield stakes.gain(box.rows) / box.cost**0.5, grown
        for position, unit in enumerate(units):
            if len(unit.terms) >= _MOST_IN_A_RULE:
                continue
            score, allies = scores[unit.verdict], verdicts == unit.verdict
            allies[position] = False
            without = np.maximum(strengths[allies].max(axis=0, initial=0), 0).clip(max=score)
            at_stake = gains(unit.verdict, without, score)
            if cut := best_cut(
                table, at_stake != 0, at_stake, SEPARATION, 0.0, min(3, self._budget)
            ):
                others = Network(network.terms, units[:position] + units[position + 1 :])
                worth = max(cut.merit, -total(at_stake, ~cut.rows))
                yield worth, partial(self._maker.narrowed, others, unit, [cut])

    def _pruned(self, now: _Scored) -> _Scored:
        """Drop what is missed least, for as long as that pays or the limit demands it."""
        while True:
            too_large = now.network.cost > self._budget
            smaller = [*_removals(now.network), *(() if too_large else _mergers(now.network))]

            def harm(other: _Scored, now: _Scored = now) -> float:
                return (other.loss - now.loss) / (now.size - other.size)

            likely = sorted(map(self._scored, smaller), key=harm)[:3]
            settled = (self._tuned(other.network, _SETTLING_STEPS) for other in likely)
            best = min([*likely, *settled], key=harm, default=None)
            if best is None or (harm(best) > self._price(now) and not too_large):
                return now
            now = best


def _removals(network: Network) -> Iterator[Network]:
    """The network without one rule, or without one condition."""
    units = network.units
    for position, unit in enumerate(units):
        before, after = units[:position], units[position + 1 :]
        if before or after:
            yield network.with_units(before + after)
        for index in range(len(unit.terms) if len(unit.terms) > 1 else 0):
            yield network.with_units((*before, unit.without(index), *after))


def _mergers(network: Network) -> Iterator[Network]:
    """The network with one term in the place of a like one."""
    for (old, one), (new, other) in permutations(network.terms.items(), 2):
        if (one.column, one.shape) == (other.column, other.shape):
            yield network.with_units(
                [
                    unit._replace(terms=tuple(new if key == old else key for key in unit.terms))
                    for unit in network.units
                ]
            )
