"""Write text as CSV that reads back as it was, also in a spreadsheet."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..cells import read_number
from ..words import Words

_FORMULA_SIGNS, _SEPARATORS = ("=", "+", "-", "@"), ',"\r\n'
_NEEDS_QUOTES = re.compile('["\r\n]')
_FEW_SPELLINGS = 4096


def as_spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    looks_like_formula = cell.lstrip().startswith(_FORMULA_SIGNS) and len(cell) > 1
    return "'" + cell if looks_like_formula and not math.isfinite(read_number(cell)) else cell


def as_cell(text: str, separator: str = ",") -> str:
    """Unlike the csv module's writer, this protects the leading spaces that a reader skips."""
    is_bare = not text.startswith(" ") and not _NEEDS_QUOTES.search(text) and separator not in text
    return text if is_bare else '"' + text.replace('"', '""') + '"'


def as_line(cells: Iterable[str], separator: str = ",") -> str:
    return separator.join([as_cell(cell, separator) for cell in cells]) + "\n"


def as_spreadsheet_lines(columns: Sequence[Words]) -> str:
    """`as_line` of `as_spreadsheet_text` for each row, worked out once for each spelling."""
    pieces: list[Words] = []
    for column, end in zip(columns, "," * (len(columns) - 1) + "\n", strict=True):
        cells, codes = [cell + end for cell in _protected(column.spellings)], column.codes
        if pieces and len(pieces[-1].spellings) * len(cells) <= _FEW_SPELLINGS:
            before = pieces.pop()
            codes = before.codes * len(cells) + codes
            cells = [start + cell for start in before.spellings for cell in cells]
        pieces.append(Words(cells, codes))
    return "".join(np.column_stack(pieces).ravel().tolist())


def _protected(cells: list[str]) -> list[str]:
    is_doubtful = any(map("".join(cells).__contains__, _SEPARATORS)) or any(
        start.isspace() or start in _FORMULA_SIGNS for start in {cell[:1] for cell in cells}
    )
    return [as_cell(as_spreadsheet_text(cell)) for cell in cells] if is_doubtful else cells
