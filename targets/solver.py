"""Ask z3 for a row on which a condition decides, where chance found none.

The reference evaluator runs on symbols here. Its arithmetic is then exact, not rounded, so an
answer is only a lead: the caller puts it through the reference on real floats.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import z3

from ..review.reals import WITH_RAMPS, OnSymbols, Symbol
from ..rulelang import RuleSet
from ..runtime.stretches import Stretches
from .probes import CHANGES_VERDICT, ForcingEvaluator, probes_of

_MILLISECONDS_PER_QUESTION = 1000
_SECONDS_IN_ALL = 10
_MOST_TIMEOUTS = 4
_CLEARANCE = 1e-3


class _SymbolicEvaluator(ForcingEvaluator):
    functions = WITH_RAMPS


class RowSolver:
    def __init__(self, rules: RuleSet, stretches: Stretches) -> None:
        self.algebra = OnSymbols(rules.precision)
        self._readings = [
            Symbol(z3.FreshReal(), z3.FreshBool() if item.optional else None)
            for item in stretches.inputs
        ]
        readings = stretches.readings(np.array(self._readings, object))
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
        self._probes = probes_of(rules)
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
        self.answered_all = True

    def keep_clear(self, slot: int, marks: Iterable[float], unless_forced: Iterable[int]) -> None:
        """A long sum rounds by so much that a lead on one of its marks could fall either side."""
        value, real = self.values[slot], self.algebra.real
        clear = [abs(value - real(mark)) >= real(_CLEARANCE * abs(mark)) for mark in marks]
        excuses = [self._forced == probe for probe in unless_forced]
        self._solver.add(z3.Or(z3.And(clear), value != value, *excuses))

    def find(
        self, probe: int, effect: int, conditions: Callable[[], list[Any]]
    ) -> list[float] | None:
        """Readings that meet the conditions, and on which forcing the probe has that effect."""
        answer = z3.unknown
        if self._timeouts_in_a_row < _MOST_TIMEOUTS and time.monotonic() < self._deadline:
            wanted = self._wants_verdict if effect == CHANGES_VERDICT else self._wants_result
            hints = self._hints.get(self._probes[probe].rule, [])
            answer = self._solver.check(*hints, self._forced == probe, *conditions(), wanted)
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
