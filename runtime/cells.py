"""What one cell of a table means. The generated Python carries a copy of these functions."""

import math
from collections.abc import Container, Sequence
from typing import Any


def is_blank(cell: Any) -> bool:
    """True for None, empty text and the markers of absence in NumPy and pandas."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or str(cell) in ("nan", "NaN", "<NA>", "NaT")


def read_number(cell: Any) -> float:
    """NaN for a missing reading, and infinity for anything that is no number."""
    try:
        # float() would take the lot number 2024_01 for 202401.
        return math.inf if isinstance(cell, str) and "_" in cell else float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan if is_blank(cell) else math.inf


def label_text(cell: Any) -> str:
    """A cell as a category or verdict. The numbers 7 and 7.0 both become "7"."""
    text = str(cell).strip()
    return text if isinstance(cell, str) else text.removesuffix(".0")


def read_category(cell: Any, indices: dict[str, int]) -> float:
    """A category's index: NaN if it is missing and -1 if it is not listed."""
    if is_blank(cell):
        return math.nan
    text = label_text(cell)
    return indices.get(text, math.nan if text.lower() == "nan" else -1)


def match_keys(names: Sequence[str], columns: Sequence[str], keys: Container[Any]) -> list[str]:
    """The key that holds each input: its column if that is there, or else its name."""
    for spelling in (columns, names):
        if all(key in keys for key in spelling):
            return list(spelling)
    # Where spellings are mixed, a key that could mean two inputs is trusted for neither.
    pairs = list(zip(names, columns, strict=True))
    renamed = [pair for pair in pairs if pair[0] != pair[1]]
    unclear = {name for name, _ in renamed if name in columns}
    unclear |= {column for _, column in renamed if column in names}
    usable = [[key for key in pair[::-1] if key in keys and key not in unclear] for pair in pairs]
    if not all(usable):
        absent = [repr(column) for column, found in zip(columns, usable, strict=True) if not found]
        raise ValueError(f"the rules need a column that is absent: {', '.join(absent)}")
    return [found[0] for found in usable]
