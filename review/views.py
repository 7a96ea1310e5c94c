"""What a rule file makes of some readings, in the terms that questions are asked in.

All of it is the reference evaluator's own work, on rows or on symbols.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ..rulelang import UNDECIDED, RuleSet
from ..rulelang.analysis import may_be_missing
from ..rulelang.model import Condition, Rule
from ..runtime.algebra import Choosing
from ..runtime.evaluator import Ending, Evaluator, Function, Values
from .deadline import Deadline
from .parts import Losing

NUMBER = "a number"
"""What a regression model gives when it is not undecided."""


class Judge(Evaluator):
    """The reference, with an eye on the clock."""

    def __init__(self, rules: RuleSet, algebra: Choosing, deadline: Deadline) -> None:
        self.deadline, self.may_lack = deadline, may_be_missing(rules)
        self._compiled: dict[Condition | Rule, Function] = {}
        super().__init__(rules, algebra)
        self.steps = list(map(self._timed, self.steps))
        self.never = self.zero > self.one

    def test(self, condition: Condition) -> Function:
        return self._timed(super().test(condition))

    def membership(self, condition: Any) -> Function:
        return self._timed(super().membership(condition))

    def truth(self, condition: Condition) -> Function:
        return self._compiled_once(super().truth, condition)

    def strength(self, rule: Rule) -> Function:
        return self._compiled_once(super().strength, rule)

    def _compiled_once(self, compile_: Callable[[Any], Function], node: Any) -> Function:
        """Question after question is about the same rules."""
        if (function := self._compiled.get(node)) is None:
            function = self._compiled[node] = compile_(node)
        return function

    def _timed(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def in_time(values: Any) -> Any:
            self.deadline.check()
            return function(values)

        return in_time


class View:
    """Nothing is computed until it is asked for."""

    def __init__(self, judge: Judge, readings: Any) -> None:
        self.judge, self.rules, self._readings = judge, judge.rules, readings
        self._verdicts: dict[str, Any] = {}

    @cached_property
    def _values_and_faults(self) -> tuple[Values, list[Any]]:
        return self.judge.values(self._readings)

    @property
    def values(self) -> Values:
        return self._values_and_faults[0]

    @cached_property
    def sound(self) -> Any:
        return ~self.any_of(self._values_and_faults[1])

    def any_of(self, truths: Iterable[Any]) -> Any:
        return reduce(operator.or_, truths, self.judge.never)

    def value(self, name: str) -> Any:
        return self.values[self.judge.slots[name]]

    def is_at_fault(self, name: str) -> Any:
        return self._values_and_faults[1][self.judge.slots[name]]

    def is_known(self, condition: Condition) -> Any:
        return self.judge.known(condition)(self.values)

    def holds(self, condition: Condition) -> Any:
        """A fuzzy condition holds where its degree is above 0."""
        if self.rules.term_of(condition):
            return self.degree([condition]) > self.judge.zero
        return self.judge.truth(condition)(self.values)

    def degree(self, conditions: Sequence[Condition]) -> Any:
        """The least among them."""
        degrees = [self.judge.degree(condition)(self.values) for condition in conditions]
        return reduce(self.judge.algebra.minimum, degrees)

    def fires(self, index: int) -> Any:
        return self.judge.firing(self.rules.rules[index])(self.values)[0]

    def wins(self, index: int, rivals: Iterable[int]) -> Any:
        """Whether the rule would decide if the file had no others but these."""
        chosen = sorted([index, *rivals])
        judge, own = self.judge.with_only(chosen), chosen.index(index)
        return _ends(judge, judge.decide(self.values)[0], lambda ending: ending.rule == own)

    @cached_property
    def _decisions_and_scores(self) -> tuple[list[Any], list[Any]]:
        return self.judge.decide(self.values)

    @property
    def output(self) -> Any:
        return self._decisions_and_scores[1][0]

    @cached_property
    def no_rule_fires(self) -> Any:
        return ~self.any_of(map(self.fires, range(len(self.rules.rules))))

    def gives(self, verdict: str) -> Any:
        if verdict not in self._verdicts:
            self._verdicts[verdict] = self._gives(verdict)
        return self._verdicts[verdict]

    def _gives(self, verdict: str) -> Any:
        if verdict not in outcomes(self.rules):
            return self.judge.never
        if self.rules.output:
            is_number = self.output == self.output
            ends = ~is_number if verdict == UNDECIDED else is_number
        elif self.rules.policy == "score":
            ends = self._winners.get(verdict, self.judge.never)
        else:
            index, decisions = self.rules.verdict_index(verdict), self._decisions_and_scores[0]
            ends = _ends(self.judge, decisions, lambda ending: ending.verdict == index)
        return ~self.sound | ends if verdict == UNDECIDED else self.sound & ends

    @cached_property
    def _winners(self) -> dict[str, Any]:
        """Under `score`, where each verdict is one ending. All are found in one pass."""
        *decided, last = (self.rules.verdicts[e.verdict] for e in _decisions(self.judge)[:-1])
        winners, is_open = {}, ~self.judge.never
        for verdict, decides in zip(decided, self._decisions_and_scores[0], strict=False):
            winners[verdict], is_open = is_open & decides, is_open & ~decides
        # Some total is always the highest, which z3 would take long to see.
        return winners | {last: is_open}

    @cached_property
    def ending(self) -> np.ndarray:
        """On rows only: the position in the judge's `endings`."""
        faults, decisions = self._values_and_faults[1], self._decisions_and_scores[0]
        return self.judge.algebra.first_true(faults + decisions)

    def outcome_of_each(self) -> np.ndarray:
        """On rows only: the place among the `outcomes`."""
        if self.rules.output:
            return self.gives(UNDECIDED).astype(int)
        verdicts = np.array([ending.verdict for ending in self.judge.endings])
        return verdicts[self.ending] % len(outcomes(self.rules))

    def losing(self, name: str) -> "View":
        """The same part without that reading."""
        return View(self.judge, Losing(self._readings, self.rules.positions[name], self.judge.nan))


def _decisions(judge: Judge) -> list[Ending]:
    """The endings of a sound row. The last is for when no other applies."""
    return judge.endings[len(judge.rules.values) :]


def _ends(judge: Judge, decisions: list[Any], is_wanted: Callable[[Ending], bool]) -> Any:
    """Whether a sound row has a wanted ending. Built from the back, it grows only in step."""
    *endings, last = _decisions(judge)
    result = ~judge.never if is_wanted(last) else judge.never
    for ending, decides in zip(reversed(endings), reversed(decisions), strict=True):
        judge.deadline.check()
        result = decides | result if is_wanted(ending) else ~decides & result
    return result


def outcomes(rules: RuleSet) -> tuple[str, ...]:
    return (NUMBER, UNDECIDED) if rules.output else (*rules.verdicts, UNDECIDED)
