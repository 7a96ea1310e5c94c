"""Choose a scorecard's rules: the least loss plus a price for each condition."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..gaps import Gaps
from ..kernels import clock
from .card import Card, Clauses
from .clauses import Clause
from .offers import by_newton_gain, by_stakes

_LONGEST = 4
_BEAM = 2
# Growing past the budget and pruning back lets a late good rule replace an early weak one.
_OVERSHOOT = 1.25
_ROUNDS = 2
_REFINING_PERIOD = 5
# A new rule is not yet fitted, so it enters for less than it must be worth in the end.
_ENTRY = 0.7
# A long rule is the best of more candidates, so more of its gain is luck.
_DOUBT = 1.2
# About what a wrong row loses beside a usual one.
_UNDECIDED_LOSS = 1.0


class Search:
    def __init__(
        self,
        card: Card,
        price: float,
        random: np.random.Generator,
        gaps: Gaps | None,
        doubt: float = _DOUBT,
    ) -> None:
        self.card, self.least_price, self._random = card, price, random
        self.gaps, self._doubt, self._price = gaps, doubt, price
        """What the weakest condition within the budget wins."""
        self.was_hurried = False

    def improve(self, budget: int, deadline: float) -> None:
        most = int(budget * _OVERSHOOT)
        for _ in range(_ROUNDS):
            if clock() > deadline:
                self.was_hurried = True
                return
            self._grow(most, _LONGEST, _REFINING_PERIOD)
            self.refine(most)
            self.prune(budget)
            self.refine(budget)

    def sketch(self, budget: int, longest: int = _LONGEST) -> None:
        """A quick search, which only adds rules and refines them once."""
        self._grow(budget, longest, math.inf)
        self.refine(budget)

    def without(self, feature: int, room: int, longest: int) -> "Search":
        """A sketch in which other rules, with this much more room, replace those on a feature."""
        other = Search(self.card.without(feature), self.least_price, self._random, self.gaps)
        if other.card.cost < self.card.cost:
            other.sketch(self.card.cost + room, longest)
        return other

    def _grow(self, most: int, longest: int, period: float) -> None:
        card = self.card
        while (room := most - card.cost) > 0:
            tolls = self._tolls(card.rules)
            found = [r for r in self._candidates(min(room, longest), tolls) if r not in card.rules]
            if not found:
                return
            gains, costs = card.promise(found), np.array(list(map(len, found)))
            gains -= [_toll(rule, tolls) for rule in found] if tolls.any() else 0
            best = (gains / costs**self._doubt).argmax()
            self._price = max(self.least_price, gains[best] / costs[best])
            # The first is taken even at a loss: a model that reads nothing would pass anything.
            if card.cost and gains[best] / costs[best] < _ENTRY * self.least_price:
                return
            card.add(found[best])
            if len(card.rules) % period == 0:
                self.refine(most)

    def _tolls(self, rules: Sequence[Clauses]) -> np.ndarray:
        """For each feature, the loss on the rows that reading it too would leave undecided."""
        if self.gaps is None:
            return np.zeros(len(self.card.table.counts))
        return _UNDECIDED_LOSS * self.gaps.added({c.feature for rule in rules for c in rule})

    def _candidates(self, longest: int, tolls: np.ndarray) -> Iterator[Clauses]:
        """The best single clauses, and what grows from them and from one clause in use."""
        card, moments = self.card, self.card.moments()

        def extensions(rule: Clauses, count: int) -> list[tuple[float, Clauses]]:
            offers = by_newton_gain(card.table, card.rows(rule), moments, card.ridge)
            return [(gain, _with(rule, clause)) for gain, clause in offers.best(count, tolls)]

        singles = [rule for _, rule in extensions((), 2 * _BEAM)]
        yield from singles
        firsts = [rule[0] for rule in singles[:_BEAM]]
        if in_use := [clause for rule in card.rules for clause in rule]:
            firsts.append(in_use[self._random.integers(len(in_use))])
        stems = [(side,) for clause in firsts for side in (clause, clause.opposite())]
        for length in range(2, longest + 1):
            grown = sorted((pair for stem in stems for pair in extensions(stem, 2)), reverse=True)
            rules = list(dict.fromkeys(rule for _, rule in grown))
            yield from rules[: _BEAM + 1]
            stems = rules[: _BEAM if length == 2 else 1]

    def refine(self, most: int) -> None:
        """Replace or drop each clause given all the others, or add one, where that pays."""
        card = self.card
        for index in range(1, len(card.rules)):
            rule, stakes = card.rules[index], card.stakes(index)
            has_room = card.cost < most and len(rule) < _LONGEST
            tolls = self._tolls(card.rules[:index] + card.rules[index + 1 :])
            best = self._profit(rule, stakes, tolls)
            for clause in rule + (None,) * has_room:
                others = clause.others_in(rule) if clause else rule
                offers = by_stakes(card.table, card.rows(others), stakes).best(1, tolls)
                changes = [_with(others, new) for _, new in offers] + [others]
                for changed in changes:
                    if changed != rule and changed not in card.rules:
                        profit = self._profit(changed, stakes, tolls)
                        if profit > best + 1e-7:
                            rule, best = changed, profit
            if rule != card.rules[index]:
                card.change(index, rule)
        card.fit(2)

    def _profit(self, rule: Clauses, stakes: np.ndarray, tolls: np.ndarray) -> float:
        return float(stakes @ self.card.rows(rule)) - self._price * len(rule) - _toll(rule, tolls)

    def prune(self, budget: int) -> None:
        """Remove rules down to the budget, and those that do not pay."""
        card = self.card
        while len(card.rules) > 2:
            weakest, worth = card.weakest()
            if worth >= self.least_price and card.cost <= budget:
                return
            self._price = max(self.least_price, worth)
            card.remove(weakest)


def _toll(rule: Clauses, tolls: np.ndarray) -> float:
    return sum(map(tolls.item, {clause.feature for clause in rule}))


def _with(rule: Clauses, clause: Clause) -> Clauses:
    """A new bound takes the place of a looser one on the same side."""
    alike = [old for old in rule if old.is_bound and old[:2] == clause[:2]]
    return tuple(sorted({*rule, clause}.difference(alike) | {clause}))
