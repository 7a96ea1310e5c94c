"""Answer a question by the cheapest means that settles it.

Only the reference on real floats says "yes", and only the solver on floats says "never".
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..rulelang.model import Condition
from .deadline import Deadline, OutOfTime
from .examples import Example, as_example, rounded
from .parts import Parts
from .questions import Answer, Question
from .trials import Trials

if TYPE_CHECKING:
    from .solving import Solvers

# Seconds for each call of the solver. One hard question must not starve the easy ones behind it.
_PATIENCE = (0, 1, 4, 32, math.inf)
_PATIENCE_IF_MINOR = 0.5
_OPEN = Answer()


class Search:
    def __init__(
        self, parts: Parts, deadline: Deadline, seen: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.parts, self.deadline = parts, deadline
        self.trials = Trials(parts, deadline, seen or {})
        self._patience, self._wants_more = 0.0, False
        self._answers: dict[Question, Answer] = {}
        self._plain_rows: dict[Question, np.ndarray] = {}
        # The seconds or batches that each way of asking has had; infinite if more would not help.
        self._tried: dict[tuple[Question, str], float] = {}

    @contextmanager
    def working(self) -> Iterator[None]:
        with self.deadline.minding_interrupts(), np.errstate(all="ignore"):
            yield

    def rounds(self) -> Iterator[None]:
        """The caller asks all its questions in each round. Those still open get more time."""
        for self._patience in _PATIENCE:
            self._wants_more = False
            yield
            if not self._wants_more or self.deadline.left <= 0:
                return

    def postpones(self) -> bool:
        """Whether dear work must wait for the next round. The first is for the cheap answers."""
        self._wants_more |= not self._patience
        return not self._patience

    def glance(self, question: Question, near: Sequence[Condition] = ()) -> Answer:
        """Tries only rows at hand, and then some that meet the conditions in `near`."""
        answer, key = self._answers.get(question, _OPEN), (question, "rows")
        if not answer.is_decided and self._tried.get(key, 0) < self.trials.batches:
            with suppress(OutOfTime):
                answer = self._answers[question] = self._try_rows(question, near)
                self._tried[key] = self.trials.batches
        return answer

    def ask(
        self, question: Question, near: Sequence[Condition] = (), is_minor: bool = False
    ) -> Answer:
        answer = self.glance(question, near)
        if not answer.is_decided:
            most = _PATIENCE_IF_MINOR if is_minor else math.inf
            with suppress(OutOfTime):
                answer = self._answers[question] = self._try_solvers(question, most)
        return answer

    def example(self, question: Question) -> Example:
        return as_example(self.parts, self.plain_row(question))

    def plain_row(self, question: Question) -> np.ndarray:
        """For a question that has a row: one that is easy to read."""
        if question not in self._plain_rows:
            row = self._answers[question].row
            assert row is not None
            self._plain_rows[question] = rounded(self.trials, question, row)
        return self._plain_rows[question]

    def _try_rows(self, question: Question, near: Sequence[Condition]) -> Answer:
        self.deadline.check()
        for batch in self.trials.pool():
            if (row := batch.find(question)) is not None:
                return Answer(row)
        return Answer(self.trials.batch(self.trials.aimed(near)).find(question) if near else None)

    @cached_property
    def _solvers(self) -> "Solvers":
        from .solving import Solvers  # Rows alone show that most files are in order.

        return Solvers(self.parts, self.deadline)

    def _try_solvers(self, question: Question, most: float) -> Answer:
        self.deadline.check()
        if self.postpones():
            return _OPEN
        solvers = self._solvers
        # Each adds to the formula of the one before, which must therefore have been finished.
        for way in solvers.bare, solvers.with_facts, solvers.with_order, solvers.with_definitions:
            if (answer := self._try_solver(question, way, most)).is_decided:
                return answer
            is_stuck = self._tried[question, way.__name__] < math.inf
            wants_lead = is_stuck or way == solvers.with_facts
            if wants_lead and (lead := self._try_solver(question, solvers.on_reals, most)).exists:
                return lead
            if is_stuck:
                break
        return _OPEN

    def _try_solver(
        self, question: Question, way: Callable[[Question, float], np.ndarray | None], most: float
    ) -> Answer:
        from .asking import Unfinished

        seconds, key = min(self._patience, most), (question, way.__name__)
        if self._tried.get(key, 0) >= seconds:
            return _OPEN
        try:
            lead = way(question, seconds)
        except Unfinished:
            self._tried[key] = seconds
            self._wants_more |= seconds < most
            return _OPEN
        self._tried[key] = math.inf
        if lead is None:
            return Answer(is_impossible=True)
        return Answer(self.trials.batch(self.trials.shaken(lead)).find(question))
