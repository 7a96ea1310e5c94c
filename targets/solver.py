"""Ask z3 for a row on which a condition decides, where chance found none.

The reference evaluator runs on symbols here. Its arithmetic is then exact, not rounded, so an
answer is only a lead: the caller puts it through the reference on real floats.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import z3

from ..review.reals import WITH_RAMPS, OnSymbols, fresh_readings
from ..rulelang.layout import source_spans
from ..runtime.stretches import Stretches
from .goals import Goals
from .probes import CHANGES_RESULT, CHANGES_VERDICT, ForcingEvaluator

_MILLISECONDS_PER_QUESTION = 1000
_SECONDS_IN_ALL = 10
_MOST_TIMEOUTS = 4
_CLEARANCE = 1e-3


class _SymbolicEvaluator(ForcingEvaluator):
    functions = WITH_RAMPS


def ask_solver(
    goals: Goals, stretches: Stretches, try_starts: Callable[[np.ndarray, np.ndarray], None]
) -> bool:
    """Hands a lead for each open question to `try_starts`. False if the time ran out."""
    rules, solver = goals.rules, _RowSolver(goals, stretches)
    for slot, spans in enumerate(source_spans(rules).values()):
        if any(len(read) > 1 for read in spans):
            solver.keep_clear(slot)
    # Moving the leads for one side by a step often settles the next.
    for side, group in groupby(goals.open_questions(), lambda question: question[1]):
        leads = {goal: lead for goal, _ in group if (lead := solver.lead(goal, side))}
        if leads:
            # Repeated, since a value with several sources is moved by one of them at random.
            copies = 1 if goals.is_direct.all() else 16
            starts = np.array([*leads.values()], rules.precision)
            try_starts(starts.repeat(copies, axis=0), np.repeat([*leads], copies))
    return solver.answered_all


class _RowSolver:
    def __init__(self, goals: Goals, stretches: Stretches) -> None:
        self._goals, rules = goals, goals.rules
        self.algebra = OnSymbols(rules.precision)
        self._readings, readings = fresh_readings(stretches)
        evaluator = _SymbolicEvaluator(rules, self.algebra)
        self.values, faults = evaluator.values(readings)
        conditions, scores = evaluator(readings)
        self._forced = evaluator.forced = z3.BitVec("forced", evaluator.probe_count.bit_length())
        evaluator.forcible = range(evaluator.probe_count)
        other_conditions, other_scores = evaluator(readings)
        (firsts, reached), (other_firsts, _) = map(_only_first, (conditions, other_conditions))
        endings = list(zip(firsts, other_firsts, strict=True))
        # In a list, a condition can matter only if its rule is reached and turns with it. That
        # follows from the rest, but saying it spares the solver comparing all other rules.
        self._hints: dict[int, list[Any]] = {
            ending.rule: [reached[at], z3.Xor(conditions[at], other_conditions[at])]
            for at, ending in enumerate(evaluator.endings)
            if rules.policy == "first" and ending.rule >= 0
        }
        by_verdict: dict[int, list[tuple[Any, Any]]] = defaultdict(list)
        for ending, pair in zip(evaluator.endings, endings, strict=True):
            by_verdict[ending.verdict].append(pair)
        verdicts = [map(z3.Or, zip(*pairs, strict=True)) for pairs in by_verdict.values()]
        verdict_changes = z3.Or([z3.Xor(*pair) for pair in verdicts])
        scores_change = [a.value != b.value for a, b in zip(scores, other_scores, strict=True)]
        result_changes = z3.Or(*(z3.Xor(*pair) for pair in endings), *scores_change)
        self._wants_verdict, self._wants_result = z3.FreshBool(), z3.FreshBool()
        self._solver = z3.Solver()
        self._solver.set(timeout=_MILLISECONDS_PER_QUESTION)
        self._solver.add(
            z3.Not(z3.Or(faults)),
            z3.Implies(self._wants_verdict, result_changes if rules.output else verdict_changes),
            z3.Implies(self._wants_result, result_changes),
        )
        self._deadline = time.monotonic() + _SECONDS_IN_ALL
        self._timeouts_in_a_row = 0
        self._hopeless: set[tuple[int, int]] = set()
        """Each probe and effect for which there is no row at all."""
        self.answered_all = True

    def keep_clear(self, slot: int) -> None:
        """A long sum rounds by so much that a lead on one of its marks could fall either side."""
        value, real = self.values[slot], self.algebra.real
        own = [goal for goal in self._goals.each if goal.slot == slot and goal.other < 0]
        clear = [abs(value - real(goal.mark)) >= real(_CLEARANCE * abs(goal.mark)) for goal in own]
        excuses = [self._forced == probe for probe in {goal.probe for goal in own}]
        self._solver.add(z3.Or(z3.And(clear), value != value, *excuses))

    def lead(self, goal: int, side: int | None) -> list[float] | None:
        """Readings on that side of the mark, or on any, where the goal's probe decides."""
        probe = self._goals.each[goal].probe
        for effect in (CHANGES_VERDICT, CHANGES_RESULT):
            if side is not None and self._goals.is_settled(goal, side, effect):
                break
            if (probe, effect) in self._hopeless:
                continue
            if lead := self._find(goal, side, effect):
                return lead
            if side is None:
                self._hopeless.add((probe, effect))
        return None

    def _on_side(self, index: int, side: int) -> Any:
        goals, real = self._goals, self.algebra.real
        goal = goals.each[index]
        value = self.values[goal.slot]
        if goals.is_direct[index]:
            return value == real(float(np.nan_to_num(goals.targets[side][index])))
        mark = real(goal.mark) if goal.other < 0 else self.values[goal.other]
        return (value < mark, value == mark, value > mark)[side]

    def _find(self, goal: int, side: int | None, effect: int) -> list[float] | None:
        probe = self._goals.each[goal].probe
        answer = z3.unknown
        if self._timeouts_in_a_row < _MOST_TIMEOUTS and time.monotonic() < self._deadline:
            wanted = self._wants_verdict if effect == CHANGES_VERDICT else self._wants_result
            hints = self._hints.get(self._goals.probes[probe].rule, [])
            place = [] if side is None else [self._on_side(goal, side)]
            answer = self._solver.check(*hints, self._forced == probe, *place, wanted)
        self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if answer == z3.unknown else 0
        self.answered_all &= answer != z3.unknown
        if answer != z3.sat:
            return None
        found = self._solver.model()
        return [symbol.value_in(found) for symbol in self._readings]


def _only_first(conditions: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """For each condition, and a last that is true: is it the first to hold, and is it reached?"""
    firsts: list[Any] = []
    reached: list[Any] = [z3.BoolVal(True)]
    for condition in conditions:
        firsts.append(z3.And(reached[-1], condition))
        reached.append(z3.And(reached[-1], z3.Not(condition)))
    return [*firsts, reached[-1]], reached
