"""The stretches of a value that lie between its fuzzy terms."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from .formulas import SHAPES
from .model import Chain, Comparison, Term, terms_by_subject


class _Edge(NamedTuple):
    at: float
    is_step: bool
    """A flank of no width, so that the term holds on the edge itself."""


def term_gaps(terms: Sequence[Term]) -> Iterator[tuple[Term, Term, Chain]]:
    """Each stretch between two terms of a value that no term covers, after those two."""
    for of_one_value in terms_by_subject(terms).values():
        yield from _gaps_of_one_value(of_one_value)


def _gaps_of_one_value(terms: Sequence[Term]) -> Iterator[tuple[Term, Term, Chain]]:
    ordered = sorted(terms, key=lambda term: (_start(term).at, not _start(term).is_step))
    farthest = accumulate(ordered, lambda so_far, term: max(so_far, term, key=_end))
    for below, above in zip(farthest, ordered[1:], strict=False):
        low, high = _end(below), _start(above)
        if low.at < high.at or (low.at == high.at and not (low.is_step or high.is_step)):
            lower = Comparison(low.at, "<" if low.is_step else "<=", above.subject)
            upper = Comparison(above.subject, "<" if high.is_step else "<=", high.at)
            yield below, above, Chain((lower, upper))


def _start(term: Term) -> _Edge:
    flank = term.corners[SHAPES[term.shape][0]]
    return _Edge(flank[0], flank[0] == flank[1]) if flank else _Edge(-math.inf, True)


def _end(term: Term) -> _Edge:
    flank = term.corners[SHAPES[term.shape][1]]
    return _Edge(flank[1], flank[0] == flank[1]) if flank else _Edge(math.inf, True)
