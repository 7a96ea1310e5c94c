"""The rows that are drawn in plots: as many of a rare label as of a common one, at random."""

from functools import cached_property

import numpy as np

from ...rulelang import RuleSet
from ...runtime import Model, Results
from ...runtime.evaluator import Values
from .contributions import RuleEvaluator

_MOST_ROWS, _MOST_READINGS, _FEWEST_OF_A_LABEL = 40_000, 1 << 23, 20


class Draw:
    """Each row gets a random ticket, and each label keeps its lowest. Rows are in that order."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules, self._random = rules, np.random.default_rng(0)
        self._room = self._most = min(_MOST_ROWS, _MOST_READINGS // rules.width)
        self._tickets, self._seen = np.empty(0), 0
        self.readings = np.empty((0, rules.width), rules.precision)
        self.answers = np.empty(0)
        """Each row's label as an index, or its true number."""
        self.numbers = np.empty(0, int)
        """Each row's place in the table, from 1."""

    def add(self, block: np.ndarray, answers: np.ndarray) -> None:
        new = np.flatnonzero(~np.isnan(answers))
        tickets = np.append(self._tickets, self._random.random(len(new)))
        every_answer, order = np.append(self.answers, answers[new]), np.argsort(tickets)
        kinds = np.zeros(len(order)) if self.rules.output else every_answer[order]
        met = np.unique(kinds)
        self._most = max(self._room // max(len(met), 1), _FEWEST_OF_A_LABEL)
        places = [np.flatnonzero(kinds == kind)[: self._most] for kind in met]
        kept = order[np.sort(np.concatenate(places))] if places else order
        self._tickets, self.answers = tickets[kept], every_answer[kept]
        self.readings = np.concatenate([self.readings, block.T[new]])[kept]
        self.numbers = np.append(self.numbers, self._seen + 1 + new)[kept]
        self._seen += len(answers)

    def evenly(self, most: int) -> np.ndarray:
        """Rows in which no label is favoured, in the table's order."""
        return np.argsort(self.numbers[: min(most, self._most)])

    @cached_property
    def results(self) -> Results:
        return Model(self.rules).evaluate(self.readings)

    @cached_property
    def values(self) -> Values:
        return RuleEvaluator(self.rules).columns(np.ascontiguousarray(self.readings.T))
