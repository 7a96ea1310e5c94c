"""The readings that a change may move, and how the rules depend on each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.analysis import children, names_read, single_tests, walk
from ...rulelang.layout import excerpts, span
from ...rulelang.model import (
    Arithmetic,
    Call,
    Comparison,
    Condition,
    Count,
    Excerpt,
    Expression,
    Input,
)
from ...rulelang.numbers import LARGEST
from ..evaluator import input_range


@dataclass(eq=False)
class Lever:
    """One reading, or a shift of all the elements in a slice."""

    subject: str | Excerpt
    item: Input
    positions: range
    start: Any
    """The reading or its default, NaN if it is missing, or the shift 0."""
    bounds: np.ndarray
    scale: float
    tests: list[Condition] = field(default_factory=list)
    pivots: list[Expression] = field(default_factory=list)
    """Divisors and the arguments of `abs`: what follows them turns round where their sign does."""
    is_steady: bool = True
    """Whether each test changes at most once between two changes of the others and the pivots."""
    is_alone: bool = True
    """Whether, moreover, its tests change at the same places whatever the other levers do."""

    @property
    def is_shift(self) -> bool:
        return len(self.positions) > 1

    def share(self, settings: Any) -> Any:
        """The size of a move. Another category, or a reading for a missing one, is a whole."""
        if self.item.categories or np.isnan(self.start):
            return (settings != self.start) * 1.0
        return abs(np.asarray(settings, float) - float(self.start)) / self.scale


def scale_of(item: Input | None, reading: float) -> float:
    """What a distance is divided by: the valid range, or else the size of the reading."""
    size = item.valid[1] - item.valid[0] if item and item.valid else abs(reading)
    return min(size, LARGEST["float64"]) if size > 0 else 1.0


def find_levers(rules: RuleSet, row: np.ndarray) -> tuple[list[Lever], bool]:
    """Wide shifts come last, to lose ties. Also whether a part can differ only in these."""
    inputs = {item.name: item for item in rules.inputs}
    subjects: dict[range, str | Excerpt] = {
        rules.span_of(item)[:1]: item.name for item in rules.inputs if not item.length
    }
    subjects |= {span(rules, excerpt): excerpt for excerpt in excerpts(rules)}
    # Two inputs that read one column cannot move apart.
    readers = Counter(item.column for item in rules.inputs)
    levers = []
    for positions, subject in subjects.items():
        item = inputs[subject if isinstance(subject, str) else subject.subject]
        if readers[item.column] == 1:
            levers.append(_lever(rules, row, subject, item, positions))
    _Dependence(rules, levers).note()
    are_all = len(levers) == len(subjects) and not any(lever.is_shift for lever in levers)
    # An input that is only checked can alter no verdict.
    read = names_read(rules)
    levers = [lever for lever in levers if lever.item.name in read]
    return sorted(levers, key=lambda lever: len(lever.positions)), are_all


def _lever(
    rules: RuleSet, row: np.ndarray, subject: str | Excerpt, item: Input, positions: range
) -> Lever:
    lines, real = row[positions.start : positions.stop], row.dtype.type
    bounds, start = np.array(input_range(rules, item), real), lines[0]
    if np.isnan(start) and item.default_reading is not None:
        start = real(item.default_reading)
    if len(lines) == 1:
        return Lever(subject, item, positions, start, bounds, scale_of(item, float(start)))
    reach = np.nan_to_num(bounds - np.array([lines.max(), lines.min()]))
    return Lever(subject, item, positions, real(0), reach, scale_of(item, float(abs(lines).max())))


class _Dependence:
    """Counts how often a lever enters a number. Once means that the number only rises or falls
    with it between pivots, even after rounding; never, but listed, means only through a count.
    """

    def __init__(self, rules: RuleSet, levers: list[Lever]) -> None:
        self._rules, self._levers = rules, levers
        self._entries: dict[str, dict[Lever, int]] = {
            lever.subject: {lever: 1} for lever in levers if isinstance(lever.subject, str)
        }

    def note(self) -> None:
        rules = self._rules
        for let in rules.lets:
            self._entries[let.name] = self._restrict(let.expression)
            for pivot in _pivots(let.expression):
                for lever in self._entering(pivot):
                    lever.pivots.append(pivot)
        roots = [rule.condition for rule in rules.rules] + [let.expression for let in rules.lets]
        for test in dict.fromkeys(test for root in roots for test in single_tests(root)):
            for lever in self._restrict(test):
                if rules.term_of(test):
                    lever.is_steady = lever.is_alone = False
                else:
                    lever.tests += _edges(test)

    def _restrict(self, node: Condition | Expression) -> dict[Lever, int]:
        entering = self._entering(node)
        for lever, times in entering.items():
            lever.is_steady &= times < 2 and not lever.is_shift
            lever.is_alone &= lever.is_steady and (not times or len(entering) == 1)
        return entering

    def _entering(self, node: Condition | Expression) -> dict[Lever, int]:
        if isinstance(node, str):
            return self._entries.get(node, {})
        if isinstance(node, Excerpt):
            read = span(self._rules, node)
            return {lever: 1 for lever in self._levers if overlap(lever.positions, read)}
        # Rounding makes the formulas of these two waver.
        wavers = isinstance(node, Call) and node.function in ("sigmoid", "tanh")
        factor = 0 if isinstance(node, Count) else 1 + wavers
        entering: dict[Lever, int] = {}
        for child in children(node):
            for lever, times in self._entering(child).items():
                entering[lever] = entering.get(lever, 0) + factor * times
        return entering


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _edges(test: Condition) -> list[Condition]:
    """Tests that change wherever this one does, and cannot change back."""
    if isinstance(test, Comparison) and test.operator == "==":
        return [replace(test, operator=sign) for sign in "<>"]
    return [test]


def _pivots(expression: Expression) -> Iterator[Expression]:
    for node in walk(expression):
        match node:
            case Call("abs", (argument,)):
                yield argument
            case Arithmetic(_, steps):
                yield from (operand for sign, operand in steps if sign == "/")
