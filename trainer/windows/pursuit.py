"""Choose windows one after another, each for what it adds to those before it."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ..features import Feature
from ..scales import Scale
from .trend import Aim, Target, Trend
from .window import Window, room_beside

_MOST_CHOICES = 12
_REVISIONS = 2
_TRENDS_KEPT = 16
# Of all rows' loss. However many rows there are, a window must be worth reading.
_LEAST_SHARE = 0.001
# Times the logarithm of the number of choices, in rows' worth of loss.
_LUCK = 0.8


class Choice(NamedTuple):
    window: Window | None
    """None for a column that the learner has anyway."""
    column: np.ndarray
    price: float
    """What luck and undecided rows would account for."""


class Offering(Protocol):
    def offers(self, aim: Aim, room: int, old: Window | None) -> Iterator[Choice]:
        """The best that cost no more than `room`: new ones, or changes to an old one."""
        ...


_Choices = list[tuple[Offering, Choice]]


class Listed:
    """Offers from a fixed list of columns."""

    def __init__(
        self, target: Target, entries: Sequence[tuple[Window | None, Feature]], among: int
    ) -> None:
        """The entries are the best `among` so many."""
        self._choices = []
        for window, feature in entries:
            known = np.isfinite(feature.values)
            column = np.where(known, Scale.of(feature.values).standard(feature.values), 0.0)
            toll = target.weights @ feature.undecided_rows()
            price = luck(target, among) + toll
            self._choices.append(Choice(window, column, price))
        self._shapes = np.array([target.shapes(c.column) for c in self._choices], np.float32)

    def offers(self, aim: Aim, room: int, old: Window | None) -> Iterator[Choice]:
        fits = [not choice.window or choice.window.cost <= room for choice in self._choices]
        prices = np.where(fits, [choice.price for choice in self._choices], np.inf)
        for shape in range(2) if any(fits) else ():
            yield self._choices[np.argmax(aim.gains(self._shapes[:, shape]) - prices)]


def luck(target: Target, choices: float) -> float:
    """About what the best of so many useless columns gains."""
    return max(_LUCK * math.log(choices + 1), _LEAST_SHARE * target.rows)


def pursue(target: Target, offerings: Sequence[Offering], budget: int) -> list[Window]:
    """The weightiest first. The first choice is taken even if it does not pay."""
    chosen: _Choices = []
    met: dict[bytes, np.ndarray] = {}

    # The same choices come up again and again, and a trend of many classes is slow to fit.
    @lru_cache(_TRENDS_KEPT)
    def trend_of(*columns: bytes) -> Trend:
        return Trend(target, [met[column] for column in columns])

    def trend(choices: _Choices) -> Trend:
        columns = [(choice.column.tobytes(), choice.column) for _, choice in choices]
        met.update(columns)
        return trend_of(*(key for key, _ in columns))

    def windows(choices: _Choices) -> list[Window]:
        return list(dict.fromkeys(choice.window for _, choice in choices if choice.window))

    def charge(choices: _Choices) -> float:
        return trend(choices).loss + sum(choice.price for _, choice in choices)

    def revised(chosen: _Choices, index: int) -> _Choices:
        before, (offering, old), after = chosen[:index], chosen[index], chosen[index + 1 :]
        left = room_beside(windows(before + after), budget)
        offers = offering.offers(trend(chosen).aim(index), left, old.window)
        return min([chosen, *([*before, (offering, new), *after] for new in offers)], key=charge)

    while len(chosen) < _MOST_CHOICES:
        aim, left = trend(chosen).aim(), room_beside(windows(chosen), budget)
        longer = [[*chosen, (s, new)] for s in offerings for new in s.offers(aim, left, None)]
        if not longer:
            break
        best = min(longer, key=charge)
        for _ in range(_REVISIONS):
            best = revised(best, len(chosen))
        if chosen and charge(best) >= charge(chosen):
            break
        chosen = best
    for index in reversed(range(len(chosen)) if len(chosen) > 1 else ()):
        without = chosen[:index] + chosen[index + 1 :]
        chosen = min(revised(chosen, index), without or chosen, key=charge)
    return windows(chosen)
