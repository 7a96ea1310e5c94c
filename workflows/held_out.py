"""Estimate error rates on rows that the learner did not see."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime import Model
from ..runtime.tables import Table
from ..trainer.features import Feature
from ..trainer.judging import as_classes
from ..trainer.labels import Labels
from ..trainer.lessons import NothingToLearn, Proposal

FOLDS = 5
# A fifth of this many rows measures well enough, and the other folds would only take time.
_ROWS_FOR_ONE_FOLD = 100_000


@dataclass(frozen=True)
class HeldOut:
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


def cross_validate(
    table: Table,
    features: Sequence[Feature],
    labels: Labels,
    teach: Callable[[Sequence[Feature], Labels], Proposal],
    seed: int,
) -> HeldOut:
    """Each row is judged, from its own cells, by rules learned from the other folds."""
    classes, count = labels.classes, len(labels.verdicts)
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    # Dealt out class by class, which also serves a class with fewer rows than there are folds.
    fold_of = np.empty(len(classes), int)
    fold_of[shuffled[np.argsort(classes[shuffled], kind="stable")]] = (
        np.arange(len(classes)) % FOLDS
    )
    confusion = np.zeros((count, count + 1), int)
    folds = 1 if len(classes) > _ROWS_FOR_ONE_FOLD else min(FOLDS, len(classes))
    for fold in range(folds):
        held = fold_of == fold
        verdicts = np.full(held.sum(), -1)
        with suppress(NothingToLearn):
            rules = teach([f.rows(~held) for f in features], labels.rows(~held)).rules
            cells = {item.column: table[item.column][held] for item in rules.inputs}
            verdicts = as_classes(rules, Model(rules).evaluate(cells).verdict, labels)
        np.add.at(confusion, (classes[held], verdicts), 1)
    return HeldOut(labels.verdicts, confusion, folds)
