"""Find the separator, the header and the row of units in the first lines of a table."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from ..columns import DataError
from .form import Form
from .matching import stem_key
from .numerals import MISSING, Numerals, is_numeral
from .units import is_known, unit_in_cell

# In order of preference: a comma also stands in names and numbers where it separates nothing.
_SEPARATORS = "\t;|,"
_BODY_CELLS, _FEWEST_BODY_ROWS, _MOST_BODY_ROWS = 10_000, 4, 200
_STATED_SEPARATOR = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*', re.IGNORECASE)
# Instruments also write these for a reading that is too high, too low, or has failed.
_FLAGS = ("H", "L", "F", "T", "h", "l")


class Layout(NamedTuple):
    names: list[str]
    units: Sequence[str | None] = ()
    separator: str = ","
    numerals: Numerals = Numerals()
    heading: Sequence[str] = ()
    """The lines of names and of units, as they were written."""
    lines: int = 0
    """How many come before the first row of data."""
    hint: str = ""
    """What was assumed, for a message about a column that is not found."""
    wants_mark: bool = False
    """Whether a copy in UTF-8 should start with a byte-order mark."""


class _Row(NamedTuple):
    cells: list[str]
    start: int
    stop: int
    """Its lines, as a slice."""


def numbered_names(width: int) -> list[str]:
    return [f"column_{number}" for number in range(1, width + 1)]


def find_layout(lines: list[str], form: Form, wanted: Collection[str]) -> tuple[Layout, int]:
    """Also gives how many of the `wanted` columns it has. They help to tell titles from names."""
    keys, separators = set(map(stem_key, wanted)), form.separator
    if lines and (stated := _STATED_SEPARATOR.fullmatch(lines[0].rstrip("\r\n"))):
        lines, separators = ["\n", *lines[1:]], separators or stated[1]
    text = "".join(lines)
    separators = separators or [s for s in _SEPARATORS if s in text or s == ";"]
    top = max((_Top(lines, s, form, keys) for s in separators), key=_Top.merit)
    return top.layout(), top.matches(top.names)


class _Top:
    """The first lines, as they would be with one separator."""

    def __init__(self, lines: list[str], separator: str, form: Form, keys: set[str]) -> None:
        self._lines, self._separator, self._form, self._keys = lines, separator, form, keys
        self._rows = _filled_rows(lines, separator)
        first = form.data_line - 1 if form.data_line else form.header_line or 0
        self._body = _body([row for row in self._rows if row.start >= first])
        self._columns = list(zip(*(row.cells for row in self._body), strict=True))
        self._used = [at for at, column in enumerate(self._columns) if any(column)]
        self._numeric = {at for at in self._used if _is_numeric(self._columns[at])}
        self._header = self._find_header()
        self.names = self._header.cells if self._header else numbered_names(len(self._columns))

    def merit(self) -> tuple[int, bool, int, int]:
        is_split = len(self._columns) > 1
        is_headed = bool(
            self._header and self._is_full(self._header) and (self._numeric or is_split)
        )
        return self.matches(self.names), is_headed, len(self._numeric), is_split

    def matches(self, names: list[str]) -> int:
        return len(self._keys.intersection(map(stem_key, names))) if self._keys else 0

    def layout(self) -> Layout:
        header, width = self._header, len(self._columns)
        if not self._rows:
            return Layout([])
        if header is None and self._form.header_line:
            raise DataError(f"--header-line {self._form.header_line} holds no names")
        names, above, hint = self._own_names(), [header] if header else [], ""
        if header:
            above += self._units_row(header)
            # Separators at the end of the header alone, or of the rows alone, make no column.
            if width > 1 and not any(names[width:]) and max(self._used, default=0) < len(names):
                names = (names + [""] * width)[:width]
            if header is not self._rows[0]:
                hint = f"line {header.start + 1} was taken for the header (see --header-line)"
        elif self._form.header_line is None:
            hint = "the file seems to have no header (see --header-line)"
        lines = self._lines_above(above)
        if self._form.decimal:
            numerals = Numerals(self._form.decimal, is_stated=True)
        else:
            body = (row.cells for row in self._body if row.start >= lines)
            cells = (row[at] for row in body for at in self._numeric)
            numerals = Numerals.of(cells, self._separator)
        units = [unit_in_cell(cell) for row in above[1:] for cell in row.cells]
        heading = ["".join(self._lines[row.start : row.stop]) for row in above]
        separator = self._separator if len(names) > 1 or numerals.mark == "," else self._lone()
        return Layout(names, units, separator, numerals, heading, lines, hint)

    def _lone(self) -> str:
        return self._separator if self._form.separator or "," in "".join(self._lines) else ","

    def _lines_above(self, above: list[_Row]) -> int:
        if self._form.data_line:
            return self._form.data_line - 1
        if self._is_campbell():
            return above[-1].stop + 1
        if above or self._form.header_line == 0:
            return above[-1].stop if above else 0
        return next(row.start for row in self._rows if len(row.cells) == len(self._columns))

    def _own_names(self) -> list[str]:
        """Without the sign that marks the lines above as comments."""
        names, header = list(self.names), self._header
        sign = self._rows[0].cells[0][:1]
        if header and header is not self._rows[0] and sign in ("#", "~", "%", "!"):
            names[0] = names[0].removeprefix(sign).strip() or names[0]
        return names

    def _is_campbell(self) -> bool:
        """A TOA5 logger writes a title, names, units and the kind of each reading."""
        return len(self._rows) > 3 and self._rows[0].cells[0] == "TOA5"

    def _find_header(self) -> _Row | None:
        if (line := self._form.header_line) is not None:
            return next((row for row in self._rows if row.start == line - 1), None)
        if self._is_campbell():
            return self._rows[1]
        above = []
        for row in self._rows:
            if row.stop >= (self._form.data_line or row.stop + 1):
                break
            if self._is_data(row):
                is_named = self.matches(row.cells) or self._is_axis(row)
                above += [row] if is_named and not any(map(self._is_half_full, above)) else []
                break
            above.append(row)
        best = max(above, key=self._claim, default=None)
        if best is None or self.matches(numbered_names(len(self._columns))) > self._claim(best)[0]:
            return None
        is_title = not any(self._claim(best)) and len(best.cells) != len(self._columns)
        return None if is_title and self._numeric else best

    def _claim(self, row: _Row) -> tuple[int, bool, bool]:
        return self.matches(row.cells), self._is_full(row), self._is_half_full(row)

    def _is_full(self, row: _Row) -> bool:
        """A data frame's row numbers have no name."""
        named = {at for at, cell in enumerate(row.cells) if cell}
        return named.union([0]).issuperset(self._used) and max(named) < len(self._columns)

    def _is_half_full(self, row: _Row) -> bool:
        return 2 * sum(map(bool, row.cells)) > len(self._used)

    def _is_data(self, row: _Row) -> bool:
        if len(row.cells) != len(self._columns) or not any(map(is_numeral, row.cells)):
            return False
        return self._is_half_full(row) and all(
            is_numeral(cell) if at in self._numeric else self._recurs(row, at)
            for at, cell in enumerate(row.cells)
            if cell and cell not in MISSING
        )

    def _recurs(self, row: _Row, at: int) -> bool:
        """Whether other rows have this text there, or the same with other digits."""
        others = (other.cells[at] for other in self._body if other is not row)
        return _shape(row.cells[at]) in map(_shape, others)

    def _is_axis(self, row: _Row) -> bool:
        """Columns may be named by rising numbers, such as frequencies."""
        return _rises(row) and not any(_rises(other) for other in self._body if other is not row)

    def _units_row(self, header: _Row) -> list[_Row]:
        """A part whose sensors all failed has no numbers either, and must not be taken for it."""
        row = next((row for row in self._rows if row.start >= header.stop), None)
        if row is None or self._form.data_line or self._is_campbell():
            return [row] if row and row.stop < (self._form.data_line or row.stop + 1) else []
        cells = dict(enumerate(row.cells[: len(self._columns)]))
        text = [at for at in self._used if at not in self._numeric]
        if (
            not self._numeric
            or any(is_numeral(cell) and cell != "1" for cell in row.cells)
            or any(unit_in_cell(cells.get(at, "")) and self._recurs(row, at) for at in text)
        ):
            return []
        words = {cells.get(at, "") for at in self._numeric} - MISSING - {""}
        units = set(filter(None, map(unit_in_cell, words)))
        if any(word[0] in "[(" for word in words) or any(map(is_known, units.difference(_FLAGS))):
            return [row]
        if "1" in row.cells:
            return []
        if len(units) > 1:
            doubt = f"line {row.start + 1} could hold units, or a part whose readings all failed"
            advice = f"give --data-line {row.stop + 1} for units, or {row.start + 1} for a part"
            raise DataError(f"{doubt}; {advice}")
        is_unnamed = text and not any(unit_in_cell(cells.get(at, "")) for at in text)
        return [row] if words and not units and is_unnamed else []


