"""Cut lines of text into blocks of rows, and say where a damaged file goes wrong."""

import csv
import io
import re
from collections.abc import Iterator

from ..columns import DataError
from .blocks import Block, ParsedBlock
from .header import Header
from .numerals import is_numeral
from .plain import plain_block
from .text import CUT_OFF, Damage, Lines

# A wide file needs longer blocks, or the work for each column would outweigh that for its cells.
_BLOCK_LETTERS, _MOST_LETTERS, _LETTERS_A_COLUMN = 1 << 22, 1 << 24, 1 << 10
_PARSED_CELLS, _FEWEST_PARSED_ROWS = 1 << 16, 64
_TOTAL = r"(?:grand total|totals?|sum|summe):?"


class Parser:
    def __init__(self, lines: Lines, header: Header, cells_before: int) -> None:
        """`lines` start at the first row of data."""
        self._lines, self._header, self._cells_before = lines, header, cells_before
        self._line, self._blank_lines = header.layout.lines, 0
        self._separator = separator = header.layout.separator
        # Logs that were joined have their header again, further down.
        is_named = header.width > 1 and not all(map(is_numeral, filter(None, header.names)))
        self._heading = [line.rstrip("\r\n") for line in header.layout.heading if is_named]
        self._skips_empty_rows = header.width > 1 and not header.has_only_readings
        empty = rf'(?:[ \t{separator}]|"")*+' if self._skips_empty_rows else "[ ]*"
        again = [f"\ufeff?{re.escape(line)}" for line in self._heading]
        self._no_row = re.compile(rf"^(?:{'|'.join([*again, empty])})(?:\r?\n|\r?\Z)", re.MULTILINE)

    def blocks(self) -> Iterator[Block]:
        size = min(max(_BLOCK_LETTERS, self._header.width * _LETTERS_A_COLUMN), _MOST_LETTERS)
        try:
            while text := self._lines.read(size):
                for block in self._blocks_in(self._without_total(text)):
                    self._cells_before += block.rows * self._header.width
                    yield block
        except Damage as damage:
            line = self._line + self._lines.count_waiting() + 1
            raise DataError(f"{self._header.path}:{line}: {damage}") from None

    def _without_total(self, text: str) -> str:
        """A spreadsheet's last row may hold sums. In any other row, the word is a category."""
        rest = text.rstrip(f' \t\r\n"{self._separator}')
        start = max(rest.rfind("\n"), rest.rfind("\r", max(rest.rfind("\n"), 0))) + 1
        pattern = rf'(?im)^[ "{self._separator}]*{_TOTAL}[ "]*[{self._separator}]'
        if not re.match(pattern, text[start:]) or re.search(pattern, text[:start]):
            return text
        is_below_rows = self._line + text.count("\n", 0, start) > self._header.layout.lines + 1
        return text[:start] if is_below_rows and self._lines.are_over() else text

    def _blocks_in(self, text: str) -> Iterator[Block]:
        block = plain_block(self._header, text, self._cells_before)
        if (
            block
            and not (self._skips_empty_rows and block.has_empty_rows())
            and not any(line in text for line in self._heading[:1])
        ):
            self._line += block.rows
            yield block
        elif block := plain_block(self._header, self._no_row.sub("", text), self._cells_before):
            self._line += text.count("\n")
            yield block
        else:
            yield from self._parsed(text)

    def _parsed(self, text: str) -> Iterator[Block]:
        header, width, cells, lines = self._header, self._header.width, [], []
        for row, line in self._rows(text):
            is_blank = len(row) != width and len(row) < 2 and not "".join(row).strip()
            if is_blank or (width > 1 and self._no_row.fullmatch(line)):
                # In a file of one column, a blank line between rows is a part without a reading.
                self._blank_lines += width == 1
                continue
            if len(row) != width:
                raise self._misfit(len(row), line)
            if self._blank_lines:
                cells += [""] * self._blank_lines
                lines += ['""'] * self._blank_lines
                self._blank_lines = 0
            cells += row
            lines.append(line)
            if len(cells) >= _PARSED_CELLS and len(lines) >= _FEWEST_PARSED_ROWS:
                yield ParsedBlock(header, cells, lines)
                cells, lines = [], []
        if lines:
            yield ParsedBlock(header, cells, lines)

    def _rows(self, text: str) -> Iterator[tuple[list[str], str]]:
        """Each row's cells and own text. A quoted cell at the end may go on in the file."""
        lines, start, done = io.StringIO(text, newline="").readlines(), self._line, 0

        def all_lines() -> Iterator[str]:
            yield from lines
            while line := self._lines.read():
                lines.append(line)
                yield line

        reader = csv.reader(
            all_lines(), delimiter=self._separator, strict=True, skipinitialspace=True
        )
        try:
            for row in reader:
                own = "".join(lines[done : (done := reader.line_num)])
                self._line = start + done
                yield row, own
                if done >= len(lines):
                    return
        except csv.Error as error:
            place = f"{self._header.path}:{start + reader.line_num}"
            advice = "look for an unmatched quote here or above"
            raise DataError(f"{place}: cannot read this as CSV ({error}); {advice}") from None

    def _misfit(self, cells: int, line: str) -> DataError:
        header = self._header
        message = f"{header.path}:{self._line}: this row has {cells} cells"
        message += f", but the header has {header.width}"
        if cells < header.width and not line.endswith(("\n", "\r")):
            message += f"; {CUT_OFF}"
        elif self._line <= header.layout.lines + 1:
            message += "; if the file is sound, give its --separator or --header-line"
        return DataError(message)
