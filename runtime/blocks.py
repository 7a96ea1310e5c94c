"""Turn arrays, mappings and data frames into blocks of readings, one row for each position."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.errors import listing
from ..rulelang.layout import checked_spans
from ..rulelang.model import Input
from .cells import match_keys
from .columns import (
    DataError,
    as_cells,
    as_data_errors,
    column_names,
    is_numeric,
    read_categories,
    read_numbers,
)
from .history import History, present_positions
from .windows import numbered_keys, read_window

BLOCK_ROWS, _BLOCK_CELLS = 1 << 15, 1 << 22
# Rows are turned into columns a few at a time, so that they stay in the processor's cache.
_TRANSPOSE_BYTES = 1 << 15


def input_keys(rules: RuleSet, keys: Any) -> list[str]:
    names = [item.name for item in rules.inputs]
    try:
        return match_keys(names, [item.column for item in rules.inputs], keys)
    except ValueError as error:
        raise DataError(f"{error}; there are {listing(keys)}") from None


def array_columns(prefix: str, keys: Iterable[Any], length: int = 0) -> list[str]:
    """The numbered columns that make up an array."""
    with as_data_errors():
        found = numbered_keys(prefix, keys, length)
    if not found:
        message = f"no numbered columns start with {prefix!r}, such as {prefix + '0'!r}"
        raise DataError(f"{message}; there are {listing(keys)}")
    return found


def input_columns(rules: RuleSet, header: Iterable[str]) -> list[str]:
    """The columns that a file with this header must have."""
    needed = [rules.run_column] if rules.history and rules.run_column else []
    for item in rules.inputs:
        needed += array_columns(item.column, header, item.length) if item.length else [item.column]
    return needed


def blocks(rules: RuleSet, table: Any, history: History | None = None) -> Iterator[np.ndarray]:
    """The table as blocks of shape (positions, rows) in the model's precision; at least one.

    Rows that bring no earlier readings take them from the rows above, and first from `history`.
    Elements of an array that are not in use may be NaN.
    """
    keys, history = column_names(table), history or History()
    step = min(BLOCK_ROWS, max(_BLOCK_CELLS // rules.width, 16))
    if keys is None:
        return _blocks_of_rows(rules, _as_matrix(rules, table), step, history)
    return _blocks_of_columns(rules, table, keys, step, history)


def _blocks_of_rows(
    rules: RuleSet, matrix: np.ndarray, step: int, history: History
) -> Iterator[np.ndarray]:
    precision = rules.precision
    for rows in (matrix[start : start + step] for start in range(0, max(len(matrix), 1), step)):
        # The lines of a band lie side by side in a row already.
        turn = np.asarray(rows.T, precision) if rules.arrays else _transpose(rows, precision)
        if len(turn) == rules.width:
            yield turn
            continue
        block = np.empty((rules.width, len(rows)), rules.precision)
        block[present_positions(rules)] = turn
        for item in (item for item in rules.inputs if item.history):
            history.fill(item.name, _part_of(rules, block, item), None)
        yield block


def _blocks_of_columns(
    rules: RuleSet, table: Any, keys: list[Any], step: int, history: History
) -> Iterator[np.ndarray]:
    with as_data_errors():
        numbered = {i.column: numbered_keys(i.column, keys, i.length) for i in rules.arrays}
    numbered = {prefix: found for prefix, found in numbered.items() if found}
    columns: dict[int, tuple[Input, Any]] = {}
    unfilled, in_use = [], checked_spans(rules)
    for item, key in zip(rules.inputs, input_keys(rules, [*keys, *numbered]), strict=True):
        first = rules.positions[item.name]
        if item.length and key in numbered:
            used = [first, *(at for span in in_use[item.name] for at in span)]
            columns |= {at: (item, _single(table, numbered[key][at - first])) for at in used}
        elif item.length or (item.history and holds_rows(table[key])):
            columns[first] = item, read_windows(key, table[key], item.length, item.history)
        else:
            columns[first] = item, _single(table, key)
            unfilled += [item] * bool(item.history)
    runs = _run_cells(rules, table, keys) if unfilled else None
    lengths = [(item.column, cells) for item, cells in columns.values()]
    count = _common_length(lengths + ([] if runs is None else [(rules.run_column, runs)]))
    for start in range(0, max(count, 1), step):
        block = np.empty((rules.width, min(step, count - start)), rules.precision)
        if numbered:
            block.fill(np.nan)
        for position, (item, column) in columns.items():
            cells = column[start : start + step]
            if item.categories:
                block[position] = read_categories(cells, item.categories)
            elif getattr(cells, "ndim", 1) == 2:
                _part_of(rules, block, item)[:] = cells.T
            else:
                block[position] = read_numbers(cells)
        starts = None if runs is None else history.run_starts(runs[start : start + step])
        for item in unfilled:
            history.fill(item.name, _part_of(rules, block, item), starts)
        yield block


def _part_of(rules: RuleSet, block: np.ndarray, item: Input) -> np.ndarray:
    return block[rules.positions[item.name] :][: item.width]


def _single(table: Any, key: str) -> Any:
    cells = as_cells(table[key])
    if getattr(cells, "ndim", 1) != 1:
        raise DataError(f"{key!r} must be one column of readings; for a single part, call decide()")
    return cells


def holds_rows(column: Any) -> bool:
    first: Any = next(iter(column), None) if np.iterable(column) else None
    return np.ndim(first) == 1


def read_windows(key: str, column: Any, length: int, history: int) -> np.ndarray:
    """A column with an array in each row, or a reading and its earlier ones, as a matrix."""
    rows, width = as_cells(column), length or 1 + history
    given = rows.shape[1] if is_numeric(rows) and rows.ndim == 2 else 0
    if given == width or (history and given > width):
        return rows[:, :width]
    if not holds_rows(rows) and np.size(rows):
        message = f"{key!r} must hold {width} readings in each row"
        raise DataError(f"{message}; for a single part, call decide()")
    matrix = np.empty((len(rows), width))
    for index, row in enumerate(rows):
        with as_data_errors(f"row {index}: "):
            matrix[index] = read_window(key, row, length, history)
    return matrix


def _run_cells(rules: RuleSet, table: Any, keys: list[Any]) -> Any:
    if rules.run_column is None:
        return None
    if rules.run_column not in keys:
        message = f"the rules need the column {rules.run_column!r}, which marks a run"
        raise DataError(f"{message}; there are {listing(keys)}")
    return _single(table, rules.run_column)


def _as_matrix(rules: RuleSet, table: Any) -> np.ndarray:
    cells, widths = as_cells(table), dict.fromkeys([rules.present_width, rules.width])
    matrix = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)
    if matrix.shape == (0,):
        return np.empty((0, rules.width))
    if matrix.ndim != 2 or matrix.shape[1] not in widths:
        names = listing(f"{i.name}[{i.length}]" if i.length else i.name for i in rules.inputs)
        expected = f"expected rows of {' or '.join(map(str, widths))} values ({names})"
        if matrix.ndim == 1 and holds_rows(matrix):
            sizes = [np.size(row) for row in matrix]
            wanted = sizes[0] if sizes[0] in widths else rules.width
            if odd := [row for row, size in enumerate(sizes) if size != wanted]:
                raise DataError(f"{expected}, but row {odd[0]} has {sizes[odd[0]]}")
        raise DataError(f"{expected}, not shape {matrix.shape}")
    return matrix if is_numeric(matrix) else _read_matrix(rules, matrix)


def _read_matrix(rules: RuleSet, matrix: np.ndarray) -> np.ndarray:
    """In rows, a number in a category's place is its index whatever the other cells hold."""
    numbers = np.column_stack([read_numbers(column) for column in matrix.T])
    places = range(rules.width) if matrix.shape[1] == rules.width else present_positions(rules)
    for name, categories in rules.categories.items():
        at = places.index(rules.positions[name])
        is_text = np.array([isinstance(cell, str | bool) for cell in matrix[:, at].tolist()], bool)
        numbers[is_text, at] = read_categories(matrix[is_text, at], categories)
    return numbers


def _common_length(columns: list[tuple[Any, Any]]) -> int:
    first, count = columns[0][0], len(columns[0][1])
    for name, cells in columns:
        if len(cells) != count:
            raise DataError(f"{name!r} has {len(cells)} rows, but {first!r} has {count}")
    return count


def _transpose(rows: np.ndarray, precision: str) -> np.ndarray:
    block = np.empty(rows.shape[::-1], precision)
    step = max(64, _TRANSPOSE_BYTES // (rows.shape[1] * rows.itemsize))
    for start in range(0, len(rows), step):
        block[:, start : start + step] = rows[start : start + step].T
    return block
