"""A table's labels as verdicts, from best to worst."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..rulelang import UNDECIDED
from ..rulelang.errors import listing, suggest
from ..runtime import DataError
from ..runtime.cells import read_number
from .groups import grouped_folds, read_groups
from .series import forward_folds

_BANDS = 8
_MOST_NUMBERED_CLASSES = 20


class Split(NamedTuple):
    known: np.ndarray
    """Whether each row is learned from."""
    held: np.ndarray


class Labels(NamedTuple):
    verdicts: tuple[str, ...]
    classes: np.ndarray
    """Each row's index in `verdicts`."""
    one_class: bool = False
    """Whether only the good rows, class 0, are learned from."""
    numbers: np.ndarray | None = None
    """What a regression learns. It has no verdicts, and its classes are bands of these."""
    output: str = ""
    """The column that they come from."""
    groups: np.ndarray | None = None
    """A number for each row. Rows with the same number stay on one side of every split."""
    times: np.ndarray | None = None
    """Where rows follow each other in time, each one's place. They are then never shuffled."""
    run_column: str | None = None
    weights: np.ndarray | None = None
    """In a sample, how many rows of the table each stands for."""
    aside: np.ndarray | None = None
    """In a sample, the rows that were drawn at random beside it, for the escape bound alone."""

    @property
    def class_count(self) -> int:
        return len(self.verdicts) or _BANDS

    @property
    def counts(self) -> np.ndarray:
        """How many rows of the table each stands for, be it a sample or not."""
        return np.ones(len(self.classes)) if self.weights is None else self.weights

    @property
    def kinds(self) -> np.ndarray:
        """The classes. A regression's bands are no kinds of part, so its rows are all of one."""
        return self.classes * bool(self.verdicts)

    @property
    def group_count(self) -> int:
        """Without groups, each row is its own."""
        if self.groups is None:
            return len(self.classes)
        return int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def goes_forward(self) -> bool:
        """Whether splits follow time, for want of several runs to keep apart."""
        return self.times is not None and (self.groups is None or self.group_count < 2)

    def grouped_by(self, column: Any, name: str = "groups") -> tuple["Labels", list[str]]:
        """With the groups in a column, if there is one, and what to tell the user about them."""
        if column is None:
            return self, []
        groups, notes = read_groups(column, self.classes, self.verdicts, name)
        if groups.any():
            return self._replace(groups=groups), notes
        if self.times is None:
            raise DataError(f"{name} puts all rows into one group, so none could be held out")
        return self, []

    def shuffled_within_classes(self, random: np.random.Generator) -> np.ndarray:
        """All rows, one class after another."""
        shuffled = random.permutation(len(self.classes))
        return shuffled[np.argsort(self.classes[shuffled], kind="stable")]

    def folds(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Each row's fold. Dealt out class by class, which also serves the smallest of classes.

        Groups stay whole, so the folds from `group_count` on are empty. Only where the rows are
        all of one group, as a fold's may be, are they dealt out singly. Forward in time,
        the rows that are only learned from are fold `count`.
        """
        if self.times is not None and self.goes_forward:
            return forward_folds(self.times, self.kinds, count)
        if self.groups is not None and self.group_count > 1:
            return grouped_folds(self.groups, self.classes, count, random)
        dealt = self.shuffled_within_classes(random)
        fold_of = np.empty_like(dealt)
        fold_of[dealt] = np.arange(len(dealt)) % count
        return fold_of

    def splits(self, count: int, random: np.random.Generator) -> list[Split]:
        """For each fold that has rows."""
        fold_of = self.folds(count, random)
        folds = np.flatnonzero(np.bincount(fold_of)[:count])
        is_known = np.greater if self.goes_forward else np.not_equal
        return [Split(is_known(fold_of, fold), fold_of == fold) for fold in folds]

    def set_aside(self, count: int, random: np.random.Generator) -> np.ndarray:
        """One of `count` folds, but for the groups without which a class could not be learned."""
        held = self.folds(count, random) == 0
        units = np.arange(len(held)) if self.groups is None else self.groups
        return held & ~np.isin(units, units[~np.isin(self.classes, self.classes[~held])])

    def rows(self, chosen: np.ndarray) -> "Labels":
        by_row = {name: v for name, v in self._asdict().items() if isinstance(v, np.ndarray)}
        return self._replace(**{name: values[chosen] for name, values in by_row.items()})


def is_measured(labels: Collection[Any]) -> bool:
    """Whether these different labels are too many numbers to be taken for classes unasked."""
    numbers = sum(math.isfinite(read_number(label)) for label in labels)
    return numbers > max(_MOST_NUMBERED_CLASSES, len(labels) / 2)


def number_labels(numbers: np.ndarray, output: str) -> Labels:
    if len(numbers) < 2 or numbers.min() == numbers.max():
        held = "1 sample" if len(numbers) == 1 else "the same number in every row"
        raise DataError(f"{output!r} holds {held}, so there is nothing to learn")
    edges = np.quantile(numbers, np.arange(1, _BANDS) / _BANDS, method="lower")
    # Or a number that most rows share could put all of them into one band.
    bands = np.searchsorted(edges, numbers, "left" if edges[0] < numbers.max() else "right")
    return Labels((), np.unique(bands, return_inverse=True)[1], numbers=numbers, output=output)


def rank_labels(
    names: list[str],
    codes: np.ndarray,
    good: str | None,
    one_class: bool,
    rejected: str = "defect",
    weights: np.ndarray | None = None,
) -> Labels:
    """`codes` index `names`. The good label comes first, then the others from common to rare.

    In one-class mode `rejected` names the second verdict, unless the table has just one other.
    """
    _check(names, len(codes), good, one_class)
    sizes = np.bincount(codes, weights, minlength=len(names))
    order = sorted(range(len(names)), key=lambda index: (names[index] != good, -sizes[index]))
    verdicts, classes = tuple(names[index] for index in order), np.argsort(order)[codes]
    if len(names) != 2 and (one_class or len(names) == 1):
        return Labels(
            (verdicts[0], rejected if rejected != good else "other"), classes.clip(0, 1), True
        )
    return Labels(verdicts, classes, one_class)


def check_order(order: Sequence[str], verdicts: Sequence[str]) -> None:
    """An order must name each class once."""
    classes = f"the classes are {listing(verdicts, most=60)}"
    for name in order:
        if name not in verdicts:
            guess = suggest(name, verdicts, "")
            raise DataError(
                f"the order names {name!r}, which is no class; {classes}; {guess}".rstrip("; ")
            )
        if order.count(name) > 1:
            raise DataError(f"the order names {name!r} twice; {classes}")
    if left_out := [name for name in verdicts if name not in order]:
        raise DataError(f"the order leaves out {listing(left_out)}; {classes}")


def _check(names: list[str], rows: int, good: str | None, one_class: bool) -> None:
    if good is not None and good not in names:
        advice = suggest(good, names, f"the labels are {listing(names)}")
        raise DataError(f"no row has the good label {good!r}; {advice}")
    if UNDECIDED in names:
        raise DataError("'undecided' is reserved and cannot be a label; rename or drop those rows")
    if len(set(names)) < len(names):
        raise DataError(f"some labels differ only in type or outer spaces: {listing(names)}")
    if len(names) == rows > 2 or len(names) > max(rows / 2, 20):
        how_often = "every row" if len(names) == rows else f"most rows ({len(names)} of {rows})"
        raise DataError(f"the label is different in {how_often}, so it names no classes to learn")
    if good is None and len(names) == 1:
        message = f"every row has the label {names[0]!r}, so there is only one class"
        raise DataError(f"{message}; if these are good parts, name it as the good label")
    if good is None and one_class:
        raise DataError("one-class mode needs to know which label is the good one")
