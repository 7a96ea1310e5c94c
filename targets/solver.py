"""Ask z3 for a row on which a condition decides, where chance found none.

The reference evaluator runs on symbols here. Its arithmetic is then exact, not rounded, so an
answer is only a lead: the caller puts it through the reference on real floats.
"""

import math
import operator
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partialmethod
from typing import Any

import z3

from ..rulelang import RuleSet
from ..rulelang.model import Precision
from ..rulelang.numbers import round_to
from .probes import CHANGES_VERDICT, ForcingEvaluator

_MILLISECONDS_PER_QUESTION = 1000
_SECONDS_IN_ALL = 10
_MOST_TIMEOUTS = 4


class Symbol:
    """A real number that may be NaN. `missing` is None where it cannot be."""

    def __init__(self, value: Any, missing: Any = None) -> None:
        self.value = value
        self.missing = missing

    def _either_missing(self, other: "Symbol", *more: Any) -> Any:
        reasons = [reason for reason in (self.missing, other.missing, *more) if reason is not None]
        return z3.Or(reasons) if reasons else None

    def _compare(self, compare: Callable[[Any, Any], Any], other: "Symbol") -> Any:
        holds, missing = compare(self.value, other.value), self._either_missing(other)
        return holds if missing is None else z3.And(holds, z3.Not(missing))

    def _compute(self, compute: Callable[[Any, Any], Any], other: "Symbol") -> "Symbol":
        return Symbol(compute(self.value, other.value), self._either_missing(other))

    __lt__ = partialmethod(_compare, operator.lt)
    __le__ = partialmethod(_compare, operator.le)
    __gt__ = partialmethod(_compare, operator.gt)
    __ge__ = partialmethod(_compare, operator.ge)
    __add__ = partialmethod(_compute, operator.add)
    __sub__ = partialmethod(_compute, operator.sub)

    def __eq__(self, other: Any) -> Any:
        return self._compare(operator.eq, other)

    def __ne__(self, other: Any) -> Any:
        return z3.Not(self == other)

    def __mul__(self, other: Any) -> "Symbol":
        if isinstance(other, Symbol):
            return self._compute(operator.mul, other)
        return Symbol(z3.If(other, self.value, 0))  # Points times whether a rule fires.

    def __truediv__(self, other: "Symbol") -> "Symbol":
        return Symbol(self.value / other.value, self._either_missing(other, other.value == 0))

    def __neg__(self) -> "Symbol":
        return Symbol(-self.value, self.missing)

    def __abs__(self) -> "Symbol":
        return Symbol(z3.Abs(self.value), self.missing)


class OnSymbols:
    def __init__(self, precision: Precision) -> None:
        self._precision: Precision = precision

    def real(self, value: float) -> Symbol:
        if math.isnan(value):
            return Symbol(z3.RealVal(0), z3.BoolVal(True))
        return Symbol(z3.RealVal(Fraction(round_to(self._precision, value))))

    def whole(self, value: int) -> Symbol:
        return Symbol(z3.IntVal(value))

    def is_whole(self, value: Symbol) -> Any:
        return z3.IsInt(value.value)

    def select(self, condition: Any, when_true: Symbol, when_false: Symbol) -> Symbol:
        value = z3.If(condition, when_true.value, when_false.value)
        if when_true.missing is None and when_false.missing is None:
            return Symbol(value)
        return Symbol(value, z3.If(condition, when_true != when_true, when_false != when_false))

    def minimum(self, left: Symbol, right: Symbol) -> Symbol:
        return left._compute(lambda a, b: z3.If(a < b, a, b), right)

    def maximum(self, left: Symbol, right: Symbol) -> Symbol:
        return left._compute(lambda a, b: z3.If(a > b, a, b), right)

    def named(self, name: str, value: Symbol) -> Symbol:
        return value

    def first_true(self, conditions: Sequence[Any]) -> Sequence[Any]:
        """Left as it is: `_first` picks from whichever table of endings is wanted."""
        return conditions


class RowSolver:
    def __init__(self, rules: RuleSet) -> None:
        self.algebra = OnSymbols(rules.precision)
        self._readings = [
            Symbol(z3.FreshReal(), z3.FreshBool() if item.optional else None)
            for item in rules.inputs
        ]
        evaluator = ForcingEvaluator(rules, self.algebra)
        self.values, faults = evaluator.values(self._readings)
        conditions, scores = evaluator(self._readings)
        self._forced = evaluator.forced = z3.BitVec("forced", 24)
        other_conditions, other_scores = evaluator(self._readings)

        def changes(table: Sequence[int]) -> Any:
            return _first(conditions, table) != _first(other_conditions, table)

        scores_change = [a.value != b.value for a, b in zip(scores, other_scores, strict=True)]
        result_changes = z3.Or(changes(range(len(evaluator.endings))), *scores_change)
        verdict_changes = changes([ending.verdict for ending in evaluator.endings])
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

    def gave_up(self) -> bool:
        return self._timeouts_in_a_row >= _MOST_TIMEOUTS or time.monotonic() > self._deadline

    def find(self, probe: int, effect: int, *conditions: Any) -> list[float] | None:
        """Readings that meet the conditions, and on which forcing the probe has that effect."""
        wanted = self._wants_verdict if effect == CHANGES_VERDICT else self._wants_result
        answer = self._solver.check(wanted, self._forced == probe, *conditions)
        self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if answer == z3.unknown else 0
        if answer != z3.sat:
            return None
        found = self._solver.model()
        return [_reading(found, symbol) for symbol in self._readings]


def _first(conditions: Sequence[Any], table: Sequence[int]) -> Any:
    chosen = z3.BitVecVal(table[-1], 24)
    for condition, entry in zip(reversed(conditions), table[-2::-1], strict=True):
        chosen = z3.If(condition, z3.BitVecVal(entry, 24), chosen)
    return chosen


def _reading(found: z3.ModelRef, symbol: Symbol) -> float:
    if z3.is_true(found.eval(symbol != symbol, model_completion=True)):
        return math.nan
    value: Any = found.eval(symbol.value, model_completion=True)
    exact = value.approx(20) if z3.is_algebraic_value(value) else value
    return float(exact.as_decimal(400).rstrip("?"))
