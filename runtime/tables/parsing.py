"""Cut CSV files into blocks of rows, and say where a damaged one goes wrong."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..columns import DataError
from .blocks import Block, ParsedBlock
from .files import Files, Source, is_compressed
from .header import NOT_UTF8, Header
from .plain import plain_block

# A wide file needs longer blocks, or the work for each column would outweigh that for its cells.
_BLOCK_LETTERS, _MOST_LETTERS, _LETTERS_A_COLUMN = 1 << 22, 1 << 24, 1 << 10
_PARSED_CELLS, _FEWEST_PARSED_ROWS = 1 << 16, 64
_CUT_OFF = "the file seems to be cut off here"


def read_blocks(source: Source) -> Iterator[Block]:
    """The rows of all the files; one empty block if they have only headers."""
    first, cells = None, 0
    for path in Files(source):
        with _opened(path) as file:
            parser = _Parser(file, path)
            try:
                header = parser.header(first)
                first = first or header
                while text := parser.next_lines(header):
                    for block in parser.blocks(header, text, cells):
                        cells += block.rows * header.width
                        yield block
            except UnicodeDecodeError as error:
                is_cut = error.reason == "unexpected end of data"
                raise _cut_off(path) if is_cut else DataError(f"{path}: {NOT_UTF8}") from None
            except EOFError:
                raise _cut_off(path, "the compressed file is damaged; ") from None
            except (gzip.BadGzipFile, zlib.error) as error:
                raise DataError(f"{path}: the compressed file is damaged ({error})") from None
    if first and not cells:
        yield ParsedBlock(first, [], [])


def _opened(path: Path) -> IO[str]:
    opener = gzip.open if is_compressed(path) else open
    return opener(path, "rt", encoding="utf-8-sig", newline="")


def _cut_off(path: Path, cause: str = "") -> DataError:
    """The lines are counted again, since a failed read drops those that it had."""
    if not path.is_file():
        return DataError(f"{path}: {cause}it seems to be cut off")
    line = 1
    with _opened(path) as file, suppress(EOFError, UnicodeDecodeError):
        while file.readline():
            line += 1
    return DataError(f"{path}:{line}: {cause}{_CUT_OFF}")


class _Parser:
    def __init__(self, file: IO[str], path: Path) -> None:
        self._file, self._path = file, path
        self._line = self._blank_lines = 0

    def header(self, first: Header | None) -> Header:
        while line := self._file.readline():
            for row, own in self._rows(line):
                if any(names := [name.strip() for name in row]):
                    return Header(names, own, self._path, first)
        return Header([], "", self._path)

    def next_lines(self, header: Header) -> str:
        size = min(max(_BLOCK_LETTERS, header.width * _LETTERS_A_COLUMN), _MOST_LETTERS)
        return self._file.read(size) + self._file.readline()

    def blocks(self, header: Header, text: str, cells_before: int) -> Iterator[Block]:
        if block := plain_block(header, text, cells_before):
            self._line += block.rows
            yield block
            return
        width, cells, lines = header.width, [], []
        for row, line in self._rows(text):
            if len(row) != width:
                if len(row) > 1 or "".join(row).strip():
                    raise self._misfit(len(row), width, line)
                # In a file of one column, a blank line between rows is a part without a reading.
                self._blank_lines += width == 1
                continue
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
            while line := self._file.readline():
                lines.append(line)
                yield line

        reader = csv.reader(all_lines(), strict=True, skipinitialspace=True)
        try:
            for row in reader:
                own = "".join(lines[done : (done := reader.line_num)])
                self._line = start + done
                yield row, own
                if done == len(lines):
                    return
        except csv.Error as error:
            message = f"{self._path}:{start + reader.line_num}: cannot read this as CSV ({error})"
            raise DataError(message + "; look for an unmatched quote here or above") from None

    def _misfit(self, cells: int, width: int, line: str) -> DataError:
        message = (
            f"{self._path}:{self._line}: this row has {cells} cells, but the header has {width}"
        )
        is_cut = cells < width and not line.endswith(("\n", "\r"))
        return DataError(f"{message}; {_CUT_OFF}" if is_cut else message)
