"""Estimate error rates on rows that the learner did not see."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..runtime import Model, Results
from ..runtime.tables import Table
from ..trainer.evolution import watching
from ..trainer.features import Feature
from ..trainer.judging import as_classes, cells_read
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
    forward: bool
    """Whether the later rows were judged, each stretch by rules learned from those before it."""

    def as_json(self) -> dict[str, Any]:
        how = {"folds": self.folds, "groups": self.groups, "forward": self.forward}
        return how | self.figures.as_json()


def for_each_run(settings: Settings, labels: Labels) -> Settings:
    """The whole table and each fold get equal time, so that the folds measure what is shipped."""
    runs = 1 + _fold_count(labels)
    return replace(settings, time_limit=settings.time_limit and settings.time_limit / runs)


def _fold_count(labels: Labels) -> int:
    if labels.goes_forward:
        return FOLDS  # The last stretch alone may well hold no defect.
    rows, groups = len(labels.classes), labels.group_count
    return 1 if rows > _ROWS_FOR_ONE_FOLD and groups > _GROUPS_FOR_ONE_FOLD else min(FOLDS, groups)


def over_folds(
    labels: Labels,
    settings: Settings,
    judges: int,
    predict: Callable[[np.ndarray, np.ndarray], Any],
    good: str | None = None,
) -> list[HeldOut] | None:
    """`predict` learns from some rows, and gives each judge's classes or numbers for others.

    `good` is the verdict that passes a part. The result is None if Ctrl-C came before the end.
    """
    splits = labels.splits(FOLDS, np.random.default_rng(settings.seed))[: _fold_count(labels)]
    folds = len(splits)
    predicted = np.full((judges, len(labels.classes)), -1 if labels.verdicts else np.nan)

    def judge(fold: int) -> Any:
        with watching(searches=False) as watch, suppress(NothingToLearn):
            watch.stage = f"Fold {fold + 1} of {folds}: "
            return predict(*splits[fold])

    with watching(searches=False) as watch:
        wanted = takewhile(lambda _: not watch.interrupted, range(folds))
        for fold, result in enumerate(
            in_parallel(judge, wanted, settings.jobs if folds > 1 else 1)
        ):
            if result is not None:
                predicted[:, splits[fold].held] = result
    judged = np.logical_or.reduce([split.held for split in splits])
    groups = None if labels.groups is None else labels.group_count
    scores = [_scored(labels.rows(judged), each[judged], good) for each in predicted]
    how = folds, groups, labels.goes_forward
    return None if watch.interrupted else [HeldOut(each, *how) for each in scores]


def _scored(labels: Labels, predicted: np.ndarray, good: str | None) -> Figures:
    if labels.numbers is not None:
        figures = NumberFigures()
        figures.add(labels.numbers, predicted)
        return figures
    return verdict_figures(labels.verdicts, confusion_of(labels, labels.classes, predicted), good)


def confusion_of(labels: Labels, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    confusion = np.zeros((len(labels.verdicts), len(labels.verdicts) + 1), int)
    np.add.at(confusion, (true, predicted), 1)
    return confusion


def verdict_figures(names: tuple[str, ...], confusion: np.ndarray, good: str | None) -> Figures:
    passing = names.index(good) if good in names else None
    return VerdictFigures(names, names, confusion, np.arange(len(names)), passing)


def with_verdicts(labels: Labels, kept: Sequence[str]) -> Labels:
    """Rules with kept verdicts may give one that no row has, which is wrong and not undecided."""
    return labels._replace(verdicts=tuple(dict.fromkeys([*labels.verdicts, *kept])))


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
    scored = with_verdicts(labels, kept_verdicts)

    def predict(known: np.ndarray, held: np.ndarray) -> np.ndarray:
        if labels.one_class and labels.classes[known].all():
            raise NothingToLearn("every good part is held out")
        rules = teach([f.rows(known) for f in features], labels.rows(known)).rules
        results = _judged(rules, table, held)
        return results.scores[:, 0] if rules.output else as_classes(rules, results.verdict, scored)

    scores = over_folds(scored, settings, 1, predict, good)
    return scores[0] if scores else None


def hidden_escape_notes(
    rules: RuleSet, table: Table, labels: Labels, held_out: HeldOut | None
) -> list[str]:
    """The folds have rules of their own, which may all catch a part that the final ones pass."""
    figures = held_out.as_json() if held_out else {}
    if not figures.get("escapes") or figures["escapes"]["count"]:
        return []
    is_bad = np.array([verdict != figures["good"] for verdict in labels.verdicts])[labels.classes]
    if not is_bad.any():
        return []
    passed = np.sum(_judged(rules, table, is_bad).verdict == rules.verdicts.index(figures["good"]))
    note = (
        f"WARNING: The held-out figures show no escape, but these rules pass {passed:,} of the "
        f"{is_bad.sum():,} bad parts in the training table."
    )
    return [note] * bool(passed)


def _judged(rules: RuleSet, table: Table, rows: np.ndarray) -> Results:
    cells = {name: column[rows] for name, column in cells_read(rules, table).items()}
    return Model(rules).evaluate(cells)
