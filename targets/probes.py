"""Find out whether one condition decides a row: force it the other way and see what changes."""

from collections.abc import Container, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import names_in, single_tests
from ..rulelang.model import Comparison, Condition, Is, IsMissing, Let
from ..rulelang.printer import format_condition
from ..runtime.algebra import Choosing, OnColumns
from ..runtime.evaluator import Evaluator, Function, Values
from ..runtime.stretches import Stretches

# What forcing a condition changes. The batch call gives only verdicts, so those count for more.
CHANGES_RESULT, CHANGES_VERDICT = 1, 2
# Few enough to stay in the processor's cache, and a truth for each of many rules in memory.
_ROWS_AT_ONCE = 1 << 14


class Probe(NamedTuple):
    condition: Comparison | Is | IsMissing
    statement: str
    rule: int
    """The rule that it belongs to, or -1 inside a `let`."""

    def __str__(self) -> str:
        return f"{format_condition(self.condition)} in {self.statement}"


def probes_of(rules: RuleSet) -> list[Probe]:
    """Every single condition, in the order in which the evaluator meets them."""
    owners = [(let.expression, f"let {let.name}", -1) for let in rules.lets]
    owners += [(rule.condition, f"rule {rule.name}", i) for i, rule in enumerate(rules.rules)]
    return [Probe(test, name, rule) for root, name, rule in owners for test in single_tests(root)]


class ForcingEvaluator(Evaluator):
    """The reference, but with the probe whose index is in `forced` turned the other way."""

    def __init__(self, rules: RuleSet, algebra: Choosing) -> None:
        self.forced: Any = None
        self.forcible: Container[int] = ()
        """Only these are compared with `forced`."""
        self.probe_count = 0
        super().__init__(rules, algebra)

    @cached_property
    def _needs(self) -> list[set[int]]:
        """For each slot, itself and those that it is computed from."""
        needs: list[set[int]] = []
        for slot, value in enumerate(self.rules.values):
            read = names_in(value.expression) if isinstance(value, Let) else ()
            needs.append({slot}.union(*(needs[self.slots[name]] for name in read)))
        return needs

    def some_values(self, readings: Any, slots: Iterable[int]) -> Values:
        """These, with zero in the place of any value that they do not need."""
        values = Values(readings=readings)
        needed = set().union(*(self._needs[slot] for slot in slots))
        for slot, step in enumerate(self.steps):
            values.append(step(values)[0] if slot in needed else self.zero)
        return values

    def _next_probe(self) -> int:
        self.probe_count += 1
        return self.probe_count - 1

    def test(self, condition: Condition) -> Function:
        truth, index = super().test(condition), self._next_probe()
        return lambda v: truth(v) ^ (self.forced == index) if index in self.forcible else truth(v)

    def membership(self, condition: Is) -> Function:
        """A term is forced to 1 from 0, and else a little lower, which shows if it is the least."""
        degree, index, select = (
            super().membership(condition),
            self._next_probe(),
            self.algebra.select,
        )
        slightly = self.algebra.real(1 - 2**-10)

        def forced_degree(values: list[Any]) -> Any:
            plain = degree(values)
            if index not in self.forcible:
                return plain
            other = select(plain > self.zero, plain * slightly, self.one)
            return select(self.forced == index, other, plain)

        return forced_degree


class Effects:
    def __init__(self, rules: RuleSet, stretches: Stretches) -> None:
        self._stretches = stretches
        self.evaluator = ForcingEvaluator(rules, OnColumns(rules.precision))
        self._verdicts = np.array([ending.verdict for ending in self.evaluator.endings])

    def __call__(self, rows: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """For each row, what forcing its probe changes: 0, the result, or the verdict."""
        effects, order = np.zeros(len(rows), int), np.argsort(probes, kind="stable")
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = order[start : start + _ROWS_AT_ONCE]
            effects[chunk] = self._of_chunk(rows[chunk], probes[chunk])
        return effects

    def _of_chunk(self, rows: np.ndarray, probes: np.ndarray) -> np.ndarray:
        evaluator, columns = self.evaluator, self._stretches.readings(np.ascontiguousarray(rows.T))
        ending, scores = evaluator(columns)
        evaluator.forced, evaluator.forcible = probes, set(probes.tolist())
        other_ending, other_scores = evaluator(columns)
        evaluator.forcible = ()
        changed = ending != other_ending
        for score, other in zip(scores, other_scores, strict=True):
            changed |= ~same_bits(score, other) & (ending >= len(evaluator.rules.values))
        if evaluator.rules.output:
            return changed * CHANGES_VERDICT
        flipped = self._verdicts[ending] != self._verdicts[other_ending]
        return np.where(flipped, CHANGES_VERDICT, changed * CHANGES_RESULT)


def same_bits(one: Any, other: Any) -> Any:
    """Equality in which +0 is -0 and all NaNs are alike."""
    return (one == other) | ((one != one) & (other != other))
