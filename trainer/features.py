"""A training table as features: numbers or categories, with their gaps."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..rulelang.errors import listing
from ..runtime.blocks import holds_rows
from ..runtime.cells import is_blank, label_text, read_number
from ..runtime.columns import DataError, as_cells, read_categories, read_numbers
from ..runtime.words import Words
from .names import names_and_units


@dataclass(frozen=True, eq=False)
class Feature:
    column: str
    name: str
    unit: str | None
    values: np.ndarray
    """As the runtime reads them: NaN if missing, infinite if unreadable, a category's index.

    A window has a matrix: in each row an array, or a reading and its earlier ones, newest first.
    """
    categories: tuple[str, ...] = ()
    optional: bool = False
    is_array: bool = False
    extent: tuple[float, float] | None = None
    """In a sample, the lowest and highest sound reading of the whole table."""
    all_categories: tuple[str, ...] = ()
    """In a sample, those of the whole table."""

    @property
    def is_window(self) -> bool:
        return self.values.ndim == 2

    @property
    def history(self) -> int:
        return self.values.shape[1] - 1 if self.is_window and not self.is_array else 0

    def present(self) -> Self:
        """Without the earlier readings."""
        return replace(self, values=self.values[:, 0]) if self.history else self

    def undecided_rows(self) -> np.ndarray:
        """The rows that a rule file with this input would leave undecided.

        A category seen only once stands for those that new parts will bring.
        """
        rows = np.isinf(self.values) if self.optional else ~np.isfinite(self.values)
        if self.categories:
            seen, times = np.unique(self.values, return_counts=True)
            rows |= np.isin(self.values, seen[times == 1])
        return rows

    def sampled(self, rows: np.ndarray | slice) -> Self:
        """With these rows only, but all its categories."""
        return replace(self, values=self.values[rows])

    def rows(self, chosen: np.ndarray) -> Self:
        """The feature as it would be had the table held only these rows."""
        values = self.values[chosen]
        if not self.categories:
            return replace(self, values=values)
        known = ~np.isnan(values)
        seen, values[known] = np.unique(values[known], return_inverse=True)
        return replace(self, values=values, categories=tuple(self.categories[int(i)] for i in seen))


def read_features(
    columns: Mapping[str, Any],
    optional: Collection[str] = (),
    categories: Collection[str] = (),
    arrays: Collection[str] = (),
) -> list[Feature]:
    """`optional` names columns that may be missing; "seen" stands for all those with gaps."""
    seen = "seen" in optional and "seen" not in columns
    if unknown := [name for name in optional if name not in columns and name != "seen"]:
        message = f"no column {listing(unknown)} to make optional"
        raise DataError(f"{message}; the columns are {listing(columns, most=60)}")
    features = []
    for column, (name, unit) in zip(columns, names_and_units(list(columns)), strict=True):
        if column in arrays:
            if column in optional or column in categories:
                raise DataError(f"the array {column!r} holds numbers, none of them optional")
            features.append(Feature(column, name, unit, columns[column], is_array=True))
            continue
        if holds_rows(columns[column]):
            raise DataError(f"{column!r} holds several readings in a row; name it as a spectrum")
        read = read_as_categories if column in categories else _read_column
        values, labels = read(columns[column])
        is_optional = column in optional or (seen and np.isnan(values).any())
        features.append(Feature(column, name, unit, values, labels, bool(is_optional)))
    return features


def with_gaps(features: Iterable[Feature]) -> list[Feature]:
    """Those that lack readings which they must have."""
    return [f for f in features if not f.optional and np.isnan(f.values).any()]


def listed(features: Iterable[Feature]) -> str:
    """Their columns, for a message."""
    return listing(feature.column for feature in features)


def _read_column(column: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """Text among numbers is a broken reading, if it is the lesser part or only a word or two."""
    cells = as_cells(column)
    kind = str(getattr(column, "dtype", "")).lower()
    if not kind.startswith(("categor", "enum", "bool")):
        if _is_all_words(cells):
            return read_as_categories(cells)
        numbers = np.require(read_numbers(cells), float, ["C", "W"])
        readable, unreadable = numbers[np.isfinite(numbers)], np.flatnonzero(np.isinf(numbers))
        if len(readable) >= len(unreadable):
            return numbers, ()
        if len(readable) and len(set(readable)) >= 3 * len({str(cells[row]) for row in unreadable}):
            return numbers, ()
    return read_as_categories(cells)


def _is_all_words(cells: Any) -> bool:
    """A few words over and over, which need not be tried as numbers one by one."""
    if not len(cells) or not isinstance(cells[0], str) or np.isfinite(read_number(cells[0])):
        return False
    numbers = read_numbers(list(set(map(str, cells))))
    return bool(np.isinf(numbers).any() and not np.isfinite(numbers).any())


def read_as_categories(cells: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each cell's index, NaN where it is missing, and the sorted categories."""
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    kinds = cells.spellings if isinstance(cells, Words) else cells
    kinds = set(kinds) if set(map(type, kinds)) == {str} else kinds
    labels = {label_text(cell) for cell in kinds if not is_blank(cell)}
    categories = tuple(sorted(label for label in labels if label.lower() != "nan"))
    return read_categories(cells, categories), categories
