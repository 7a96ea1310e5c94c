"""Set a part's readings beside the rules that bear on its verdict."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

from ...rulelang.analysis import children, names_in, walk
from ...rulelang.layout import span
from ...rulelang.model import (
    Band,
    Chain,
    Comparison,
    Condition,
    Count,
    Excerpt,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Outside,
    Previous,
    Rule,
    Weighted,
    spelled_out,
)
from ...rulelang.printer import (
    for_reading,
    format_condition,
    format_expression,
    format_shape,
    format_statement,
)
from ..spelling import as_cell, shortest
from ..windows import array_keys
from .facts import Check, Finding, Reading, Step
from .inspector import Inspector
from .shortfall import shortfall

_NEAREST_RULES = 3


class Evidence:
    def __init__(self, inspector: Inspector, row: np.ndarray, columns: Collection[str]) -> None:
        """The inspector is this object's alone, and stays on this row."""
        self._inspector, self._rules, self._row = inspector, inspector.rules, row
        self._inputs = {item.name: item for item in self._rules.inputs}
        self._array_columns: dict[str, list[str]] = {}
        for item in self._rules.arrays:
            with suppress(ValueError):  # The columns only serve as labels.
                found = array_keys(item.column, item.length, item.ends, columns)
                self._array_columns[item.name] = found
        inspector.judge(row)

    def faults(self) -> list[str]:
        """The first value at fault, and any further inputs. Later `let`s may only echo those."""
        pairs = zip(self._rules.values, self._inspector.faults, strict=True)
        first, *others = (value for value, is_faulty in pairs if is_faulty)
        return [value.name for value in [first, *(v for v in others if isinstance(v, Input))]]

    def findings(self, decided: str | None) -> list[Finding]:
        rules, inspector = self._rules, self._inspector
        if rules.policy == "strongest":
            strengths = [(rule, *inspector.strength_of(rule)) for rule in rules.rules]
            ranked = sorted(strengths, key=lambda each: (each[0].name != decided, -each[2]))
            best: dict[str | None, Rule] = {}
            for rule in (rule for rule, fires, _ in ranked if fires):
                best.setdefault(rule.verdict, rule)
            fired = list(best.values())
        else:
            fired = [rule for rule in rules.rules if inspector.degree_of(rule.condition)]
        if not fired:
            return self._nearest(rules.rules, "nearest")
        role = {"first": "later", "score": "scored"}.get(rules.policy or "", "weaker")
        found = [self._finding(rule, "decided" if rule.name == decided else role) for rule in fired]
        earlier = rules.rules[: rules.rules.index(fired[0])] if rules.policy == "first" else ()
        rivals = [rule for rule in earlier if rule.verdict != fired[0].verdict]
        return found + self._nearest(rivals, "earlier")

    def _nearest(self, rules: Iterable[Rule], role: str) -> list[Finding]:
        ranked = sorted(rules, key=lambda rule: shortfall(self._inspector, rule.condition))
        return [self._finding(rule, role) for rule in ranked[:_NEAREST_RULES]]

    def steps(self, names: Iterable[str]) -> list[Step]:
        """The `let`s among these values and behind them, in the file's order."""
        needed, steps = set(names), []
        for let in reversed(self._rules.lets):
            if let.name in needed:
                needed.update(names_in(let.expression))
                counts = (node for node in walk(let.expression) if isinstance(node, Count))
                checks = self._checks(part for count in counts for part in count.conditions)
                operands = tuple(map(self.reading, dict.fromkeys(_operands(let.expression))))
                steps.append(Step(self.reading(let.name), for_reading(let), operands, checks))
        return steps[::-1]

    def reading(self, subject: str | Excerpt) -> Reading:
        name, value = str(format_expression(subject)), self._inspector.value_of(subject)
        item = self._inputs.get(subject if isinstance(subject, str) else subject.subject)
        if item is None:
            return Reading(name, name, shortest(value))
        is_default = item.default is not None and np.isnan(self._row[self._rules.positions[name]])
        unit = None if item.unit is None else str(item.unit)
        label = self.label(subject)
        if isinstance(subject, Band):
            label = f"{subject.function} of {label}"
        return Reading(name, label, as_cell(item, value), unit, bool(is_default))

    def label(self, subject: str | Excerpt) -> str:
        """For an input, or the readings that an excerpt takes."""
        if isinstance(subject, str):
            return str(self._inputs[subject].column)
        item = self._inputs[subject.subject]
        if isinstance(subject, Previous):
            return f"{item.column} {subject.steps} row{'s' * (subject.steps > 1)} earlier"
        read, first = span(self._rules, subject), self._rules.positions[item.name]
        start, stop = read.start - first, read.stop - first
        if columns := self._array_columns.get(item.name):
            return " to ".join(dict.fromkeys([columns[start], columns[stop - 1]]))
        return f"{item.name}[{start}:{stop}]" if len(read) > 1 else f"{item.name}[{start}]"

    def _finding(self, rule: Rule, role: Any) -> Finding:
        is_fuzzy = self._rules.policy == "strongest"
        strength = shortest(self._inspector.strength_of(rule)[1]) if is_fuzzy else None
        points = {str(verdict): amount for verdict, amount in rule.points}
        checks = self._checks([rule.condition], is_fuzzy)
        return Finding(str(rule.name), role, format_statement(rule), checks, points, strength)

    def _checks(self, conditions: Iterable[Condition], is_fuzzy: bool = False) -> tuple[Check, ...]:
        return tuple(self._check(leaf, is_fuzzy) for each in conditions for leaf in _leaves(each))

    def _check(self, condition: Condition, is_fuzzy: bool) -> Check:
        inspector, text = self._inspector, format_condition(condition)
        is_known = inspector.is_known(condition)
        degree = shortest(inspector.degree_of(condition)) if is_known or not is_fuzzy else None
        holds, degree = bool(degree), degree if is_fuzzy else None
        if isinstance(condition, Is | IsMissing):
            term = self._rules.term_of(condition)
            shape = term and format_shape(term)
            return Check(text, holds, self.reading(condition.subject), term=shape, degree=degree)
        checks = []
        for link, subject, other in _links(condition):
            if bool(inspector.degree_of(link)) == holds or not is_known:
                reading, limit = self.reading(subject), shortest(inspector.value_of(other))
                name = self.reading(other).label if isinstance(other, str) else None
                margin = _difference(reading.value, limit)
                checks.append(Check(text, holds, reading, limit, name, margin, degree=degree))
        return min(checks, key=lambda check: -1 if check.margin is None else abs(check.margin))


