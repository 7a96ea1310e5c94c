"""Ask questions of z3: on floats for a proof, and on the reals for a better lead."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, cast

import numpy as np
import z3

from ..rulelang.analysis import names_in
from ..rulelang.model import Condition, Is, Let, Rule
from ..runtime.evaluator import Function, Values
from .asking import solve, solver_for_floats
from .deadline import Deadline
from .ordering import Degree, equality_facts, flank_facts, order_facts
from .parts import Parts, Readings
from .questions import Question
from .reals import WITH_RAMPS, OnSymbols, Symbol, fresh_readings
from .sharp_floats import SharpFloats
from .symbolic_row import SymbolicRow
from .views import Judge, View
from .wholes import FALSE, Truth

_POINTS_PER_FLANK = 7


class Solvers:
    """Each way of asking gives a lead, or None if there is no solution."""

    def __init__(self, parts: Parts, deadline: Deadline) -> None:
        self._parts, self._deadline = parts, deadline
        self.floats = SharpFloats(parts.layout.precision)
        self._order_facts: tuple[int, list[Truth]] = 0, []

    def bare(self, question: Question, seconds: float) -> np.ndarray | None:
        """Each result of arithmetic may be any number, so long as equal steps give the same."""
        return self._on_floats(question, seconds, list)

    def with_facts(self, question: Question, seconds: float) -> np.ndarray | None:
        return self._on_floats(question, seconds, lambda: self.floats.facts)

    def with_order(self, question: Question, seconds: float) -> np.ndarray | None:
        return self._on_floats(question, seconds, lambda: self.floats.facts + self._order())

    def with_definitions(self, question: Question, seconds: float) -> np.ndarray | None:
        floats = self.floats
        return self._on_floats(question, seconds, lambda: floats.facts + floats.definitions)

    def on_reals(self, question: Question, seconds: float) -> np.ndarray | None:
        symbols, views = self._real_views
        model = self._solve(z3.Solver(), [question.on(views)], seconds)
        if model is None:
            return None
        return np.array([s.value_in(model) for s in symbols], self._parts.layout.precision)

    def _on_floats(
        self, question: Question, seconds: float, facts: Callable[[], list[Truth]]
    ) -> np.ndarray | None:
        row, views = self._float_views
        # The facts come second, since building the formula adds to them.
        truths = [question.on(views), *facts()]
        model = self._solve(solver_for_floats(in_bits=True), truths, seconds)
        return None if model is None else row.example(model)[self._parts.stretches.starts]

    def _order(self) -> list[Truth]:
        steps = self.floats.steps.values()
        if self._order_facts[0] != len(steps):
            facts = [*equality_facts(steps, self._deadline), *order_facts(steps, self._deadline)]
            for degree in self.floats.degrees.values():
                self._deadline.check()
                facts += flank_facts(degree, _POINTS_PER_FLANK)
            self._order_facts = len(steps), facts
        return self._order_facts[1]

    def _solve(self, solver: Any, truths: Iterable[Truth], seconds: float) -> z3.ModelRef | None:
        for truth in truths:
            self._deadline.check()
            solver.add(truth)
        return solve(solver, self._deadline, seconds=seconds)

    @cached_property
    def _float_views(self) -> tuple[SymbolicRow, list[View]]:
        row = SymbolicRow(self.floats, self._parts.layout)
        return row, self._views(_JudgeOnFloats, row, self.floats.at)

    @cached_property
    def _real_views(self) -> tuple[list[Symbol], list[View]]:
        symbols, row = fresh_readings(self._parts.stretches)
        return symbols, self._views(_JudgeOnReals, row, OnSymbols)

    def _views(self, kind: type[Judge], row: Any, algebra_at: Callable[[Any], Any]) -> list[View]:
        parts, shared = self._parts, algebra_at(self._parts.layout.precision)
        judges = [kind(rules, algebra_at(rules.precision), self._deadline) for rules in parts.files]
        return [
            View(judge, Readings(parts, file, row, shared, judge.algebra))
            for file, judge in enumerate(judges)
        ]


class _RememberingValues(Values):
    def __init__(self, values: Values) -> None:
        super().__init__(values, values.readings)
        self.results: dict[Function, Any] = {}


def _remembered(build: Function) -> Function:
    """z3 is slow to build even a term that it already has."""

    def remembered(values: Any) -> Any:
        results = getattr(values, "results", {})  # A count comes before all values are there.
        if build not in results:
            results[build] = build(values)
        return results[build]

    return remembered


class _JudgeOnSymbols(Judge):
    def values(self, readings: Any) -> tuple[Values, list[Any]]:
        values, faults = super().values(readings)
        return _RememberingValues(values), faults

    def truth(self, condition: Condition) -> Function:
        return _remembered(super().truth(condition))

    def strength(self, rule: Rule) -> Function:
        return _remembered(super().strength(rule))

    def known(self, node: Any) -> Function:
        """Only a row at fault lacks any other value, and its rules do not count.

        Saying so turns a fuzzy rule's share of known weights into the constant 1.
        """
        if self.may_lack.intersection(names_in(node)):
            return super().known(node)
        return lambda _: self.one > self.zero


class _JudgeOnFloats(_JudgeOnSymbols):
    def let(self, let: Let) -> Any:
        """Where all steps have finite bounds, it can be at fault only after something above it."""
        derive, algebra = super().let(let), cast(SharpFloats, self.algebra)

        def bounded(values: Values) -> tuple[Any, Any]:
            before = algebra.unbounded
            value, fault = derive(values)
            return value, fault if algebra.unbounded > before else FALSE

        return bounded

    def membership(self, condition: Is) -> Function:
        compute, slot = super().membership(condition), self.slots[condition.subject]
        term = self.rules.term_by_name[condition.subject, condition.labels[0]]

        def noted(values: list[Any]) -> Any:
            degree = compute(values)
            degree.algebra.note_degree(Degree(term, values[slot], degree))
            return degree

        return noted


class _JudgeOnReals(_JudgeOnSymbols):
    functions = WITH_RAMPS
