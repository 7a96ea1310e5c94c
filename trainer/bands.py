"""Guard bands: the limits in a condition, each moved past a share of the readings."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import Chain, Comparison, Condition, Junction, Outside
from ..rulelang.numbers import LARGEST
from ..runtime.algebra import OnColumns
from ..runtime.evaluator import Evaluator
from .thresholds import threshold_in


def with_limits(condition: Condition, move: Callable[[str, float, int], float]) -> Condition:
    """`move` is given a value's name, a limit on it, and the sign of a move that takes in more."""
    match condition:
        case Junction(word, parts):
            return Junction(word, tuple(with_limits(part, move) for part in parts))
        case Chain((Comparison(float(low), sign, str(name)), Comparison(_, other, float(high)))):
            low, high = move(name, low, -1), move(name, high, 1)
            return Chain((Comparison(min(low, high), sign, name), Comparison(name, other, high)))
        case Outside(name, float(low), float(high)):
            low, high = move(name, low, 1), move(name, high, -1)
            return Outside(name, min(low, high), high)
        case Comparison(str(name), sign, float(limit)):
            return Comparison(name, sign, move(name, limit, 1 if "<" in sign else -1))
    return condition


class Bands:
    def __init__(self, rules: RuleSet, readings: np.ndarray) -> None:
        """`readings` has one row for each input."""
        with np.errstate(all="ignore"):
            evaluator = Evaluator(rules, OnColumns(rules.precision))
            values = evaluator.values(readings.astype(rules.precision))[0]
        self._values = {v.name: x for v, x in zip(rules.values, values, strict=True)}
        self._rules, self._gaps = rules, cache(self._find_gaps)

    def widened(self, condition: Condition, share: float) -> Condition:
        """It holds for more rows, or for fewer if the share is negative. Categories stay."""
        return with_limits(condition, lambda name, limit, way: self.moved(name, limit, way * share))

    def moved(self, name: str, limit: float, share: float, less: str | None = None) -> float:
        """Up past at most this share of a value's readings, or of its lead over another."""
        edges, below = self._gaps(name, less)
        if not len(edges) or not share:
            return limit
        old = int(np.searchsorted(edges[1:-1], limit, "right"))
        if share > 0:
            new = int(np.searchsorted(below, below[old] + share, "right")) - 1
        else:
            new = int(np.searchsorted(below, below[old] + share))
        gap = float(edges[new]), float(edges[new + 1])
        return limit if new == old else threshold_in(gap, self._rules.precision)

    def _find_gaps(self, name: str, less: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The different readings, with one more beyond each end, and the share up to each."""
        values = self._values[name].astype(float) - (self._values[less] if less else 0)
        edges, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        if not len(edges):
            return edges, edges
        width = edges[-1] / 2 - edges[0] / 2 or abs(edges[0]) / 2 or 1.0
        edges = np.concatenate([[edges[0] - width], edges, [edges[-1] + width]])
        largest = LARGEST[self._rules.precision]
        return edges.clip(-largest, largest), np.append(0, counts.cumsum() / counts.sum())
