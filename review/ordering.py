"""Rounding keeps order: facts that tie results of the same operation, or term, together.

They settle that a raised limit, bias or certainty moves verdicts one way only, for which the exact
definitions are too slow.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
import z3

from ..rulelang.formulas import SHAPES, membership
from ..rulelang.model import Term
from ..runtime.algebra import OnColumns
from ..runtime.evaluator import OPERATORS
from .deadline import Deadline
from .floats import Step
from .symbols import Float
from .wholes import Truth, all_of, any_of, negated


class Degree(NamedTuple):
    term: Term
    reading: Float
    result: Float


def flank_facts(degree: Degree, inner_points: int) -> Iterator[Truth]:
    """A flank never turns back, so its degrees at a few points bound it in between."""
    term, reading, result = degree
    real, columns = result.algebra.real, OnColumns(result.algebra.precision)
    for flank, is_rising in zip(SHAPES[term.shape], (True, False), strict=True):
        corners = [columns.real(corner) for corner in term.corners[flank]]
        if not corners or corners[0] == corners[1]:
            continue
        foot, top = corners if is_rising else reversed(corners)
        inner = np.linspace(float(foot), float(top), inner_points + 2)[1:]
        points = columns.convert(np.array([np.nextafter(foot, top), *inner]))
        precedes = OPERATORS["<=" if is_rising else ">="]
        for point, height in zip(points, membership(columns, term, points), strict=True):
            is_higher = all_of([precedes(real(point), reading), precedes(reading, real(top))])
            yield z3.Implies(is_higher, result >= real(height))
            yield z3.Implies(precedes(reading, real(point)), result <= real(height))


def order_facts(steps: Iterable[Step], deadline: Deadline) -> Iterator[Truth]:
    """For steps that share an operand, and for those that could be strengths of rules."""
    kin: dict[tuple[Any, ...], list[Step]] = defaultdict(list)
    for step in map(_constant_last, steps):
        kin[step.sign, "left", step.left.bits.get_id()].append(step)
        kin[step.sign, "right", step.right.bits.get_id()].append(step)
        if step.sign == "*" and step.right.constant is not None and 0 < step.right.constant <= 1:
            kin["certainty", step.result.algebra.precision].append(step)
    for one, other in (pair for group in kin.values() for pair in permutations(group, 2)):
        deadline.check()
        for premise in _premises(one, other):
            yield z3.Implies(premise, negated(one.result > other.result))


def equality_facts(steps: Iterable[Step], deadline: Deadline) -> Iterator[Truth]:
    """Steps of one shape give the same where they are given the same, as beside a new default."""
    alike: dict[frozenset[int], list[Step]] = defaultdict(list)
    for step in steps:
        alike[step.result.shape].append(step)
    for one, other in (pair for group in alike.values() for pair in combinations(group, 2)):
        deadline.check()
        if one.sign == other.sign and one.result.algebra is other.result.algebra:
            yield equality_fact(one, other)


def equality_fact(one: Step, other: Step) -> Truth:
    """The same operation on equal operands gives equal results."""
    sign, left, right, result = one
    orders = [(left, right), (right, left)][: 1 + (sign in "+*")]
    alike = any_of(all_of([a.is_like(other.left), b.is_like(other.right)]) for a, b in orders)
    # Only a quotient can tell +0 from -0.
    cause = all_of([alike, negated(right.is_zero)]) if sign == "/" else alike
    return z3.Implies(cause, result.is_like(other.result))


def _constant_last(step: Step) -> Step:
    is_turned = step.sign in "+*" and step.left.constant is not None
    return step._replace(left=step.right, right=step.left) if is_turned else step


def _premises(one: Step, other: Step) -> Iterator[Truth]:
    """Each puts the exact result of `one` at or below that of `other`, unless either is NaN."""
    zero, rises = one.result.algebra.real(0), one.left <= other.left
    if one.sign in "+-":
        lower, upper = (one, other) if one.sign == "+" else (other, one)
        yield all_of([rises, lower.right <= upper.right])
    elif one.right.bits.eq(other.right.bits):
        yield all_of([rises, one.right > zero])
        yield all_of([one.left >= other.left, one.right < zero])
    else:
        lower, upper = (one, other) if one.sign == "*" else (other, one)
        yield all_of([zero <= one.left, rises, zero < lower.right, lower.right <= upper.right])
