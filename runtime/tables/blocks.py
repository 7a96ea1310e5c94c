"""A stretch of a file's rows. Only the cells that are asked for are turned into values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..columns import read_numbers
from ..words import Words
from .header import Header
from .writing import as_line

Table: TypeAlias = dict[str, Any]


class Block(ABC):
    def __init__(self, header: Header, rows: int) -> None:
        self.header, self.rows = header, rows

    def read(self, numbers: Iterable[str] = (), text: Iterable[str] = ()) -> Table:
        """Columns as `read_numbers` gives them, and as `Words`. One in both lists is text."""
        places, text = self.header.places, dict.fromkeys(text)
        numbers = [name for name in dict.fromkeys(numbers) if name not in text]
        self.header.require([*text, *numbers])
        matrix, words = self._read([places[n] for n in numbers], [places[n] for n in text])
        return dict(zip([*numbers, *text], [*matrix, *words], strict=True))

    def text(self, name: str, rows: np.ndarray | slice = slice(None)) -> list[str]:
        return self._cells(rows, self.header.places[name])

    def split(self, chosen: np.ndarray) -> tuple[bytes, bytes]:
        """The lines of the rows with these rising numbers, and the lines of the others.

        They are the file's own, unless its columns must be put in the table's order.
        """
        if self.header.order == sorted(self.header.order):
            lines, bounds = self._lines()
        else:
            columns = [self._cells(slice(None), place) for place in self.header.order]
            lines, bounds = _joined(map(as_line, zip(*columns, strict=True)))
        cuts = [0, *bounds[np.add.outer(chosen, [0, 1]).ravel()].tolist(), len(lines)]
        pieces = list(map(lines.__getitem__, map(slice, cuts, cuts[1:])))
        return b"".join(pieces[1::2]), b"".join(pieces[::2])

    def _read(self, numbers: list[int], text: list[int]) -> tuple[np.ndarray, list[Words]]:
        matrix = np.empty((len(numbers), self.rows))
        for readings, place in zip(matrix, numbers, strict=True):
            readings[:] = read_numbers(self._cells(slice(None), place))
        return matrix, [Words.of(self._cells(slice(None), place)) for place in text]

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
        column = self._all_cells[place :: self.header.width]
        return column[rows] if isinstance(rows, slice) else [column[row] for row in rows.tolist()]

    def _lines(self) -> tuple[bytes, np.ndarray]:
        return _joined(self._own_lines)


def _joined(lines: Iterable[str]) -> tuple[bytes, np.ndarray]:
    ended = [(line if line.endswith(("\n", "\r")) else f"{line}\n").encode() for line in lines]
    return b"".join(ended), np.cumsum([0, *map(len, ended)])
