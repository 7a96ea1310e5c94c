"""Choose a small ordered list of detectors.

The aim is the least weight of wrong rows plus a price for each condition. Rows that no detector
covers get the verdict of self.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..binning import Binned
from ..boxes import Box, Stakes, box_of
from ..cuts import INFORMATION, SEPARATION, total

# A condition must win this many standard errors of the list's own error rate.
_STANDARD_ERRORS = 0.25
_ROUNDS = 2
_ANCHORS = 3
# Growing past the budget and trimming back lets a late good detector replace an early weak one.
_OVERSHOOT = 1.25


class Detector(NamedTuple):
    verdict: int
    box: Box


class Cover:
    def __init__(
        self,
        table: Binned,
        classes: np.ndarray,
        weights: np.ndarray,
        self_class: int,
        random: np.random.Generator,
    ) -> None:
        self.table, self.weights, self.self_class, self.random = table, weights, self_class, random
        self.members = [classes == verdict for verdict in range(classes.max() + 1)]
        self.detectors: list[Detector] = []
        # With more classes, a detector meets a smaller share of the errors.
        self._variance = float((weights * weights).sum()) * 2 / len(self.members)
        self._half_a_row = float(weights.min()) / 2
        self.price = 0.0

    @property
    def cost(self) -> int:
        return sum(detector.box.cost for detector in self.detectors)

    def right(self, start: int = 0) -> np.ndarray:
        """The rows that the detectors from `start` on would judge rightly by themselves."""
        right = self.members[self.self_class]
        for verdict, box in reversed(self.detectors[start:]):
            right = (box.rows & self.members[verdict]) | (right & ~box.rows)
        return right

    def loss(self) -> float:
        return total(self.weights, ~self.right())

    def pays(self) -> bool:
        """Whether the list is worth its conditions, against calling everything self."""
        unaided = total(self.weights, ~self.members[self.self_class])
        return self.loss() + self.price * self.cost < unaided

    def stakes(self, position: int, verdict: int, replacing: bool) -> Stakes:
        """For a detector put before the one at `position`, or in its place."""
        change = self.members[verdict].view(np.int8) - self.right(position + replacing).view(
            np.int8
        )
        for _, box in self.detectors[:position]:
            change *= (~box.rows).view(np.int8)
        return Stakes(self.table, change * self.weights, self.price)

    def search(self, budget: int, rounds: int = _ROUNDS) -> None:
        for _ in range(rounds):
            self._extend(int(budget * _OVERSHOOT))
            self._polish(budget, regrow=True)
            if self.cost > budget:
                self._trim(budget)
                self._polish(budget, regrow=False)

    def _reprice(self) -> None:
        self.price = _STANDARD_ERRORS * (self.loss() * self._variance) ** 0.5 + self._half_a_row

    def _propose(self, stakes: Stakes, most_cost: int, anchors: int) -> tuple[Box | None, float]:
        """Shrink the whole range and, if that does not pay, boxes around some missed rows."""
        box = stakes.shrink(SEPARATION, most_cost)
        if anchors and (box is None or stakes.profit(box) <= 0):
            missed = np.flatnonzero(stakes.values > 0)
            centres = self.random.choice(missed, min(anchors, len(missed)), replace=False)
            boxes = [box, *(stakes.shrink(INFORMATION, most_cost, int(row)) for row in centres)]
            box = max(filter(None, boxes), key=stakes.profit, default=None)
        if box is None:
            return None, -np.inf
        box = stakes.refit(box, most_cost)
        return box, stakes.profit(box)

    def _extend(self, most_cost: int) -> None:
        """Add the most profitable detector, at either end of the list, while one pays."""
        others = [verdict for verdict in range(len(self.members)) if verdict != self.self_class]
        ends = (False, True) if len(others) > 1 else (False,)
        # Profits rarely rise, so an old one says which place is worth trying again first.
        profits = {(verdict, in_front): np.inf for verdict in others for in_front in ends}
        while self.cost < most_cost:
            self._reprice()
            boxes: dict[tuple[int, bool], Box | None] = {}
            for place in sorted(profits, key=profits.__getitem__, reverse=True):
                best_so_far = max(map(profits.__getitem__, boxes), default=0)
                if best_so_far > max(profits[place], 0):
                    break
                verdict, in_front = place
                stakes = self.stakes(0 if in_front else len(self.detectors), verdict, False)
                anchors = 0 if in_front or best_so_far > 0 else _ANCHORS
                boxes[place], profits[place] = self._propose(stakes, most_cost - self.cost, anchors)
            verdict, in_front = place = max(boxes, key=profits.__getitem__)
            # The first is taken even at a loss: a model that reads nothing would pass anything.
            if (box := boxes[place]) is None or (profits[place] <= 0 and self.detectors):
                return
            self.detectors.insert(0 if in_front else len(self.detectors), Detector(verdict, box))

    def _polish(self, budget: int, regrow: bool) -> None:
        """Fit each detector again given all the others, and drop those that no longer pay."""
        self._reprice()
        position = 0
        while position < len(self.detectors):
            verdict, box = self.detectors[position]
            stakes = self.stakes(position, verdict, replacing=True)
            most_cost = max(budget - self.cost, 0) + box.cost
            box = stakes.refit(box, most_cost)
            if regrow:
                fresh, profit = self._propose(stakes, most_cost, anchors=0)
                box = fresh if fresh and profit > stakes.profit(box) + 1e-12 else box
            if stakes.profit(box) <= 0 and len(self.detectors) > 1:
                del self.detectors[position]
            else:
                self.detectors[position] = Detector(verdict, box)
                position += 1

    def _trim(self, budget: int) -> None:
        while self.cost > budget:
            _, position, box = min(self._removals(), key=lambda removal: removal[0])
            verdict = self.detectors[position].verdict
            self.detectors[position : position + 1] = [Detector(verdict, box)] if box else []

    def _removals(self) -> Iterator[tuple[float, int, Box | None]]:
        """Each way to lose a detector or a cut, with its loss per condition saved."""
        for position, (verdict, box) in enumerate(self.detectors):
            stakes = self.stakes(position, verdict, replacing=True)
            gain = stakes.gain(box.rows)
            if len(self.detectors) > 1 or len(box.cuts) == 1:
                yield gain / box.cost, position, None
            for index, cut in enumerate(box.cuts if len(box.cuts) > 1 else ()):
                wider = box_of(box.cuts[:index] + box.cuts[index + 1 :])
                yield (gain - stakes.gain(wider.rows)) / cut.cost, position, wider
