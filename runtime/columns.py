"""The columns of arrays, mappings and data frames, as numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ..rulelang import RulestandError
from .cells import read_category, read_number


class DataError(RulestandError):
    """A table that cannot be used as it is."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name before a complaint about what it holds."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None


@contextmanager
def as_data_errors(place: str = "") -> Iterator[None]:
    """For the functions that generated Python shares, which know only ValueError."""
    try:
        yield
    except ValueError as error:
        raise DataError(f"{place}{error}") from None


def is_numeric(cells: Any) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub"


def as_cells(column: Any) -> Any:
    """A sequence as it is, and a data frame's column as an array."""
    if isinstance(column, np.ma.MaskedArray):
        return column.tolist()  # Masked readings become None, not the values that they hide.
    return column if isinstance(column, list | tuple) else np.asarray(column)


def read_numbers(cells: Any) -> np.ndarray:
    """`read_number` for a whole column."""
    if is_numeric(cells):
        return cells
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    # The same result as below, but quicker, for text that holds only numbers and empty cells.
    with suppress(TypeError, ValueError):
        if "_" not in "".join(cells):
            return np.array([cell or "nan" for cell in cells] if "" in cells else cells, float)
    return np.array([read_number(cell) for cell in cells], float)


def read_categories(cells: Any, categories: Sequence[str]) -> np.ndarray:
    """`read_category` for a whole column."""
    indices = {category: index for index, category in enumerate(categories)}
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    known = indices.get
    return np.array(
        [
            index
            if type(cell) is str and (index := known(cell)) is not None
            else read_category(cell, indices)
            for cell in cells
        ],
        float,
    )


def column_names(table: Any) -> list[Any] | None:
    """The names in a mapping, data frame or record array; None for a plain array."""
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    for attribute in ("column_names", "columns"):
        if hasattr(table, attribute):
            return list(getattr(table, attribute))
    return list(table.keys()) if hasattr(table, "keys") else None
