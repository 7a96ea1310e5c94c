"""Measurement files."""

from .blocks import Block, Table
from .files import Files, Source
from .header import require_columns
from .parsing import read_blocks
from .reading import read_chunks, read_measurements, read_table
from .writing import as_spreadsheet_text

__all__ = [
    "Block",
    "Files",
    "Source",
    "Table",
    "as_spreadsheet_text",
    "read_blocks",
    "read_chunks",
    "read_measurements",
    "read_table",
    "require_columns",
]