def _filled_rows(lines: list[str], separator: str) -> list[_Row]:
    reader, rows, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 0
    with suppress(csv.Error):  # With the right separator, the parser will name the place.
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows.append(_Row(cells, start, reader.line_num))
            start = reader.line_num
    return rows


def _body(rows: list[_Row]) -> list[_Row]:
    """Some rows that are surely data, or nearly all: the last ones of the usual width."""
    rows = [row for row in rows if any(map(is_numeral, row.cells))] or rows[1:] or rows
    times = Counter(len(row.cells) for row in rows)
    width = max(times, key=lambda width: width * times[width], default=1)
    count = min(max(_BODY_CELLS // width, _FEWEST_BODY_ROWS), _MOST_BODY_ROWS)
    return [row for row in rows if len(row.cells) == width][-count:]


def _is_numeric(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if cell and cell not in MISSING]
    return 2 * sum(map(is_numeral, filled)) >= max(len(filled), 1)


def _shape(cell: str) -> str:
    return re.sub("[0-9]+", "0", cell.lower())


def _rises(row: _Row) -> bool:
    with suppress(ValueError):
        numbers = [float(cell.replace(",", ".")) for cell in row.cells if cell]
        return len(numbers) > 2 and all(low < high for low, high in pairwise(numbers))
    return False
