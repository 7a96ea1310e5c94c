"""The reference evaluator, opened up to show its working."""

from typing import Any

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.model import Condition, Expression, Rule
from ..algebra import OnColumns
from ..evaluator import Evaluator, Values

FAULT = -2
"""Stands for the verdict of a part with a fault, which a rule's `undecided` (-1) is not."""


class Inspector(Evaluator):
    """Its questions are about the readings that it judged last: one part, or columns of them."""

    def __init__(self, rules: RuleSet) -> None:
        super().__init__(rules, OnColumns(rules.precision))
        self._verdicts = np.array(
            [FAULT if end.fault >= 0 else end.verdict for end in self.endings]
        )
        # By identity, since hashing a node walks all of it. Holding the node keeps its id taken.
        self._functions: dict[int, tuple[Any, Any]] = {}

    def values(self, readings: Any) -> tuple[Values, list[Any]]:
        self._values, self.faults = super().values(readings)
        return self._values, self.faults

    def judge(self, readings: Any) -> Any:
        ending, self.scores = self(readings)
        return self._verdicts[ending]

    def value_of(self, expression: Expression) -> Any:
        return self._compiled(expression, self.expression)(self._values, [])

    def degree_of(self, condition: Condition) -> Any:
        return self._compiled(condition, self.degree)(self._values)

    def is_known(self, condition: Condition) -> Any:
        return self.known(condition)(self._values)

    def strength_of(self, rule: Rule) -> tuple[Any, Any]:
        """Whether a fuzzy rule fires, and how strongly."""
        return self._compiled(rule, self.firing)(self._values)

    def _compiled(self, node: Any, compile_: Any) -> Any:
        if id(node) not in self._functions:
            self._functions[id(node)] = node, compile_(node)
        return self._functions[id(node)][1]
