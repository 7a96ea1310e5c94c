"""A training table as features: numbers or categories, with their gaps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..rulelang.errors import listing
from ..rulelang.statements import CONTINUATIONS
from ..runtime.cells import is_blank, label_text
from ..runtime.columns import DataError, as_cells, read_categories, read_numbers

_UNIT = re.compile(r"(.*\S)\s*[\[(]([^\[\]()]+)[\])]")


@dataclass(frozen=True, eq=False)
class Feature:
    column: str
    name: str
    unit: str | None
    values: np.ndarray
    """As the runtime reads them: NaN if missing, infinite if unreadable, a category's index."""
    categories: tuple[str, ...] = ()
    optional: bool = False

    def undecided_rows(self) -> np.ndarray:
        """The rows that a rule file with this input would leave undecided.

        A category seen only once stands for those that new parts will bring.
        """
        rows = np.isinf(self.values) if self.optional else ~np.isfinite(self.values)
        if self.categories:
            seen, times = np.unique(self.values, return_counts=True)
            rows |= np.isin(self.values, seen[times == 1])
        return rows

    def rows(self, chosen: np.ndarray) -> Self:
        """The feature as it would be had the table held only these rows."""
        values = self.values[chosen]
        if not self.categories:
            return replace(self, values=values)
        known = ~np.isnan(values)
        seen, values[known] = np.unique(values[known], return_inverse=True)
        return replace(self, values=values, categories=tuple(self.categories[int(i)] for i in seen))


def read_features(
    columns: Mapping[str, Any], optional: Collection[str] = (), categories: Collection[str] = ()
) -> list[Feature]:
    """`optional` names columns that may be missing; "seen" stands for all those with gaps."""
    seen = "seen" in optional and "seen" not in columns
    if unknown := [name for name in optional if name not in columns and name != "seen"]:
        message = f"no column {listing(unknown)} to make optional"
        raise DataError(f"{message}; the columns are {listing(columns, most=60)}")
    features = []
    for column, (name, unit) in zip(columns, names_and_units(list(columns)), strict=True):
        read = read_as_categories if column in categories else _read_column
        values, labels = read(columns[column])
        is_optional = column in optional or (seen and np.isnan(values).any())
        features.append(Feature(column, name, unit, values, labels, bool(is_optional)))
    return features


def identifier(text: str) -> str:
    """A name in the rule language, in the text's own script."""
    letters = (
        char if f"a{char}".isidentifier() else " " for char in unicodedata.normalize("NFC", text)
    )
    name = "_".join("".join(letters).split()).strip("_")
    return name if name.isidentifier() and name not in CONTINUATIONS else f"x_{name}".rstrip("_")


def distinct(name: str, taken: Collection[str]) -> str:
    candidates = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(c for c in candidates if c not in taken)


def names_and_units(columns: list[str]) -> Iterable[tuple[str, str | None]]:
    """`Torque [Nm]` is named Torque, unless its bracket is all that tells it from another."""
    matches = [_UNIT.fullmatch(column) for column in columns]
    stems = Counter(m[1] if m else column for column, m in zip(columns, matches, strict=True))
    taken = set(columns)
    for column, match in zip(columns, matches, strict=True):
        has_unit = match and stems[match[1]] == 1 and not match[2].isdigit()
        stem, unit = match.groups() if match and has_unit else (column, None)
        name = identifier(stem)
        if name != column:
            name = distinct(name, taken)
            taken.add(name)
        yield name, unit


def _read_column(column: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """Text among numbers is a broken reading, if it is the lesser part or only a word or two."""
    cells = as_cells(column)
    kind = str(getattr(column, "dtype", "")).lower()
    if not kind.startswith(("categor", "enum", "bool")):
        numbers = read_numbers(cells).astype(float)
        readable, unreadable = numbers[np.isfinite(numbers)], np.flatnonzero(np.isinf(numbers))
        if len(readable) >= len(unreadable):
            return numbers, ()
        if len(readable) and len(set(readable)) >= 3 * len({str(cells[row]) for row in unreadable}):
            return numbers, ()
    return read_as_categories(cells)


def read_as_categories(cells: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each cell's index, NaN where it is missing, and the sorted categories."""
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    kinds = set(cells) if set(map(type, cells)) == {str} else cells
    labels = {label_text(cell) for cell in kinds if not is_blank(cell)}
    categories = tuple(sorted(label for label in labels if label.lower() != "nan"))
    return read_categories(cells, categories), categories
