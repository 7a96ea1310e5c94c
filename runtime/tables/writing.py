"""Write text as CSV that reads back as it was, also in a spreadsheet."""

import math
import re
from collections.abc import Iterable

from ..cells import read_number

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def as_spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    looks_like_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1
    return "'" + cell if looks_like_formula and not math.isfinite(read_number(cell)) else cell


def as_cell(text: str) -> str:
    """Unlike the csv module's writer, this protects the leading spaces that a reader skips."""
    is_bare = not text.startswith(" ") and not _NEEDS_QUOTES.search(text)
    return text if is_bare else '"' + text.replace('"', '""') + '"'


def as_line(cells: Iterable[str]) -> str:
    return ",".join(map(as_cell, cells)) + "\n"
