"""What a rule file makes of some readings, in the terms that questions are asked in.

All of it is the reference evaluator's own work, on rows or on symbols.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ..rulelang import UNDECIDED, RuleSet
from ..rulelang.analysis import may_be_missing
from ..rulelang.model import Condition
from ..runtime.algebra import Choosing
from ..runtime.evaluator import Ending, Evaluator, Function, Values
from .deadline import Deadline
from .parts import Losing

NUMBER = "a number"
"""What a regression model gives when it is not undecided."""


class Judge(Evaluator):
    """The reference with its stages laid open, and an eye on the clock."""

    def __init__(self, rules: RuleSet, algebra: Choosing, deadline: Deadline) -> None:
        self.deadline, self.may_lack = deadline, may_be_missing(rules)
        super().__init__(rules, algebra)
        self._steps = list(map(self._timed, self._steps))
        self.never = self.zero > self.one

    def test(self, condition: Condition) -> Function:
        return self._timed(super().test(condition))

    def membership(self, condition: Any) -> Function:
        return self._timed(super().membership(condition))

    def truth(self, condition: Condition, values: Values) -> Any:
        return self._truth(condition)(values)

    def decide(self, values: Values) -> tuple[list[Any], list[Any]]:
        return self._decide(values)

    def with_only(self, indices: Iterable[int]) -> "Judge":
        chosen = tuple(self.rules.rules[index] for index in indices)
        return type(self)(replace(self.rules, rules=chosen), self.algebra, self.deadline)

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
        return self.judge.truth(condition, self.values)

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
        else:
            index, decisions = self.rules.verdict_index(verdict), self._decisions_and_scores[0]
            ends = _ends(self.judge, decisions, lambda ending: ending.verdict == index)
        return ~self.sound | ends if verdict == UNDECIDED else self.sound & ends

    @cached_property
    def ending(self) -> np.ndarray:
        """On rows only: the position in the judge's `endings`."""
        faults, decisions = self._values_and_faults[1], self._decisions_and_scores[0]
        return self.judge.algebra.first_true(faults + decisions)

    def losing(self, name: str) -> "View":
        """The same part without that reading."""
        return View(self.judge, Losing(self._readings, self.rules.positions[name], self.judge.nan))


def _ends(judge: Judge, decisions: list[Any], is_wanted: Callable[[Ending], bool]) -> Any:
    """Whether a sound row has a wanted ending. Built from the back, it grows only in step."""
    *endings, last = judge.endings[len(judge.rules.values) :]
    if judge.rules.policy == "score":
        # Some total is always the highest, which z3 would take long to see.
        (*endings, last), decisions = endings, decisions[:-1]
    result = ~judge.never if is_wanted(last) else judge.never
    for ending, decides in zip(reversed(endings), reversed(decisions), strict=True):
        judge.deadline.check()
        result = decides | result if is_wanted(ending) else ~decides & result
    return result


def outcomes(rules: RuleSet) -> tuple[str, ...]:
    return (NUMBER, UNDECIDED) if rules.output else (*rules.verdicts, UNDECIDED)
