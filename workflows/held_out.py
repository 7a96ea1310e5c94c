"""Estimate error rates on rows that the learner did not see."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ..runtime import Model
from ..runtime.tables import Table
from ..trainer.evolution import watching
from ..trainer.features import Feature
from ..trainer.judging import as_classes
from ..trainer.labels import Labels
from ..trainer.lessons import NothingToLearn, Proposal
from ..trainer.settings import Settings

FOLDS = 5
# A fifth of this many rows measures well enough, and the other folds would only take time.
_ROWS_FOR_ONE_FOLD = 100_000


@dataclass(frozen=True)
class HeldOutVerdicts:
    verdicts: tuple[str, ...]
    confusion: np.ndarray
    """Rows are true labels and columns verdicts; the last column is undecided."""
    folds: int

    def as_json(self) -> dict[str, Any]:
        sizes, right = self.confusion.sum(axis=1), self.confusion.diagonal()
        present = np.flatnonzero(sizes)
        return {
            "folds": self.folds,
            "rows": int(sizes.sum()),
            "undecided": int(self.confusion[:, -1].sum()),
            "accuracy": float(right.sum() / sizes.sum()),
            "balanced_accuracy": float(np.mean(right[present] / sizes[present])),
            "classes": [
                {
                    "label": self.verdicts[index],
                    "rows": int(sizes[index]),
                    "wrong": int(sizes[index] - right[index] - self.confusion[index, -1]),
                    "undecided": int(self.confusion[index, -1]),
                    "error_rate": float(1 - right[index] / sizes[index]),
                }
                for index in present
            ],
            "confusion": self.confusion.tolist(),
        }


@dataclass(frozen=True)
class HeldOutNumbers:
    true: np.ndarray
    predicted: np.ndarray
    """NaN where a row is undecided."""
    folds: int

    def as_json(self) -> dict[str, Any]:
        decided = ~np.isnan(self.predicted)
        counts = {"folds": self.folds, "rows": len(decided), "undecided": int(np.sum(~decided))}
        if not decided.any():
            return counts | dict.fromkeys(("r2", "rms_error", "mean_error", "largest_error"))
        # In this unit no square can overflow.
        unit = float(abs(self.true).max()) or 1.0
        true = self.true[decided] / unit
        errors = abs(self.predicted[decided] / unit - true)
        return counts | {
            "r2": float(1 - np.mean(errors**2) / true.var()) if true.var() else None,
            "rms_error": float(np.mean(errors**2) ** 0.5) * unit,
            "mean_error": float(errors.mean()) * unit,
            "largest_error": float(errors.max()) * unit,
        }


HeldOut: TypeAlias = HeldOutVerdicts | HeldOutNumbers


def for_each_run(settings: Settings, labels: Labels) -> Settings:
    """The whole table and each fold get equal time, so that the folds measure what is shipped."""
    runs = 1 + _fold_count(labels)
    return replace(settings, time_limit=settings.time_limit and settings.time_limit / runs)


def _fold_count(labels: Labels) -> int:
    rows = len(labels.classes)
    return 1 if rows > _ROWS_FOR_ONE_FOLD else min(FOLDS, rows)


def over_folds(
    labels: Labels, seed: int, judges: int, predict: Callable[[np.ndarray], Any]
) -> list[HeldOut] | None:
    """`predict` gives each judge's classes or numbers for the rows that it is to keep out.

    The result is None if Ctrl-C came before the end.
    """
    fold_of, folds = labels.folds(FOLDS, np.random.default_rng(seed)), _fold_count(labels)
    predicted = np.full((judges, len(fold_of)), -1 if labels.verdicts else np.nan)
    with watching(searches=False) as watch:
        for fold in range(folds):
            if not watch.interrupted:
                watch.stage, held = f"Fold {fold + 1} of {folds}: ", fold_of == fold
                with suppress(NothingToLearn):
                    predicted[:, held] = predict(held)
    judged = fold_of < folds
    scores = [_scored(labels.rows(judged), each[judged], folds) for each in predicted]
    return None if watch.interrupted else scores


def _scored(labels: Labels, predicted: np.ndarray, folds: int) -> HeldOut:
    if labels.numbers is not None:
        return HeldOutNumbers(labels.numbers, predicted, folds)
    confusion = np.zeros((len(labels.verdicts), len(labels.verdicts) + 1), int)
    np.add.at(confusion, (labels.classes, predicted), 1)
    return HeldOutVerdicts(labels.verdicts, confusion, folds)


def cross_validate(
    table: Table,
    features: Sequence[Feature],
    labels: Labels,
    teach: Callable[[Sequence[Feature], Labels], Proposal],
    seed: int,
) -> HeldOut | None:
    """Each row is judged, from its own cells, by rules learned from the other folds."""

    def predict(held: np.ndarray) -> np.ndarray:
        rules = teach([f.rows(~held) for f in features], labels.rows(~held)).rules
        results = Model(rules).evaluate({i.column: table[i.column][held] for i in rules.inputs})
        return results.scores[:, 0] if rules.output else as_classes(rules, results.verdict, labels)

    scores = over_folds(labels, seed, 1, predict)
    return scores[0] if scores else None
