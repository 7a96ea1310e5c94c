"""Find the separator, the header and the row of units in the first lines of a table."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import NamedTuple

from ..columns import DataError
from .form import Form
from .matching import stem_key
from .numerals import MISSING, Numerals, is_numeral
from .units import is_surely_a_unit, unit_in_cell

# In order of preference: a comma also stands in names and numbers where it separates nothing.
_SEPARATORS = "\t;|,"
_BODY_CELLS, _FEWEST_BODY_ROWS, _MOST_BODY_ROWS = 10_000, 4, 50
_STATED_SEPARATOR = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*', re.IGNORECASE)
_USUAL_TOP_LINES = 24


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
    for some in (lines[:_USUAL_TOP_LINES], lines):
        text = "".join(some)
        # Where there is only one column, no comma may be taken for a separator.
        tried = separators or [s for s in _SEPARATORS if s in text or s == ";"]
        top = max((_Top(some, s, form, keys) for s in tried), key=_Top.merit)
        if len(some) == len(lines) or top.is_beyond_doubt():
            break
    layout = top.layout()
    if form.data_line and form.data_line > len(lines) + 1:
        raise DataError(f"--data-line {form.data_line} lies below the last line, {len(lines)}")
    cells = chain.from_iterable(row.cells for row in _rows(lines[layout.lines :], layout.separator))
    numerals = form.numerals or Numerals.of(cells, layout.separator)
    return layout._replace(numerals=numerals), top.matches(top.names)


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

    def is_beyond_doubt(self) -> bool:
        """Then reading more lines would only cost time, which counts with thousands of files."""
        is_first = self._header is not None and self._header is self._rows[0]
        has_all = self._keys and self.matches(self.names) == len(self._keys)
        return bool(is_first and has_all and self._numeric and not self._form.data_line)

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
            is_alone = all(
                len(row.cells) != len(names) for row in self._rows if row.start > above[-1].start
            )
            is_spare = not any(names[width:]) and max(self._used, default=0) < len(names)
            if width > 1 and is_alone and is_spare:
                names = (names + [""] * width)[:width]
            if header is not self._rows[0] or self._has_readings(header):
                hint = f"line {header.start + 1} was taken for the header (see --header-line)"
        elif self._form.header_line is None:
            hint = "the file seems to have no header (see --header-line)"
        lines = self._lines_above(above)
        units = [unit_in_cell(cell) for row in above[1:] for cell in row.cells]
        heading = ["".join(self._lines[row.start : row.stop]) for row in above]
        has_commas = self._form.separator or any("," in line for line in self._lines)
        separator = self._separator if len(names) > 1 or has_commas else ","
        return Layout(names, units, separator, heading=heading, lines=lines, hint=hint)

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
        if not any(self.matches(row.cells) for row in above):
            worded = (row for row in self._rows if not any(map(is_numeral, row.cells)))
            above += [row for row in worded if self._numeric and self.matches(row.cells)]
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

    def _has_readings(self, row: _Row) -> bool:
        numbers = {at for at, cell in enumerate(row.cells) if is_numeral(cell)}
        return bool(numbers) and numbers >= self._numeric and not _rises(row)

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
        if row is None or row.stop >= (self._form.data_line or row.stop + 1):
            return []
        cells = dict(enumerate(map(unit_in_cell, row.cells[: len(self._columns)])))
        words = [word for at in self._numeric if (word := cells.get(at)) and word not in MISSING]
        numbers, units = sum(map(is_numeral, words)), sum(map(is_surely_a_unit, words))
        if self._form.data_line or self._is_campbell():
            return [row] if 2 * numbers <= len(words) else []
        text = [at for at in self._used if at not in self._numeric]
        if any(cells.get(at) and self._recurs(row, at) for at in text):
            return []
        written = [cell for at, cell in enumerate(row.cells) if at in self._numeric and cell]
        if units + sum(cell.startswith("[") for cell in written) > numbers:
            return [row]
        is_nameless = bool(text) and not any(map(cells.get, text))
        if not numbers and (len(set(words)) > 1 or (words and is_nameless)):
            line = row.start + 1
            doubt = f"line {line} could hold units, names, or a part whose readings all failed"
            advice = f"--data-line {row.stop + 1} for units, --header-line {line} for names"
            raise DataError(f"{doubt}; give {advice}, or --data-line {line} for a part")
        return [row] if is_nameless and not words and set(written) - MISSING else []


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    with suppress(csv.Error):  # With the right separator, the parser will name the place.
        for row in reader:
            cells = [cell.strip() for cell in row if cell or separator != " "]
            yield _Row(cells, start, start := reader.line_num)


def _filled_rows(lines: list[str], separator: str) -> list[_Row]:
    rows = [row for row in _rows(lines, separator) if any(row.cells)]
    # A title's stray quote would swallow the table.
    if rows and (last := rows[-1]).stop > last.start + 1 and lines[last.start].count('"') == 1:
        mended = [
            *lines[: last.start],
            lines[last.start].replace('"', ""),
            *lines[last.start + 1 :],
        ]
        return [row for row in _rows(mended, separator) if any(row.cells)]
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
