"""Hints that tell the solver which values of an artifact are those of the reference.

Each hint is true whatever is paired: the same operation on equal operands gives equal results. A
wrong guess therefore costs time, and never makes a wrong proof.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import z3

from ...review.floats import Step
from ...review.ordering import equality_fact
from ...review.wholes import Truth, Whole, all_of


def paired_steps(reference: Iterable[Step], artifact: Iterable[Step]) -> Iterator[Truth]:
    by_shape: dict[object, list[Step]] = defaultdict(list)
    for step in reference:
        by_shape[step.sign, step.result.algebra, step.result.shape].append(step)
    for step in artifact:
        for twin in by_shape[step.sign, step.result.algebra, step.result.shape]:
            yield equality_fact(step, twin)


def paired_sums(
    reference: Iterable[Whole],
    artifact: Iterable[Whole],
    seem_equal: Callable[[Truth, Truth], bool],
) -> Iterator[Truth]:
    """Without these the solver would try every subset of the rules that add to a total."""
    by_points: dict[object, list[Whole]] = defaultdict(list)
    for whole in _distinct(reference):
        by_points[_points(whole)].append(whole)
    for whole in _distinct(artifact):
        twins = by_points[_points(whole)]
        if any(twin.term.eq(whole.term) for twin in twins):
            continue
        for twin in twins:
            if pairs := _pairs(twin, whole, seem_equal):
                yield z3.Implies(all_of(one == other for one, other in pairs), twin == whole)
                break


def _distinct(sums: Iterable[Whole]) -> Iterable[Whole]:
    return {whole.term.get_id(): whole for whole in sums if len(whole.parts) > 1}.values()


def _points(whole: Whole) -> object:
    return whole.start, *sorted(points for _, points in whole.parts)


def _pairs(
    one: Whole, other: Whole, seem_equal: Callable[[Truth, Truth], bool]
) -> list[tuple[Truth, Truth]] | None:
    """The C may test neighbouring rules in another order."""
    pairs, unpaired = [], dict(enumerate(other.parts))
    for holds, points in one.parts:
        fitting = (
            at
            for at, (truth, worth) in unpaired.items()
            if worth == points and seem_equal(holds, truth)
        )
        if (found := next(fitting, None)) is None:
            return None
        pairs.append((holds, unpaired.pop(found)[0]))
    return pairs
