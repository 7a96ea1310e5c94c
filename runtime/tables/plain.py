"""The quick way through rows that are written in the usual manner.

NumPy finds where the cells end, and a library converts them. Neither decides what a cell means: a
doubtful stretch is left to the csv module, and a doubtful cell to `Numerals`.
"""

import csv

import numpy as np

from ..words import Words
from . import conversions
from .blocks import Block
from .header import Header

_QUOTE, _SPACE, _RETURN, _NEWLINE = b'" \r\n'
# Python converts this many cells in less time than polars takes to load.
_FEW_CELLS = 200_000
_LEAST_SHARE, _WIDE = 0.1, 500


class PlainBlock(Block):
    def __init__(self, header: Header, lines: bytes, ends: np.ndarray, cells_before: int) -> None:
        super().__init__(header, len(ends) // header.width)
        self._bytes, self._ends = lines, ends.reshape(self.rows, header.width)
        self._is_of_long_table = cells_before > _FEW_CELLS

    def _lines(self) -> tuple[bytes, np.ndarray]:
        return self._bytes, np.append(0, self._ends[:, -1] + 1)

    def _spans(self, rows: np.ndarray | slice, place: int) -> tuple[np.ndarray, np.ndarray]:
        starts = self._ends[rows, place - 1] + 1 if place else self._lines()[1][:-1][rows]
        ends = self._ends[rows, place]
        if place == self.header.width - 1:
            ends = ends - (np.frombuffer(self._bytes, np.uint8)[ends - 1] == _RETURN)
        return starts, ends

    def _cells(self, rows: np.ndarray | slice, place: int) -> list[str]:
        starts, ends = self._spans(rows, place)
        if not len(starts):
            return []
        # One gathering of the bytes and one split are quicker than a slice for each cell.
        sizes = ends - starts + 1
        bounds = sizes.cumsum()
        indices = np.arange(bounds[-1]) + np.repeat(starts - bounds + sizes, sizes)
        letters = np.frombuffer(self._bytes, np.uint8).take(indices)
        letters[bounds - 1] = _NEWLINE
        text = letters[:-1].tobytes().decode()
        cells = text.split("\n")
        return list(map(_unwrapped, cells)) if '"' in text or " " in text else cells

    def _read(self, numbers: list[int], text: list[int]) -> tuple[np.ndarray, list[Words]]:
        width, wanted = self.header.width, len(numbers) + len(text)
        is_much = self._is_of_long_table or wanted * self.rows > _FEW_CELLS
        # A library goes through the other columns too.
        if not is_much or wanted < _LEAST_SHARE * width:
            return super()._read(numbers, text)
        lines, separator, words, others = self._bytes, self.header.layout.separator, None, text
        if translation := self.header.layout.numerals.translation:
            if separator == "," or not numbers:
                return super()._read(numbers, text)
            lines, others = lines.translate(bytes.maketrans(*map(str.encode, translation))), []
        if not conversions.has_polars():
            matrix = conversions.by_numpy(lines, separator, numbers)
        elif width > _WIDE:
            matrix = conversions.by_polars_in_one_column(lines, separator, self._ends, numbers)
        else:
            matrix, words = conversions.by_polars(lines, separator, width, numbers, others)
        if matrix is None:
            return super()._read(numbers, text)
        return matrix, words or super()._read([], text)[1]

    def _doubtful(self, rows: np.ndarray, place: int) -> np.ndarray:
        return rows[np.less(*self._spans(rows, place))]

    def has_empty_rows(self) -> bool:
        blank = b'" \t\r\n' + self.header.layout.separator.encode()
        letters, bounds = np.frombuffer(self._bytes, np.uint8), self._lines()[1]
        is_blank, starts = np.isin(np.arange(256), list(blank)), bounds[:-1]
        rows = np.flatnonzero(is_blank[letters[starts]])
        rows = rows[is_blank[letters[starts[rows] + 1]]]
        spans = map(slice, bounds[rows].tolist(), bounds[rows + 1].tolist())
        return any(not self._bytes[span].strip(blank) for span in spans)


def plain_block(header: Header, text: str, cells_before: int) -> PlainBlock | None:
    """These whole lines as a block, if each is one row that every CSV reader would read alike."""
    separator = ord(header.layout.separator)
    if header.width == 1 or separator == _SPACE or not text:
        return None  # A blank line would pass for a row, and a run of spaces for empty cells.
    lines = (text if text.endswith("\n") else text + "\n").encode()
    letters = np.frombuffer(lines, np.uint8)
    is_newline = letters == _NEWLINE
    rows, is_end = np.count_nonzero(is_newline), letters == separator
    ends = np.flatnonzero(np.logical_or(is_end, is_newline, out=is_end))
    if b"\r" in lines and not is_newline[np.flatnonzero(letters == _RETURN) + 1].all():
        return None
    if b'"' in lines and (ends := _outside_quotes(letters, ends, separator)) is None:
        return None
    row_ends = ends[header.width - 1 :: header.width]
    if len(ends) != rows * header.width or not is_newline[row_ends].all():
        return None
    if all(np.diff(each, prepend=0).max() >= csv.field_size_limit() for each in (row_ends, ends)):
        return None
    return PlainBlock(header, lines, ends, cells_before)


def _outside_quotes(letters: np.ndarray, ends: np.ndarray, separator: int) -> np.ndarray | None:
    """None unless the quotes wrap whole cells, and none of those starts with a space."""
    quotes = np.flatnonzero(letters == _QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    # Before the first letter comes the last, which is a newline. A doubled quote closes and opens.
    if (
        len(opening) != len(closing)
        or not np.isin(letters[opening - 1], [separator, _NEWLINE, _QUOTE]).all()
        or not np.isin(letters[closing + 1], [separator, _NEWLINE, _RETURN, _QUOTE]).all()
        or np.any((letters[opening + 1] == _SPACE) & (letters[opening - 1] != _QUOTE))
    ):
        return None
    following = np.searchsorted(ends, opening)
    if np.all(ends[following] > closing):
        return ends
    return ends[np.searchsorted(quotes, ends) % 2 == 0]


def _unwrapped(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell.lstrip(" ")
