"""A stretch of a file's rows. Only the cells that are asked for are turned into values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..cells import label_text
from ..columns import naming
from ..words import Words
from .header import Header
from .writing import as_line

Table: TypeAlias = dict[str, Any]


class Block(ABC):
    def __init__(self, header: Header, rows: int) -> None:
        self.header, self.rows = header, rows

    def read(self, numbers: Iterable[str] = (), text: Iterable[str] = ()) -> Table:
        """Columns as `read_numbers` gives them, and as `Words`. One in both lists is text."""
        header, text, numbers = self.header, list(text), list(numbers)
        header.require([*text, *numbers])
        places = {name: header.place(name) for name in [*numbers, *text]}
        worded = dict.fromkeys(places[name] for name in text)
        numeric = [place for place in dict.fromkeys(places.values()) if place not in worded]
        matrix, words = self._read(numeric, list(worded))
        for index in np.flatnonzero(~np.isfinite(matrix).all(axis=1)):
            self._look_again(matrix[index], numeric[index])
        columns = [*matrix, *map(header.respelt, worded, words)]
        by_place = dict(zip([*numeric, *worded], columns, strict=True))
        return {name: by_place[place] for name, place in places.items()}

    def text(self, name: str, rows: np.ndarray | slice = slice(None)) -> list[str]:
        place = self.header.place(name)
        return self.header.respelt(place, Words.of(self._cells(rows, place))).tolist()

    def numbers(self, name: str, rows: slice) -> np.ndarray:
        place = self.header.place(name)
        readings = self.header.layout.numerals.quickly(self._cells(rows, place))
        self._look_again(readings, place, rows.start or 0)
        return readings

    def split(self, chosen: np.ndarray) -> tuple[bytes, bytes]:
        """The lines of the rows with these rising numbers, and the lines of the others.

        They are the file's own, unless they must be put in the form of the table's first file.
        """
        own, first = self.header.layout, self.header.first.layout
        is_alike = (own.separator, own.numerals.mark) == (first.separator, first.numerals.mark)
        is_alike &= self.header.order == list(range(self.header.width))
        lines, bounds = self._lines() if is_alike else self._rewritten()
        cuts = [0, *bounds[np.add.outer(chosen, [0, 1]).ravel()].tolist(), len(lines)]
        pieces = list(map(lines.__getitem__, map(slice, cuts, cuts[1:])))
        return b"".join(pieces[1::2]), b"".join(pieces[::2])

    def _rewritten(self) -> tuple[bytes, np.ndarray]:
        own, first, columns = self.header.layout, self.header.first.layout, []
        for place in self.header.order:
            cells = [""] * self.rows if place is None else self._cells(slice(None), place)
            with naming(self.header.path):
                columns.append([own.numerals.spelt(cell, first.numerals) for cell in cells])
        return _joined(as_line(row, first.separator) for row in zip(*columns, strict=True))

    def _read(self, numbers: list[int], text: list[int]) -> tuple[np.ndarray, list[Words]]:
        """Only the finite readings need be right."""
        matrix = np.empty((len(numbers), self.rows))
        for readings, place in zip(matrix, numbers, strict=True):
            readings[:] = self._readings(place)
        return matrix, [Words.of(self._cells(slice(None), place)) for place in text]

    def _readings(self, place: int) -> np.ndarray:
        return self.header.layout.numerals.quickly(self._cells(slice(None), place))

    def _look_again(self, readings: np.ndarray, place: int, start: int = 0) -> None:
        rows = self._doubtful(np.flatnonzero(~np.isfinite(readings)) + start, place)
        with naming(self.header.column(place)):
            readings[rows - start] = self.header.layout.numerals.read(self._cells(rows, place))

    def _doubtful(self, rows: np.ndarray, place: int) -> np.ndarray:
        """Those of the rows without a finite reading that may not simply be empty."""
        return rows

    @abstractmethod
    def _cells(self, rows: np.ndarray | slice, place: int) -> list[str]: ...

    @abstractmethod
    def _lines(self) -> tuple[bytes, np.ndarray]:
        """All rows as UTF-8, and where each starts, followed by where the last one ends."""


class ParsedBlock(Block):
    """Rows that the csv module has read."""

    def __init__(self, header: Header, cells: list[str], lines: Sequence[str]) -> None:
        super().__init__(header, len(lines))
        self._all_cells, self._own_lines = cells, lines

    def _cells(self, rows: np.ndarray | slice, place: int) -> list[str]:
        return _some(self._all_cells[place :: self.header.width], rows)

    def _lines(self) -> tuple[bytes, np.ndarray]:
        return _joined(self._own_lines)


class TypedBlock(Block):
    """Rows of a file that holds its numbers as such. Any other column is a list of text."""

    def __init__(self, header: Header, columns: Sequence[np.ndarray | list[str]]) -> None:
        super().__init__(header, len(columns[0]))
        self._columns = columns

    def _readings(self, place: int) -> np.ndarray:
        column = self._columns[place]
        return column if isinstance(column, np.ndarray) else super()._readings(place)

    def _doubtful(self, rows: np.ndarray, place: int) -> np.ndarray:
        return rows[:0] if isinstance(self._columns[place], np.ndarray) else rows

    def _cells(self, rows: np.ndarray | slice, place: int) -> list[str]:
        column = self._columns[place]
        if not isinstance(column, np.ndarray):
            return _some(column, rows)
        values, codes = np.unique(column[rows], return_inverse=True)
        return Words(["" if x != x else label_text(x) for x in values], codes).tolist()

    def _lines(self) -> tuple[bytes, np.ndarray]:
        return self._rewritten()


def _some(cells: list[str], rows: np.ndarray | slice) -> list[str]:
    return cells[rows] if isinstance(rows, slice) else [cells[row] for row in rows.tolist()]


def _joined(lines: Iterable[str]) -> tuple[bytes, np.ndarray]:
    ended = [(line if line.endswith(("\n", "\r")) else f"{line}\n").encode() for line in lines]
    return b"".join(ended), np.cumsum([0, *map(len, ended)])
