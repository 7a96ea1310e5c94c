"""Turn the crisp cuts that histograms propose into a few shared terms for each input."""

from collections.abc import Hashable, Sequence
from itertools import count

import numpy as np

from ..binning import Binned
from ..cuts import Cut
from ..drafts import AMONG, AT_MOST, Limit
from ..scales import Scale
from .course import Course
from .network import FALLING, RISING, Network, Term, Unit, crisp_term, narrowest, reach_of

# For each shape, the names of an input's terms from low to high, by how many it has.
NAMES = {
    "falling": [["low"], ["very_low", "low"]],
    "trapezoid": [["medium"]],
    "rising": [["high"], ["high", "very_high"]],
}
# A new flank spans this share of the bins on either side of its cut.
_SPAN = 0.125
# A cut within this many widths of the middle of an existing flank shares that term.
_NEAR = 0.5

# For each side of a term, the foot and the top.
_Flanks = dict[int, tuple[float, float]]


class TermMaker:
    def __init__(self, table: Binned, scales: Sequence[Scale], course: Course) -> None:
        self._table, self._scales, self._course = table, scales, course
        self._numbers = count()
        self._crisp: dict[Limit, Term] = {}

    def narrowed(self, network: Network, unit: Unit, cuts: Sequence[Cut]) -> Network:
        """The network with one more rule: `unit`, which must also pass the cuts."""
        terms, weights = dict(network.terms), dict(zip(unit.terms, unit.weights, strict=True))
        for cut in cuts:
            if self._table.is_category[cut.feature]:
                limit = self._limit(cut)
                terms[limit], weights[limit] = self._crisp[limit], 1.0
                continue
            flanks = self._flank(cut)
            # A rule names an input once, so a bound from the other side makes its term a band.
            for key in [key for key in weights if terms[key].column == cut.feature]:
                del weights[key]
                flanks = _flanks_of(terms[key]) | flanks
                if all(key not in other.terms for other in network.units):
                    del terms[key]
            weights[self._shared(terms, cut.feature, flanks)] = 1.0
        unit = unit._replace(terms=tuple(weights), weights=tuple(weights.values()))
        return Network(terms, ()).with_units([*network.units, unit])

    def _limit(self, cut: Cut) -> Limit:
        feature, tops = self._table.features[cut.feature], self._table.tops[cut.feature]
        listed = tops[cut.bins[: len(tops)] == (cut.kind == AMONG)]
        limit = Limit(feature, cut.kind, categories=tuple(listed.tolist()))
        if limit not in self._crisp:
            signs = np.where(np.isnan(feature.values), np.nan, np.where(cut.rows, 1, -1))
            self._crisp[limit] = crisp_term(self._course.add_column(signs), cut.cost)
        return limit

    def _edges(self, column: int) -> np.ndarray:
        return self._scales[column].standard(self._table.tops[column])

    def _flank(self, cut: Cut) -> _Flanks:
        edges = self._edges(cut.feature)
        last_below = int(np.sum(cut.bins[: len(edges)] == (cut.kind == AT_MOST))) - 1
        readings = self._course.rows.columns[cut.feature]
        below, span = edges[last_below], int(_SPAN * len(edges))
        above = readings[readings > np.float32(below)].min(initial=edges[last_below + 1])
        middle = (below + float(above)) / 2
        low, high = edges.take([last_below - span, last_below + 1 + span], mode="clip")
        half = max(min(middle - low, high - middle), narrowest(middle))
        if cut.kind == AT_MOST:
            return {FALLING: (middle + half, middle - half)}
        return {RISING: (middle - half, middle + half)}

    def _shared(self, terms: dict[Hashable, Term], column: int, flanks: _Flanks) -> Hashable:
        """An existing term that is much the same, or else a new one, which is added."""
        shape = "trapezoid" if len(flanks) == 2 else "rising" if RISING in flanks else "falling"
        siblings = {key: term for key, term in terms.items() if term.column == column}
        distances = {
            key: _distance(_flanks_of(term), flanks)
            for key, term in siblings.items()
            if term.shape == shape
        }
        if distances:
            nearest = min(distances, key=distances.__getitem__)
            if distances[nearest] < _NEAR or len(distances) == len(NAMES[shape]):
                return nearest
        key, reach = next(self._numbers), reach_of(self._course.rows.columns[column])
        terms[key] = Term(column, shape, _corners(shape, flanks, list(siblings.values())), reach)
        return key


def _flanks_of(term: Term) -> _Flanks:
    corners = term.corners
    return {side: (corners[foot], corners[top]) for side, (foot, top) in term.flanks().items()}


def _distance(old: _Flanks, new: _Flanks) -> float:
    """How far apart their middles lie, in widths of the old flanks."""
    return max(
        abs(sum(new[side]) - foot - top) / 2 / abs(top - foot) for side, (foot, top) in old.items()
    )


def _corners(shape: str, flanks: _Flanks, siblings: Sequence[Term]) -> tuple[float, ...]:
    """No reading may be fully low and fully high, so a top gives way and its flank widens."""
    order = list(NAMES)
    lower = [t for t in siblings if order.index(t.shape) < order.index(shape)]
    upper = [t for t in siblings if order.index(t.shape) > order.index(shape)]
    floor = max((_flanks_of(term)[FALLING][1] for term in lower), default=-np.inf)
    ceiling = min((_flanks_of(term)[RISING][1] for term in upper), default=np.inf)
    tops = {side: top for side, (_, top) in flanks.items()}
    if len(tops) == 2 and tops[RISING] > tops[FALLING]:
        tops = dict.fromkeys(tops, sum(tops.values()) / 2)
    corners: list[float] = []
    for side in sorted(flanks):
        top, (old_foot, old_top) = min(max(tops[side], floor), ceiling), flanks[side]
        sign = 1 if side == RISING else -1
        width = max(sign * (2 * top - old_foot - old_top), abs(old_top - old_foot) / 4)
        corners += [top - width, top] if side == RISING else [top, top + width]
    return tuple(corners)
