"""Measurement files."""

from .reading import Table, read_chunks, read_measurements, read_table, require_columns
from .writing import as_spreadsheet_text

__all__ = [
    "Table",
    "as_spreadsheet_text",
    "read_chunks",
    "read_measurements",
    "read_table",
    "require_columns",
]
