"""Estimate error rates on rows that the learner did not see."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from ..runtime import Model
from ..runtime.tables import Table
from ..trainer.evolution import watching
from ..trainer.features import Feature
from ..trainer.judging import as_classes
from ..trainer.labels import Labels
from ..trainer.lessons import NothingToLearn, Proposal
from ..trainer.parallel import in_parallel
from ..trainer.settings import Settings
from .figures import Figures, NumberFigures, VerdictFigures

FOLDS = 5
# A fifth of this many rows measures well enough, and the other folds would only take time.
_ROWS_FOR_ONE_FOLD, _GROUPS_FOR_ONE_FOLD = 100_000, 1_000


@dataclass(frozen=True)
class HeldOut:
    figures: Figures
    folds: int
    groups: int | None

    def as_json(self) -> dict[str, Any]:
        return {"folds": self.folds, "groups": self.groups} | self.figures.as_json()


def for_each_run(settings: Settings, labels: Labels) -> Settings:
    """The whole table and each fold get equal time, so that the folds measure what is shipped."""
    runs = 1 + _fold_count(labels)
    return replace(settings, time_limit=settings.time_limit and settings.time_limit / runs)


def _fold_count(labels: Labels) -> int:
    rows, groups = len(labels.classes), labels.group_count
    return 1 if rows > _ROWS_FOR_ONE_FOLD and groups > _GROUPS_FOR_ONE_FOLD else min(FOLDS, groups)


def over_folds(
    labels: Labels,
    settings: Settings,
    judges: int,
    predict: Callable[[np.ndarray], Any],
    good: str | None = None,
) -> list[HeldOut] | None:
    """`predict` gives each judge's classes or numbers for the rows that it is to keep out.

    `good` is the verdict that passes a part. The result is None if Ctrl-C came before the end.
    """
    fold_of, folds = labels.folds(FOLDS, np.random.default_rng(settings.seed)), _fold_count(labels)
    predicted = np.full((judges, len(fold_of)), -1 if labels.verdicts else np.nan)

    def judge(fold: int) -> Any:
        with watching(searches=False) as watch, suppress(NothingToLearn):
            watch.stage = f"Fold {fold + 1} of {folds}: "
            return predict(fold_of == fold)

    with watching(searches=False) as watch:
        wanted = takewhile(lambda _: not watch.interrupted, range(folds))
        for fold, result in enumerate(
            in_parallel(judge, wanted, settings.jobs if folds > 1 else 1)
        ):
            if result is not None:
                predicted[:, fold_of == fold] = result
    judged = fold_of < folds
    groups = None if labels.groups is None else labels.group_count
    scores = [_scored(labels.rows(judged), each[judged], good) for each in predicted]
    return None if watch.interrupted else [HeldOut(each, folds, groups) for each in scores]


def _scored(labels: Labels, predicted: np.ndarray, good: str | None) -> Figures:
    if labels.numbers is not None:
        figures = NumberFigures()
        figures.add(labels.numbers, predicted)
        return figures
    names = labels.verdicts
    confusion = np.zeros((len(names), len(names) + 1), int)
    np.add.at(confusion, (labels.classes, predicted), 1)
    passing = names.index(good) if good in names else None
    return VerdictFigures(names, names, confusion, np.arange(len(names)), passing)


def cross_validate(
    table: Table,
    features: Sequence[Feature],
    labels: Labels,
    teach: Callable[[Sequence[Feature], Labels], Proposal],
    settings: Settings,
    good: str | None,
    kept_verdicts: Sequence[str] = (),
) -> HeldOut | None:
    """Each row is judged, from its own cells, by rules learned from the other folds."""
    # Rules with kept verdicts may give one that no row has, which is wrong and not undecided.
    scored = labels._replace(verdicts=tuple(dict.fromkeys([*labels.verdicts, *kept_verdicts])))

    def predict(held: np.ndarray) -> np.ndarray:
        if labels.one_class and labels.classes[~held].all():
            raise NothingToLearn("every good part is held out")
        rules = teach([f.rows(~held) for f in features], labels.rows(~held)).rules
        results = Model(rules).evaluate({i.column: table[i.column][held] for i in rules.inputs})
        return results.scores[:, 0] if rules.output else as_classes(rules, results.verdict, scored)

    scores = over_folds(scored, settings, 1, predict, good)
    return scores[0] if scores else None
