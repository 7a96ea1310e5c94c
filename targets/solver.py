"""Ask z3 for a row on which a condition decides, where chance found none.

The reference evaluator runs on symbols here. Its arithmetic is then exact, not rounded, so an
answer is only a lead: the caller puts it through the reference on real floats.
"""

import math
import operator
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, partialmethod, reduce
from typing import Any

import numpy as np
import z3

from ..rulelang import RuleSet
from ..rulelang.formulas import ONE_ARGUMENT
from ..rulelang.model import Precision
from ..rulelang.numbers import round_to
from ..runtime.stretches import Stretches
from .probes import CHANGES_VERDICT, ForcingEvaluator, probes_of

_MILLISECONDS_PER_QUESTION = 1000
_SECONDS_IN_ALL = 10
_MOST_TIMEOUTS = 4
_CLEARANCE = 1e-3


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

    def fold(self, function: str, lines: Sequence[Symbol]) -> Symbol:
        """One symbol stands for a whole stretch of an array."""
        times = Counter(map(id, lines))
        distinct = {id(line): line for line in lines}.values()
        if function == "sum":
            terms: list[Any] = [line * self.real(times[id(line)]) for line in distinct]
            return reduce(operator.add, terms)
        return reduce(self.minimum if function == "min" else self.maximum, distinct)

    def first_true(self, conditions: Sequence[Any]) -> Sequence[Any]:
        """Left as it is: `_only_first` turns it into truths, which z3 is quickest with."""
        return conditions


def _ramp(algebra: OnSymbols, x: Symbol, slope: float, low: float) -> Symbol:
    line = x * algebra.real(slope) + algebra.real((low + 1) / 2)
    return algebra.minimum(algebra.maximum(line, algebra.real(low)), algebra.real(1))


class _SymbolicEvaluator(ForcingEvaluator):
    # The true curves are polynomials of a degree that no solver finishes. Ramps give good leads.
    functions = ONE_ARGUMENT | {
        "tanh": partial(_ramp, slope=1, low=-1),
        "sigmoid": partial(_ramp, slope=0.25, low=0),
    }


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
        return [_reading(found, symbol) for symbol in self._readings]


def _only_first(conditions: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """For each condition, and a last that is true: is it the first to hold, and is it reached?"""
    firsts: list[Any] = []
    reached: list[Any] = [z3.BoolVal(True)]
    for condition in conditions:
        firsts.append(z3.And(reached[-1], condition))
        reached.append(z3.And(reached[-1], z3.Not(condition)))
    return [*firsts, reached[-1]], reached


def _reading(found: z3.ModelRef, symbol: Symbol) -> float:
    if symbol.missing is not None and z3.is_true(found.eval(symbol.missing, True)):
        return math.nan
    value: Any = found.eval(symbol.value, True)
    exact = value.approx(20) if isinstance(value, z3.AlgebraicNumRef) else value
    return float(exact.as_decimal(400).rstrip("?"))
