"""Measurement files."""

from .blocks import Block, Table
from .files import Files, Source
from .form import Form
from .formats import read_blocks
from .header import Header, require_columns
from .reading import gather, glance, is_wordy, read_chunks, read_data, read_measurements, read_table
from .writing import as_line, as_spreadsheet_lines, as_spreadsheet_text

__all__ = [
    "Block",
    "Files",
    "Form",
    "Header",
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
    "read_data",
    "read_measurements",
    "read_table",
    "require_columns",
]
