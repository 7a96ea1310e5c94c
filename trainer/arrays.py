"""Gather a training table's numbered columns into arrays."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..rulelang.errors import listing
from ..rulelang.model import MAX_READINGS
from ..runtime.blocks import array_columns, holds_rows, read_windows
from ..runtime.columns import DataError, as_cells, read_numbers


def gather_arrays(
    table: dict[str, Any], lengths: Mapping[str, int], apart: Collection[Any]
) -> None:
    """Put one matrix in the place of each prefix's columns. A length of 0 allows any.

    `apart` names the columns that have another role.
    """
    for prefix, length in lengths.items():
        if prefix in table and holds_rows(table[prefix]):
            length = length or len(as_cells(table[prefix])[0])
            table[prefix] = read_windows(prefix, table[prefix], length, 0).astype(float)
            continue
        lines, order = array_columns(prefix, table, length), list(table)
        if prefix in table:
            raise DataError(f"{prefix!r} is a column, and numbered ones start so; rename it")
        if taken := [name for name in lines if name in apart]:
            message = f"{listing(taken)} belongs to the array {prefix!r}, which is read whole"
            raise DataError(f"{message}; rename it to give it another role")
        if len(lines) > MAX_READINGS:
            raise DataError(f"the array {prefix!r} has more than {MAX_READINGS:,} columns")
        matrix = np.empty((len(table[lines[0]]), len(lines)))
        for line, name in zip(matrix.T, lines, strict=True):
            line[:] = read_numbers(as_cells(table.pop(name)))
        table[prefix] = matrix
        for name in order[order.index(lines[0]) :]:
            if name in table:
                table[name] = table.pop(name)
