"""Move the operating point of finished rules, so that they pass fewer parts or more.

The steps depend only on the rules and the rows that they were learned from, and each passes a
subset of what the one before it passes. That lets other rows choose among them with a known risk.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import (
    Arithmetic,
    Chain,
    Comparison,
    Condition,
    Input,
    Junction,
    Let,
    Outside,
    Rule,
)
from ..rulelang.numbers import LARGEST
from ..runtime import Model
from ..runtime.algebra import OnColumns
from ..runtime.evaluator import Evaluator
from .features import Feature
from .judging import readings
from .labels import Labels
from .names import Names
from .thresholds import threshold_in

STEPS = 200
"""Step 0 is the rules as learned. At this one they are strictest, and at its negative laxest."""
_FAINTEST = 0.01
_MOST_ROWS = 100_000


class Ladder:
    def __init__(self, rules: RuleSet, features: Sequence[Feature], labels: Labels) -> None:
        """The first label is the good one."""
        rows = slice(None, None, len(labels.classes) // _MOST_ROWS + 1)
        self._rules, self._good, self._is_good = (
            rules,
            labels.verdicts[0],
            labels.classes[rows] == 0,
        )
        self.good_rows = int(self._is_good.sum())
        self._readings = readings(rules, [feature.sampled(rows) for feature in features])
        with np.errstate(all="ignore"):
            evaluator = Evaluator(rules, OnColumns(rules.precision))
            values = evaluator.values(self._readings.astype(rules.precision))[0]
        self._values = {v.name: x for v, x in zip(rules.values, values, strict=True)}
        self._shares = np.geomspace(0.5 / len(self._is_good), 1, STEPS)
        self._gaps = cache(self._find_gaps)

    def at(self, step: int) -> RuleSet:
        if not step:
            return self._rules
        move = {"first": self._banded, "score": self._shifted, "strongest": self._doubted}
        return move[str(self._rules.policy)](step)

    def passes(self, step: int, others: np.ndarray | None = None) -> np.ndarray:
        """Of the rows learned from, or of others with one row of readings for each input."""
        verdicts = Model(self.at(step)).evaluate((self._readings if others is None else others).T)
        return verdicts.verdict == self._rules.verdicts.index(self._good)

    def good_passed(self, step: int) -> int:
        return int(np.sum(self.passes(step) & self._is_good))

    def _shifted(self, step: int) -> RuleSet:
        """The good verdict starts with fewer points."""
        rules, start = self._rules, dict(self._rules.start)
        awards = [*rules.start, *(award for rule in rules.rules for award in rule.points)]
        reach = sum(abs(points) for _, points in awards) + 1
        shift = int(np.sign(step)) * max(abs(step), round(reach ** (abs(step) / STEPS)))
        start[self._good] = start.get(self._good, 0) - shift
        return replace(rules, start=tuple(award for award in start.items() if award[1]))

    def _doubted(self, step: int) -> RuleSet:
        """One side's rules lose certainty. After that, a rule that always fires outbids them."""
        rules, half = self._rules, STEPS // 2
        factor = _FAINTEST ** (min(abs(step), half) / half)
        doubted = [
            replace(rule, certainty=float(f"{(rule.certainty or 1) * factor:.2g}"))
            if (rule.verdict == self._good) == (step > 0)
            else rule
            for rule in rules.rules
        ]
        numbers = [value for value in rules.values if value.name not in rules.categories]
        if step > half and numbers:
            value = min(numbers, key=_may_lack)
            low = value.valid[0] if isinstance(value, Input) and value.valid else -1e30
            name = Names(rule.name for rule in doubted).take("in_doubt")
            worst = next(v for v in reversed(rules.verdicts) if v != self._good)
            certainty = float(f"{_FAINTEST * (step - half) / half:.2g}")
            doubted.append(Rule(name, Comparison(value.name, ">=", low), worst, (), certainty))
        return replace(rules, rules=tuple(doubted))

    def _banded(self, step: int) -> RuleSet:
        """A guard band: each limit that can pass a part moves past an equal share of the rows."""
        rules, share = self._rules, np.sign(step) * self._shares[abs(step) - 1]
        verdicts = [*(rule.verdict for rule in rules.rules), rules.otherwise]
        last = max((i for i, verdict in enumerate(verdicts) if verdict == self._good), default=-1)
        values, moved = {value.name: value for value in rules.values}, list(rules.rules)
        for index, rule in enumerate(rules.rules[: last + 1]):
            test, wider = rule.condition, -share if rule.verdict == self._good else share
            match test:
                case Comparison(str(score), ">", str(rival)):
                    # The limit of a network's good score is its best rival's.
                    margin = self._limit((score, rival), 0.0, -wider)
                    values[score] = _lowered(values[score], margin)
                case _:
                    moved[index] = replace(rule, condition=self._widened(test, wider))
        return replace(rules, values=tuple(values.values()), rules=tuple(moved))

    def _widened(self, condition: Condition, share: float) -> Condition:
        match condition:
            case Junction(word, parts):
                return Junction(word, tuple(self._widened(part, share) for part in parts))
            case Chain(
                (Comparison(float(low), first, str(name)), Comparison(_, second, float(high)))
            ):
                low, high = self._limit((name,), low, -share), self._limit((name,), high, share)
                return Chain(
                    (Comparison(min(low, high), first, name), Comparison(name, second, high))
                )
            case Outside(name, float(low), float(high)):
                low, high = self._limit((name,), low, share), self._limit((name,), high, -share)
                return Outside(name, min(low, high), high)
            case Comparison(str(name), sign, float(limit)):
                return Comparison(
                    name, sign, self._limit((name,), limit, share if "<" in sign else -share)
                )
        return condition

    def _find_gaps(self, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        """A value's readings, less its rival's, with one beyond each end; the share up to each."""
        first, *rival = (self._values[name].astype(float) for name in names)
        values = first - sum(rival)
        edges, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        if not len(edges):
            return edges, edges
        width = edges[-1] / 2 - edges[0] / 2 or abs(edges[0]) / 2 or 1.0
        edges = np.concatenate([[edges[0] - width], edges, [edges[-1] + width]])
        largest = LARGEST[self._rules.precision]
        return edges.clip(-largest, largest), np.append(0, counts.cumsum() / counts.sum())

    def _limit(self, names: tuple[str, ...], limit: float, share: float) -> float:
        """The limit moved up past at most this share of the readings, or down for a negative."""
        edges, below = self._gaps(names)
        if not len(edges):
            return limit
        old = int(np.searchsorted(edges[1:-1], limit, "right"))
        if share > 0:
            new = int(np.searchsorted(below, below[old] + share, "right")) - 1
        else:
            new = int(np.searchsorted(below, below[old] + share))
        gap = float(edges[new]), float(edges[new + 1])
        return limit if new == old else threshold_in(gap, self._rules.precision)


def _may_lack(value: Input | Let) -> bool:
    return isinstance(value, Input) and value.optional


def _lowered(score: Input | Let, margin: float) -> Let:
    assert isinstance(score, Let)
    step = ("-" if margin > 0 else "+", abs(margin))
    return replace(score, expression=Arithmetic(score.expression, (step,))) if margin else score
