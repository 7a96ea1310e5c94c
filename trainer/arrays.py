"""Gather a training table's numbered columns into arrays."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.errors import listing
from ..rulelang.limits import MAX_READINGS
from ..rulelang.model import Input
from ..runtime.blocks import array_columns, holds_rows, no_numbered_columns, read_windows
from ..runtime.columns import DataError, as_cells, as_data_errors, read_numbers
from ..runtime.windows import numbered_families, ordered_keys
from .lessons import Proposal

Lines = Mapping[str, Sequence[str]]
"""Each array's columns, by their prefix."""


def find_lines(table: Mapping[str, Any], prefixes: Iterable[str], old: RuleSet | None) -> Lines:
    """For new arrays and those of old rules. One that is a single column already has none."""
    declared, lines = {item.column: item for item in old.arrays} if old else {}, {}
    for prefix in dict.fromkeys([*prefixes, *declared]):
        if prefix in table and holds_rows(table[prefix]):
            lines[prefix] = []
            continue
        item = declared.get(prefix)
        lines[prefix] = array_columns(item, table) if item else _largest_family(prefix, table)
        if prefix in table:
            raise DataError(f"{prefix!r} is a column, and numbered ones start so; rename it")
    return lines


def _largest_family(prefix: str, keys: Collection[str]) -> list[str]:
    families = numbered_families(prefix, keys)
    if not families:
        raise no_numbered_columns(prefix, keys)
    _, family = max(families, key=lambda entry: (len(entry[1]), entry[0]))
    if len(family) > MAX_READINGS:
        raise DataError(f"the array {prefix!r} has more than {MAX_READINGS:,} columns")
    with as_data_errors():
        return ordered_keys(prefix, family, may_have_holes=True)


def gather_arrays(table: dict[str, Any], lines: Lines, apart: Collection[Any] = ()) -> None:
    """Put one matrix in the place of each array's columns. Those `apart` have another role."""
    for prefix, names in lines.items():
        if not names:
            length = len(as_cells(table[prefix])[0])
            table[prefix] = read_windows(prefix, table[prefix], length, 0).astype(float)
            continue
        if taken := [name for name in names if name in apart or name not in table]:
            message = f"{listing(taken)} belongs to the array {prefix!r}, which is read whole"
            raise DataError(f"{message}, so it can have no other role")
        matrix = np.empty((len(table[names[0]]), len(names)))
        for line, name in zip(matrix.T, names, strict=True):
            line[:] = read_numbers(as_cells(table.pop(name)))
        table[prefix] = matrix


def named_by_ends(learned: Proposal, lines: Lines) -> Proposal:
    """Each array names its first and last column, so that no other axis can pass for its own."""

    def named(value: Any) -> Any:
        names = lines.get(value.column) if isinstance(value, Input) and value.length else None
        return replace(value, ends=(names[0], names[-1])) if names else value

    return learned.rewritten(lambda rules: replace(rules, values=tuple(map(named, rules.values))))
