"""A table's labels as verdicts, from best to worst."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..rulelang import UNDECIDED
from ..rulelang.errors import listing, suggest
from ..runtime import DataError


class Labels(NamedTuple):
    verdicts: tuple[str, ...]
    classes: np.ndarray
    """Each row's index in `verdicts`."""
    one_class: bool = False
    """Whether only the good rows, class 0, are learned from."""

    def rows(self, chosen: np.ndarray) -> "Labels":
        return self._replace(classes=self.classes[chosen])


def rank_labels(
    names: list[str], codes: np.ndarray, good: str | None, one_class: bool, rejected: str = "defect"
) -> Labels:
    """`codes` index `names`. The good label comes first, then the others from common to rare.

    In one-class mode `rejected` names the second verdict, unless the table has just one other.
    """
    _check(names, len(codes), good, one_class)
    sizes = np.bincount(codes, minlength=len(names))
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