def _difference(value: Any, limit: float | None) -> float | None:
    """In decimals, so that 52.1 is 5.6 above 46.5."""
    if value is None or limit is None or np.isinf([value, limit]).any():
        return None
    return float(Decimal(repr(value)) - Decimal(repr(limit)))


def _leaves(condition: Condition) -> Iterator[Condition]:
    match condition:
        case Junction(_, parts):
            yield from (leaf for part in parts for leaf in _leaves(part))
        case Weighted(inner):
            yield from _leaves(inner)
        case _:
            yield condition


def _links(condition: Condition) -> Iterator[tuple[Condition, str, str | float]]:
    """Each comparison, with the name that it tests and its limit. A chain tests its middle."""
    links = spelled_out(condition).parts if isinstance(condition, Chain | Outside) else [condition]
    for index, link in enumerate(links):
        assert isinstance(link, Comparison)
        sides = [link.left, link.right][:: -1 if isinstance(condition, Chain) and not index else 1]
        subject, limit = sorted(sides, key=lambda side: not isinstance(side, str))
        yield link, str(subject), limit


def _operands(node: Condition | Expression) -> Iterator[str | Excerpt]:
    """What it computes with. The readings of a count are shown with their conditions."""
    if isinstance(node, str | Excerpt):
        yield node
    elif not isinstance(node, Count):
        yield from (operand for child in children(node) for operand in _operands(child))
