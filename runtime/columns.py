"""Turn arrays, mappings and data frames into one numeric column per input."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing
from .cells import match_keys, read_category, read_number

BLOCK_ROWS = 1 << 15
# Rows are turned into columns a few at a time, so that they stay in the processor's cache.
_TRANSPOSE_BYTES = 1 << 15


class DataError(RulestandError):
    """A table that cannot be used as it is."""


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


def input_keys(rules: RuleSet, keys: Any) -> list[str]:
    names = [item.name for item in rules.inputs]
    try:
        return match_keys(names, [item.column for item in rules.inputs], keys)
    except ValueError as error:
        raise DataError(f"{error}; there are {listing(keys)}") from None


def blocks(rules: RuleSet, table: Any) -> Iterator[np.ndarray]:
    """The table as blocks of shape (inputs, rows) in the model's precision; at least one."""
    keys = column_names(table)
    if keys is None:
        matrix = _as_matrix(rules, table)
        for start in range(0, max(len(matrix), 1), BLOCK_ROWS):
            yield _transpose(matrix[start : start + BLOCK_ROWS], rules.precision)
        return
    columns = [as_cells(table[key]) for key in input_keys(rules, keys)]
    count = _common_length(rules, columns)
    for start in range(0, max(count, 1), BLOCK_ROWS):
        block = np.empty((len(columns), min(BLOCK_ROWS, count - start)), rules.precision)
        for item, column, readings in zip(rules.inputs, columns, block, strict=True):
            cells = column[start : start + BLOCK_ROWS]
            categories = item.categories
            readings[:] = read_categories(cells, categories) if categories else read_numbers(cells)
        yield block


def _as_matrix(rules: RuleSet, table: Any) -> np.ndarray:
    width = len(rules.inputs)
    cells = as_cells(table)
    matrix = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)
    if matrix.shape == (0,):
        return np.empty((0, width))
    if matrix.ndim != 2 or matrix.shape[1] != width:
        names = listing(item.name for item in rules.inputs)
        raise DataError(f"expected rows of {width} values ({names}), not shape {matrix.shape}")
    return matrix if is_numeric(matrix) else _read_matrix(rules, matrix)


def _read_matrix(rules: RuleSet, matrix: np.ndarray) -> np.ndarray:
    """In rows, a number in a category's place is its index whatever the other cells hold."""
    numbers = np.column_stack([read_numbers(column) for column in matrix.T])
    for item, column, readings in zip(rules.inputs, matrix.T, numbers.T, strict=True):
        if item.categories:
            is_text = np.array([isinstance(cell, str | bool) for cell in column.tolist()], bool)
            readings[is_text] = read_categories(column[is_text], item.categories)
    return numbers


def _common_length(rules: RuleSet, columns: list[Any]) -> int:
    for item, column in zip(rules.inputs, columns, strict=True):
        if getattr(column, "ndim", 1) != 1:
            message = f"{item.column!r} must be one column of readings"
            raise DataError(message + "; for a single part, call decide()")
        if len(column) != len(columns[0]):
            first = f"{rules.inputs[0].column!r} has {len(columns[0])}"
            raise DataError(f"{item.column!r} has {len(column)} rows, but {first}")
    return len(columns[0])


def _transpose(rows: np.ndarray, precision: str) -> np.ndarray:
    block = np.empty(rows.shape[::-1], precision)
    step = max(64, _TRANSPOSE_BYTES // (rows.shape[1] * rows.itemsize))
    for start in range(0, len(rows), step):
        block[:, start : start + step] = rows[start : start + step].T
    return block
