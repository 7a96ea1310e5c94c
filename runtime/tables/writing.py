"""Keep text as text in CSV that a spreadsheet will open."""

import math

from ..cells import read_number


def as_spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    looks_like_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1
    return "'" + cell if looks_like_formula and not math.isfinite(read_number(cell)) else cell
