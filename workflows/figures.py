"""How well rules did on labelled rows, whether those were held out or come from another file."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..trainer.confidence import interval


@dataclass(frozen=True)
class VerdictFigures:
    labels: tuple[str, ...]
    verdicts: tuple[str, ...]
    confusion: np.ndarray
    """Rows are labels and columns verdicts; the last column is undecided."""
    right: np.ndarray
    """The index of each label's right verdict, or -1 if it has none."""
    good: int | None
    """The index of the verdict that passes a part, if that is known."""

    def as_json(self) -> dict[str, Any]:
        sizes, undecided = self.confusion.sum(axis=1), self.confusion[:, -1]
        right = self.confusion[np.arange(len(sizes)), self.right] * (self.right >= 0)
        present = np.flatnonzero(sizes)
        return {
            "rows": int(sizes.sum()),
            "undecided": int(undecided.sum()),
            "accuracy": float(right.sum() / sizes.sum()),
            "balanced_accuracy": float(np.mean(right[present] / sizes[present])),
            "classes": [
                {
                    "label": self.labels[index],
                    "rows": int(sizes[index]),
                    "wrong": int(sizes[index] - right[index] - undecided[index]),
                    "undecided": int(undecided[index]),
                    "error_rate": float(1 - right[index] / sizes[index]),
                }
                for index in present
            ],
            "labels": list(self.labels),
            "verdicts": list(self.verdicts),
            "right": self.right.tolist(),
            "confusion": self.confusion.tolist(),
            **self._pass_and_fail(),
        }

    def _pass_and_fail(self) -> dict[str, Any]:
        if self.good is None:
            return dict.fromkeys(("good", "escapes", "false_rejects"))
        is_good = self.right == self.good
        good, bad = self.confusion[is_good].sum(axis=0), self.confusion[~is_good].sum(axis=0)
        return {
            "good": self.verdicts[self.good],
            "escapes": _rate(int(bad[self.good]), bad),
            "false_rejects": _rate(int(good[:-1].sum() - good[self.good]), good),
        }


def _rate(count: int, verdicts: np.ndarray) -> dict[str, Any]:
    total = int(verdicts.sum())
    low, high = interval(count, total)
    counts = {"count": count, "total": total, "undecided": int(verdicts[-1])}
    return counts | {"rate": count / total if total else None, "low": low, "high": high}


class NumberFigures:
    """A regression's errors, gathered piece by piece. No square is kept, since it may overflow."""

    def __init__(self) -> None:
        self._rows = self._decided = 0
        self._mean = self._spread = self._mean_error = self._rms_error = self._largest_error = 0.0

    @np.errstate(all="ignore")
    def add(self, true: np.ndarray, predicted: np.ndarray) -> None:
        """`predicted` is NaN where a row is undecided."""
        self._rows += len(true)
        decided = ~np.isnan(predicted)
        if not decided.any():
            return
        true, predicted = true[decided], predicted[decided].astype(float)
        unit = float(max(abs(true).max(), abs(predicted).max())) or 1.0
        true, errors = true / unit, abs(predicted / unit - true / unit)
        self._decided += len(true)
        new = len(true) / self._decided
        old, shift = 1 - new, float(true.mean()) * unit - self._mean

        def pooled(before: float, values: np.ndarray) -> float:
            return math.hypot(old**0.5 * before, float(new * np.mean(values**2)) ** 0.5 * unit)

        # Shifted first, so that equal numbers have a spread of exactly 0.
        spread = pooled(self._spread, true - true[0] - np.mean(true - true[0]))
        self._spread = math.hypot(spread, (old * new) ** 0.5 * shift)
        self._mean += new * shift
        self._rms_error = pooled(self._rms_error, errors)
        self._mean_error = old * self._mean_error + new * float(errors.mean()) * unit
        self._largest_error = max(self._largest_error, float(errors.max()) * unit)

    def as_json(self) -> dict[str, Any]:
        varies = self._spread > 1e-15 * abs(self._mean)
        ratio = self._rms_error / self._spread if varies else math.nan
        errors = {
            "r2": 1 - ratio * ratio,
            "rms_error": self._rms_error,
            "mean_error": self._mean_error,
            "largest_error": self._largest_error,
        }
        known = {k: v if self._decided and math.isfinite(v) else None for k, v in errors.items()}
        return {"rows": self._rows, "undecided": self._rows - self._decided} | known


Figures: TypeAlias = VerdictFigures | NumberFigures
