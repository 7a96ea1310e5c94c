"""Move the operating point of finished rules, so that they pass fewer parts or more.

The steps depend only on the rules and the rows that they were learned from, and each passes no
part that the one before it rejects, but for edge cases of rings and balls. That lets other rows
choose among them with a known risk.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import walk
from ..rulelang.model import Arithmetic, Comparison, Count, Input, Is, Let, Rule
from ..runtime import Model
from .bands import Bands
from .features import Feature
from .judging import readings
from .labels import Labels
from .names import Names

STEPS = 200
"""Step 0 is the rules as learned. At this one they are strictest, and at its negative laxest."""
_FAINTEST, _FAR_BELOW = 0.01, -1e30
_MOST_ROWS = 100_000


class Ladder:
    def __init__(self, rules: RuleSet, features: Sequence[Feature], labels: Labels) -> None:
        """The first label is the good one."""
        rows = slice(None, None, len(labels.classes) // _MOST_ROWS + 1)
        self._rules, self._good = rules, labels.verdicts[0]
        self.is_good = labels.classes[rows] == 0
        self.counts = labels.counts[rows]
        self._readings = readings(rules, [feature.sampled(rows) for feature in features])
        self._bands = Bands(rules, self._readings)
        self._shares = np.geomspace(0.5 / len(self.is_good), 1, STEPS)

    def at(self, step: int) -> RuleSet:
        if not step:
            return self._rules
        if self._count_harms:
            return self._counted(step)
        move = {"first": self._banded, "score": self._shifted, "strongest": self._doubted}
        return move[str(self._rules.policy)](step)

    def passes(self, step: int, others: np.ndarray | None = None) -> np.ndarray:
        """Of the rows learned from, or of others with one row of readings for each input."""
        verdicts = Model(self.at(step)).evaluate((self._readings if others is None else others).T)
        return verdicts.verdict == self._rules.verdicts.index(self._good)

    def good_passed(self, step: int) -> int:
        return int(self.counts[self.passes(step) & self.is_good].sum())

    def _shifted(self, step: int) -> RuleSet:
        """Good starts with fewer points, until only the best parts pass. Then the limits move."""
        half, far, way = STEPS // 2, abs(step), 1 if step > 0 else -1
        rules, start, most = self._rules.rules, dict(self._rules.start), self._most_shifts[step > 0]
        shift = min(max(far, far * most // half), most)
        if far == STEPS:
            awards = [*start.items(), *(award for rule in rules for award in rule.points)]
            shift = 1 + sum(abs(points) for _, points in awards)
        start[self._good] = start.get(self._good, 0) - way * shift
        if far > half:
            share = way * self._shares[2 * (far - half) - 1]
            rules = [
                replace(r, condition=self._bands.widened(r.condition, share * self._harm(r)))
                for r in rules
            ]
        listed = tuple((verdict, points) for verdict, points in start.items() if points)
        return replace(self._rules, rules=tuple(rules), start=listed)

    def _harm(self, rule: Rule) -> int:
        """1 if a rule can only count against the good verdict, -1 if only for it, or else 0."""
        points = dict.fromkeys(self._rules.verdicts, 0) | dict(rule.points)
        own = points[self._good]
        return (own == min(points.values())) - (own == max(points.values()))

    @cached_property
    def _most_shifts(self) -> tuple[int, int]:
        """How many points good can gain with some row still failing, and lose with one passing."""
        results = Model(self._rules).evaluate(self._readings.T)
        scores, good = results.scores[results.fault < 0], self._rules.verdicts.index(self._good)
        # A tie goes to the later verdict.
        rivals = np.delete(scores + (np.arange(scores.shape[1]) > good), good, axis=1)
        margins = scores[:, good] - rivals.max(axis=1)
        return int((-1 - margins).max(initial=0)), int(margins.max(initial=0))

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
        others = {item.name for item in rules.inputs if item.categories or item.length}
        numbers = [value for value in rules.values if value.name not in others]
        if step > half and numbers:
            value = min(numbers, key=_may_lack)
            low = value.valid[0] if isinstance(value, Input) and value.valid else _FAR_BELOW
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
                case Comparison(str(score), ">", str(rival)) if isinstance(
                    let := values[score], Let
                ):
                    # The limit of a network's good score is its best rival's.
                    margin = self._bands.moved(score, 0.0, -wider, less=rival)
                    values[score] = _lowered(let, margin)
                case _:
                    moved[index] = replace(rule, condition=self._bands.widened(test, wider))
        return replace(rules, values=tuple(values.values()), rules=tuple(moved))

    def _counted(self, step: int) -> RuleSet:
        """The limits inside each count move, since the count itself has too few values."""
        share, values = np.sign(step) * self._shares[abs(step) - 1], []
        for value in self._rules.values:
            match value:
                case Let(name, Count(tests)) if name in self._count_harms:
                    wider = share * self._count_harms[name]
                    value = Let(name, Count(tuple(self._bands.widened(t, wider) for t in tests)))
            values.append(value)
        return replace(self._rules, values=tuple(values))

    @cached_property
    def _count_harms(self) -> dict[str, int]:
        """For rings and balls: 1 for each count that leads away from good, and -1 towards it."""
        rules, lets = self._rules.rules, {let.name: let.expression for let in self._rules.lets}
        counts = {name for name, expression in lets.items() if isinstance(expression, Count)}
        match [rule.condition for rule in rules if rule.verdict == self._good]:
            case [Comparison(str(name), "<=")] if name in counts:
                harm = (rules[0].verdict == self._good) - (rules[-1].verdict == self._good)
                return {name: harm} if harm else {}
            case [Is(name, ("near",))] if name in lets:
                # A distance adds each bit, or 1 minus it.
                parts = list(walk(lets[name]))
                flipped = {
                    p.steps[0][1] for p in parts if isinstance(p, Arithmetic) and p.first == 1
                }
                return {bit: -1 if bit in flipped else 1 for bit in counts.intersection(parts)}
        return {}


def _may_lack(value: Input | Let) -> bool:
    return isinstance(value, Input) and value.optional


def _lowered(score: Let, margin: float) -> Let:
    step = ("-" if margin > 0 else "+", abs(margin))
    return replace(score, expression=Arithmetic(score.expression, (step,))) if margin else score
