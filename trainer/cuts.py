"""The best single bound for a box, from histograms of what its rows have at stake."""

from typing import NamedTuple

import numpy as np

from .binning import BINS, MISSING, UNLISTED, Binned
from .drafts import ABSENT, AMONG, AT_MOST
from .kernels import kernel

# How a cut is scored: by the weight it wins, or by one of two measures that look further ahead.
NET_GAIN, INFORMATION, SEPARATION = range(3)


class Cut(NamedTuple):
    """One side of a box. `cost` is the number of conditions that it prints as."""

    feature: int
    kind: int
    cost: int
    bins: np.ndarray
    """Whether each bin is inside."""
    rows: np.ndarray
    """Whether each training row is inside."""
    merit: float


def best_cut(
    table: Binned,
    inside: np.ndarray,
    stakes: np.ndarray,
    measure: int,
    price: float,
    most_cost: int,
    anchor: int = -1,
) -> Cut | None:
    """The cut that best narrows the rows `inside`, if any beats no cut at all.

    A stake is what covering a row wins or loses. `price` is charged for each condition. The
    `anchor` row, if there is one, stays inside.
    """
    bins = np.zeros(BINS, np.bool_)
    feature, kind, cost, merit = _search(
        table.by_row, table.counts, table.is_category, table.is_optional,
        inside, stakes, measure, price, most_cost, anchor, bins,
    )  # fmt: skip
    if feature < 0:
        return None
    return Cut(feature, kind, cost, bins, _look_up(bins, table.by_feature[feature]), merit)


@kernel()
def total(values: np.ndarray, rows: np.ndarray) -> float:
    """The sum of the chosen values, in an order that is the same on every processor."""
    sums = np.zeros(8)
    for row in range(len(rows)):
        sums[row & 7] += values[row] * rows[row]
    return sums.sum()


@kernel()
def _look_up(bins: np.ndarray, codes: np.ndarray) -> np.ndarray:
    rows = np.empty(len(codes), np.bool_)
    for row in range(len(codes)):
        rows[row] = bins[codes[row]]
    return rows


@kernel(error_model="numpy", inline="always")
def _merit(measure: int, won: float, lost: float, all_won: float, all_lost: float) -> float:
    if measure == NET_GAIN:
        return (won - lost) - (all_won - all_lost)
    excess = won * all_lost - lost * all_won
    kept, everything = won + lost, all_won + all_lost
    if excess <= 1e-9 * won * all_lost or kept >= everything:
        return 0.0
    if measure == INFORMATION:
        return won * np.log(won * everything / (kept * all_won))
    return excess * excess / (kept * (everything - kept) * everything)


@kernel(error_model="numpy")
def _search(
    codes: np.ndarray,
    counts: np.ndarray,
    is_category: np.ndarray,
    is_optional: np.ndarray,
    inside: np.ndarray,
    stakes: np.ndarray,
    measure: int,
    price: float,
    most_cost: int,
    anchor: int,
    best_bins: np.ndarray,
) -> tuple[int, int, int, float]:
    width = codes.shape[1]
    histograms = np.zeros((2, width, BINS))
    totals = np.zeros(2)
    for row in np.flatnonzero(inside):
        side, weight = int(stakes[row] < 0), abs(stakes[row])
        totals[side] += weight
        histogram = histograms[side]
        for feature in range(width):
            histogram[feature, codes[row, feature]] += weight
    all_won, all_lost = totals[0], totals[1]
    best = (-1, 0, 0, 1e-12)
    ascending = np.arange(BINS)
    for feature in range(width):
        wins, losses, count = histograms[0, feature], histograms[1, feature], counts[feature]
        order = ascending
        if is_category[feature]:
            # The best set of categories is a prefix or a suffix in the order of their purity.
            purity = (wins[:count] + 1e-15) / (wins[:count] + losses[:count] + 2e-15)
            order = np.argsort(-purity, kind="mergesort")
        known_won, known_lost = all_won - wins[MISSING], all_lost - losses[MISSING]
        if not is_category[feature]:
            known_won, known_lost = known_won - wins[UNLISTED], known_lost - losses[UNLISTED]
        has_gaps = is_optional[feature] and wins[MISSING] + losses[MISSING] > 0
        anchor_code = codes[anchor, feature] if anchor >= 0 else -1
        for backward in range(2 if is_category[feature] else 1):
            won, lost, anchor_passed = 0.0, 0.0, False
            # Step 0 passes no bin, which gives the tests for absence and presence.
            for step in range(0 if has_gaps else 1, count):
                if step > 0:
                    code = order[count - step if backward else step - 1]
                    anchor_passed |= code == anchor_code
                    if wins[code] == 0 and losses[code] == 0:
                        continue
                    won, lost = won + wins[code], lost + losses[code]
                for variant in range(4 if has_gaps else 2):
                    rest, gaps = variant & 1, variant >> 1
                    if is_category[feature] and step > 0 and rest != backward:
                        continue
                    cost = (step if is_category[feature] else min(step, 1)) + gaps
                    if step == 0:
                        cost = 1 if rest != gaps else most_cost + 1
                    keeps_anchor = gaps == 1 if anchor_code == MISSING else anchor_passed != rest
                    if cost > most_cost or (anchor >= 0 and not keeps_anchor):
                        continue
                    kept_won = (known_won - won if rest else won) + gaps * wins[MISSING]
                    kept_lost = (known_lost - lost if rest else lost) + gaps * losses[MISSING]
                    merit = _merit(measure, kept_won, kept_lost, all_won, all_lost) - price * cost
                    if merit > best[3] + 1e-13:
                        kind = (AMONG if is_category[feature] else AT_MOST) + rest
                        best = (feature, kind if step else ABSENT + rest, cost, merit)
                        best_bins[:] = rest
                        for passed in range(step):
                            best_bins[order[count - 1 - passed if backward else passed]] = not rest
                        best_bins[UNLISTED] = rest and is_category[feature]
                        best_bins[MISSING] = gaps
    return best
