"""The best clause on each feature, from histograms."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..binning import BINS, MISSING, UNLISTED, Binned
from ..drafts import ABSENT, AMONG, AT_MOST
from ..kernels import kernel
from .clauses import Clause

_LANES = 4
# So many features' histograms stay in the cache. The odd length keeps them on different lines.
_AT_ONCE, _LENGTH = 16, BINS + 5


class Offers(NamedTuple):
    gains: np.ndarray
    kinds: np.ndarray
    codes: np.ndarray

    def best(self, count: int, tolls: np.ndarray) -> list[tuple[float, Clause]]:
        """Those that gain anything, ranked by what is left after each feature's toll."""
        ranked = (tolls - self.gains).argsort(kind="stable")[:count].tolist()
        return [
            (
                gain - tolls.item(feature),
                Clause(feature, self.kinds.item(feature), self.codes.item(feature)),
            )
            for feature in ranked
            if (gain := self.gains.item(feature)) > 0
        ]


class Moments(NamedTuple):
    by_row: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, slopes: np.ndarray, curvatures: np.ndarray) -> "Moments":
        """From those of the loss, with one row for each score."""
        by_kind = np.concatenate([slopes, curvatures])
        by_row = np.zeros((slopes.shape[1], -(-len(by_kind) // _LANES) * _LANES), np.float32)
        by_row[:, : len(by_kind)] = by_kind.T
        return cls(by_row, by_kind.sum(axis=1))


def by_newton_gain(table: Binned, inside: np.ndarray, moments: Moments, ridge: float) -> Offers:
    """What a rule would gain that covers the rows `inside` for which the clause holds."""
    columns = table.by_row, table.counts, table.is_category, table.is_optional
    return Offers(*_offers(*columns, inside, *moments, ridge))


def by_stakes(table: Binned, inside: np.ndarray, stakes: np.ndarray) -> Offers:
    """The sum of the stakes of the rows `inside` for which the clause holds."""
    return by_newton_gain(table, inside, Moments(stakes[:, None], stakes[:1]), 0.0)


def _type_lanes(_: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Four neighbours in one addition, at flat positions. The compiler does not find this."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def lanes(which: int) -> Any:
            array = context.make_array(signature.args[which])(context, builder, arguments[which])
            first = builder.gep(array.data, [arguments[which + 1]])
            return builder.bitcast(first, ir.VectorType(ir.FloatType(), _LANES).as_pointer())

        loaded = [builder.load(lanes(which), align=4) for which in (0, 2)]
        builder.store(builder.fadd(*loaded), lanes(0), align=4)

    return types.void(target, to, source, start), generate


_add_lanes: Any = intrinsic(_type_lanes)


@kernel(nogil=True, error_model="numpy")
def _offers(
    table: np.ndarray,
    counts: np.ndarray,
    is_category: np.ndarray,
    is_optional: np.ndarray,
    inside: np.ndarray,
    moments: np.ndarray,
    totals: np.ndarray,
    ridge: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, size = np.empty(len(inside) + 1, np.uint32), 0
    for row in range(len(inside)):
        rows[size] = row
        size += inside[row]
    gains = np.empty(len(counts))
    kinds, codes = np.empty(len(counts), np.int64), np.empty(len(counts), np.int64)
    histograms = np.empty((_AT_ONCE, _LENGTH, moments.shape[1]), np.float32)
    sums, scores = np.empty((len(totals), 2 * BINS), np.float32), np.empty(2 * BINS, np.float32)
    for feature in range(len(counts)):
        if feature % _AT_ONCE == 0:
            _fill(histograms, table, counts, feature, rows[:size], moments)
        category = is_category[feature]
        ordinary = max(counts[feature] - (not category), 0)
        steps = ordinary + is_optional[feature]
        _sides(sums, histograms[feature % _AT_ONCE], counts[feature], ordinary, category)
        _score(scores, sums, 2 * steps, totals, np.float32(ridge))
        best, gain = 0, -np.inf
        for side in range(2 * steps):
            if scores[side] > gain:
                best, gain = side, scores[side]
        is_gap = best // 2 == ordinary
        gains[feature], codes[feature] = gain, MISSING if is_gap else best // 2
        kinds[feature] = (ABSENT if is_gap else AMONG if category else AT_MOST) + best % 2
    return gains, kinds, codes


@kernel(nogil=True)
def _fill(
    histograms: np.ndarray,
    table: np.ndarray,
    counts: np.ndarray,
    first: int,
    rows: np.ndarray,
    moments: np.ndarray,
) -> None:
    features, width = min(_AT_ONCE, len(counts) - first), moments.shape[1]
    for own in range(features):
        histograms[own, : counts[first + own]] = 0
        histograms[own, UNLISTED:BINS] = 0
    if width == 1:
        for row in rows:
            stake = moments[row, 0]
            for own in range(features):
                histograms[own, table[row, np.uintp(first + own)], 0] += stake
        return
    for row in rows:
        for lane in range(0, width, _LANES):
            for own in range(features):
                place = own * _LENGTH + table[row, np.uintp(first + own)]
                _add_lanes(histograms, place * width + lane, moments, row * width + lane)


@kernel(nogil=True, inline="always")
def _sides(
    sums: np.ndarray, histogram: np.ndarray, count: int, ordinary: int, is_category: bool
) -> None:
    """The sums for each clause and then its opposite. The test for absence comes last."""
    for moment in range(len(sums)):
        known = histogram[UNLISTED, moment] * is_category
        for code in range(count):
            known += histogram[code, moment]
            sums[moment, 2 * code] = histogram[code, moment] if is_category else known
        for code in range(ordinary):
            sums[moment, 2 * code + 1] = known - sums[moment, 2 * code]
        sums[moment, 2 * ordinary] = histogram[MISSING, moment]
        sums[moment, 2 * ordinary + 1] = known


@kernel(nogil=True, error_model="numpy", inline="always")
def _score(
    scores: np.ndarray, sums: np.ndarray, size: int, totals: np.ndarray, ridge: np.float32
) -> None:
    outputs = len(totals) // 2
    for side in range(size):
        scores[side] = 0 if outputs else sums[0, side]
    for output in range(outputs):
        slopes, curvatures = sums[output], sums[outputs + output]
        whole, per_whole = totals[output], np.float32(1) / totals[outputs + output]
        for side in range(size):
            # The start is free to move too, so only the contrast with the other rows counts.
            share = curvatures[side] * per_whole
            slope = slopes[side] - whole * share
            curvature = abs(curvatures[side] - curvatures[side] * share) + ridge
            scores[side] += slope * slope / (curvature + curvature)
