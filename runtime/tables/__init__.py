"""Measurement files."""

from .blocks import Block, Table
from .files import Files, Source
from .header import require_columns
from .parsing import read_blocks
from .reading import gather, glance, is_wordy, read_chunks, read_measurements, read_table
from .writing import as_line, as_spreadsheet_lines, as_spreadsheet_text

__all__ = [
    "Block",
    "Files",
    "Source",
    "Table",
    "as_line",
    "as_spreadsheet_lines",
    "as_spreadsheet_text",
    "gather",
    "glance",
    "is_wordy",
    "read_blocks",
    "read_chunks",
    "read_measurements",
    "read_table",
    "require_columns",
]
