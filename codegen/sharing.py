"""Test a condition that neighbouring rules share only once.

Where one test puts each of a run of rules wholly on one side, the run becomes a branch on it.
Rules on opposite sides exclude each other, so their order does not matter, and both sides fall
through to the rules after the run. That is a decision diagram in which nothing is copied, so it
never holds more tests than the list did. The leaves of a decision tree become a tree again.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from .program import (
    COMPARISONS,
    Branch,
    Constant,
    Finish,
    Node,
    Note,
    Operation,
    Program,
    Step,
    Update,
    Variable,
    expressions,
    name_first,
    nodes,
    operation,
    without_dead_steps,
)

# C promises only 127 nested blocks.
_MAX_DEPTH = 40
_LONGEST_RUN = 4096


class _Bound(NamedTuple):
    """A part of a rule as `subject > limit`, or as its opposite.

    Any part that is no plain comparison is a subject of its own, which is 1 when it holds.
    """

    subject: Hashable
    limit: float
    above: bool
    node: Node


class _Rule(NamedTuple):
    note: Note
    step: Finish | Update
    bounds: tuple[_Bound, ...]

    def interval(self, subject: Hashable) -> tuple[float, float]:
        own = [bound for bound in self.bounds if bound.subject == subject]
        low = max((bound.limit for bound in own if bound.above), default=-math.inf)
        return low, min((bound.limit for bound in own if not bound.above), default=math.inf)

    def given(self, known: _Bound) -> "_Rule":
        """Without the parts that follow from `known`."""
        return self._replace(bounds=tuple(b for b in self.bounds if not _implies(known, b)))


def share_tests(program: Program) -> tuple[Step, ...]:
    steps: list[Step] = []
    for are_rules, group in groupby(_items(program), lambda item: isinstance(item, _Rule)):
        items: list[Any] = list(group)
        if are_rules:
            items = min((_arrange(items, in_order) for in_order in (True, False)), key=_size)
        steps += items
    return without_dead_steps(steps)


def _size(steps: Sequence[Step]) -> int:
    roots = [root for step in steps for root in expressions(step)]
    return sum(isinstance(node, Variable) for node in nodes(roots))


def _items(program: Program) -> Iterator[Step | _Rule]:
    steps = iter(program.steps)
    for step in steps:
        if isinstance(step, Note) and step.rule is not None:
            rule = next(steps)
            assert isinstance(rule, Finish | Update) and rule.condition
            parts = _conjuncts(rule.condition)
            yield _Rule(step, rule, tuple(_bound(part, program.rules.precision) for part in parts))
        else:
            yield step


def _conjuncts(node: Node) -> list[Node]:
    if isinstance(node, Operation) and node.operator == "and":
        return [part for operand in node.operands for part in _conjuncts(operand)]
    return [node]


def _bound(node: Node, precision: str) -> _Bound:
    match node:
        case Operation(_, "not", [inner]):
            opposite = _bound(inner, precision)
            return opposite._replace(above=not opposite.above, node=node)
        case Operation(_, str(operator), [left, right]) if operator in COMPARISONS:
            match name_first(operator, left, right):
                # On a missing value both a comparison and its opposite are false.
                case sign, Variable(may_be_missing=False) as x, Constant(_, limit) if sign != "==":
                    if sign in ("<", ">="):
                        with np.errstate(all="ignore"):
                            limit = float(np.nextafter(np.array(limit, precision), -np.inf))
                    if math.isfinite(limit):
                        return _Bound(x, limit, sign in (">", ">="), node)
    return _Bound(_shape(node), 0.5, True, node)


def _shape(node: Node) -> Hashable:
    if isinstance(node, Operation):
        return (node.operator, *map(_shape, node.operands))
    return node.value if isinstance(node, Constant) else node


def _implies(known: _Bound, other: _Bound) -> bool:
    alike = known.subject == other.subject and known.above == other.above
    return alike and (known.limit >= other.limit if known.above else known.limit <= other.limit)


def _arrange(rules: Sequence[_Rule], in_order: bool, depth: int = 0) -> list[Step]:
    steps: list[Step] = []
    position = 0
    while position < len(rules):
        length, test = _best_split(rules, position, in_order) if depth < _MAX_DEPTH else (1, None)
        run = rules[position : position + length]
        position += length
        if test:
            steps += [Note(""), _branch(run, test, in_order, depth)]
            continue
        for note, step, bounds in run:
            condition = operation("and", *(bound.node for bound in bounds)) if bounds else None
            steps += [note, replace(step, condition=condition)]
            if condition is None and isinstance(step, Finish):
                return steps
    return steps


def _branch(run: Sequence[_Rule], test: _Bound, in_order: bool, depth: int) -> Branch:
    opposite = test._replace(above=not test.above)
    sides: dict[bool, list[_Rule]] = {True: [], False: []}
    for rule in run:
        holds = any(_implies(bound, test) for bound in rule.bounds)
        sides[holds].append(rule.given(test if holds else opposite))
    return Branch(
        test.node, *(tuple(_arrange(side, in_order, depth + 1)) for side in sides.values())
    )


def _best_split(rules: Sequence[_Rule], start: int, in_order: bool) -> tuple[int, _Bound | None]:
    """The longest run from `start` that one test divides, and that test.

    Among equals it is the test that saves most or, with `in_order`, that moves the fewest rules,
    which finds a tree's own root.
    Without a test, the number of rules to leave as they are before trying again.
    """
    best, best_test, searched = (0,), None, 0
    for subject in dict.fromkeys(bound.subject for bound in rules[start].bounds):
        following = (rules[index] for index in range(start, len(rules)))
        bounded = takewhile(lambda r, s=subject: any(b.subject == s for b in r.bounds), following)
        run = list(islice(bounded, _LONGEST_RUN))
        searched = max(searched, len(run))
        if len(run) < 2:
            continue
        own = [bound for rule in run for bound in rule.bounds if bound.subject == subject]
        tests = list({bound.limit: bound for bound in reversed(own)}.values())
        limits = np.array([[test.limit] for test in tests])
        lows, highs = np.array([rule.interval(subject) for rule in run]).T
        inside = np.logical_and.accumulate((highs <= limits) | (lows >= limits), axis=1)
        lengths, below = inside.sum(axis=1), (inside & (highs <= limits)).sum(axis=1)
        saved = (inside & ((highs == limits) | (lows == limits))).sum(axis=1) - 1
        smaller_side = np.minimum(below, lengths - below)
        turns = (np.diff(highs <= limits, axis=1) & inside[:, 1:]).sum(axis=1).clip(1) * in_order
        for index in np.flatnonzero((saved > 0) | ((saved == 0) & (smaller_side > 0))):
            merit = (lengths[index], -turns[index], saved[index], smaller_side[index])
            if merit > best:
                best, best_test = merit, tests[index]
    return (int(best[0]), best_test) if best_test else (1 + searched // 8, None)
