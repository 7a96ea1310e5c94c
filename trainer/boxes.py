"""Shrink and grow one box, given what each row has at stake."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .binning import Binned
from .cuts import NET_GAIN, Cut, best_cut, total

MAX_CUTS = 6


class Box(NamedTuple):
    cuts: tuple[Cut, ...]
    rows: np.ndarray

    @property
    def cost(self) -> int:
        return sum(cut.cost for cut in self.cuts)


def box_of(cuts: Sequence[Cut]) -> Box:
    return Box(tuple(cuts), intersect(cuts[0].rows, cuts[1:]))


def intersect(rows: np.ndarray, cuts: Sequence[Cut]) -> np.ndarray:
    for cut in cuts:
        rows = rows & cut.rows
    return rows


class Stakes:
    """What covering each row would win (a non-self row now missed) or lose (one now right)."""

    def __init__(self, table: Binned, values: np.ndarray, price: float) -> None:
        self.table, self.values, self.price = table, values, price
        self.contested = values != 0

    def gain(self, rows: np.ndarray) -> float:
        return total(self.values, rows)

    def profit(self, box: Box) -> float:
        return self.gain(box.rows) - self.price * box.cost

    def shrink(self, measure: int, most_cost: int, anchor: int = -1) -> Box | None:
        """Cut self out of the whole range, and keep as many of the cuts as pay."""
        cuts: list[Cut] = []
        inside, spent = self.contested, 0
        best, best_profit = 0, -np.inf
        while len(cuts) < MAX_CUTS and spent < most_cost:
            # A cut may pay only together with later ones, so it is charged little on the way.
            toll, left = self.price / 4, most_cost - spent
            cut = best_cut(self.table, inside, self.values, measure, toll, left, anchor)
            if cut is None:
                break
            cuts.append(cut)
            inside, spent = inside & cut.rows, spent + cut.cost
            profit = self.gain(inside) - self.price * spent
            if profit > best_profit:
                best, best_profit = len(cuts), profit
        return box_of(cuts[:best]) if cuts else None

    def refit(self, box: Box, most_cost: int) -> Box:
        """Replace or drop each bound given the others, and add one, for as long as that pays."""
        profit, settled, position = self.profit(box), 0, 0
        while settled <= len(box.cuts):
            position %= len(box.cuts) + 1
            before, after = box.cuts[:position], box.cuts[position + 1 :]
            others = before + after
            left = most_cost - sum(cut.cost for cut in others) if len(others) < MAX_CUTS else 0
            inside = intersect(self.contested, others)
            new = best_cut(self.table, inside, self.values, NET_GAIN, self.price, left)
            cuts = (*before, new, *after) if new else others
            # Each box's profit is summed the same way, so rounding cannot lead round in circles.
            if cuts and (better := self.profit(candidate := box_of(cuts))) > profit + 1e-12:
                box, profit = candidate, better
                position, settled = position + bool(new), int(bool(new))
            else:
                position, settled = position + 1, settled + 1
        return box
