"""Read a CSV file as columns of text. What a cell means is up to whoever uses its column."""

import csv
import gzip
import os
import zlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ...rulelang.errors import closest, listing
from ..columns import DataError, read_numbers

Table: TypeAlias = dict[str, Any]
FilePath: TypeAlias = str | os.PathLike[str]

_CHUNK_CELLS = 1 << 16


def read_table(path: FilePath) -> Table:
    """The whole file, as compact arrays of text by column name."""
    return _gather(read_chunks(path), ())


def read_measurements(path: FilePath, text: Container[str] = ()) -> Table:
    """The whole file, with columns as `read_numbers` gives them, in a fraction of the memory.

    Those in `text` stay text, and so does any that has more words than numbers.
    """
    if not os.path.isfile(path):
        return read_table(path)  # A pipe cannot be read twice.
    first = next(read_chunks(path))
    numeric = {n for n in first if n not in text and not _is_wordy(read_numbers(first[n]))}
    table = _gather(read_chunks(path), numeric)
    if misjudged := [name for name in numeric if _is_wordy(table[name])]:
        table |= _gather(({n: chunk[n] for n in misjudged} for chunk in read_chunks(path)), ())
    return table


def _is_wordy(numbers: np.ndarray) -> bool:
    return bool(np.isinf(numbers).sum() > np.isfinite(numbers).sum())


def _gather(chunks: Iterable[Table], numeric: Container[str]) -> Table:
    # A bytearray grows in place, where joining small arrays would need the memory twice.
    parts: dict[str, Any] = {}
    for chunk in chunks:
        for name, cells in chunk.items():
            if name in numeric:
                parts.setdefault(name, bytearray()).extend(read_numbers(cells).tobytes())
            else:
                parts.setdefault(name, []).append(np.array(cells, np.dtypes.StringDType()))
    return {
        name: (np.frombuffer if name in numeric else np.concatenate)(parts.pop(name))
        for name in list(parts)
    }


def read_chunks(path: FilePath) -> Iterator[Table]:
    """The file in chunks of rows; one empty chunk if it has only a header."""
    opener = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True, skipinitialspace=True)
        try:
            yield from _chunks(reader, path)
        except UnicodeDecodeError:
            raise DataError(f"{path}: this is not UTF-8 text; save it as CSV in UTF-8") from None
        except csv.Error as error:
            message = f"{path}:{reader.line_num}: cannot read this as CSV ({error})"
            raise DataError(message + "; look for an unmatched quote here or above") from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"{path}: the compressed file is damaged ({error})") from None


def require_columns(table: Table, wanted: Iterable[str], path: FilePath) -> None:
    absent = [name for name in dict.fromkeys(wanted) if name not in table]
    if absent:
        match = closest(absent[0], table)
        guess = f" (did you mean {match!r}?)" if match else ""
        columns = listing(table, most=60)
        raise DataError(f"{path}: no column {listing(absent)}{guess}; its columns are {columns}")


def _chunks(reader: Any, path: FilePath) -> Iterator[Table]:
    header = _read_header(reader, path)
    width = len(header)
    cells: list[str] = []
    blank_lines = 0
    for row in reader:
        if len(row) != width:
            if len(row) > 1 or "".join(row).strip():
                counts = f"{len(row)} cells, but the header has {width}"
                raise DataError(f"{path}:{reader.line_num}: this row has {counts}")
            # In a file of one column, a blank line between rows is a part without a reading.
            blank_lines += width == 1
            continue
        if blank_lines:
            cells += [""] * blank_lines
            blank_lines = 0
        if len(cells) >= _CHUNK_CELLS and len(cells) >= 256 * width:
            yield _as_columns(header, cells)
            cells = []
        cells += row
    yield _as_columns(header, cells)


def _read_header(reader: Iterator[list[str]], path: FilePath) -> list[str]:
    header = next(filter(any, ([name.strip() for name in row] for row in reader)), [])
    if "\0" in "".join(header):
        raise DataError(f"{path}: this is not UTF-8 text; save it as CSV in UTF-8")
    if not header:
        raise DataError(f"{path}: the file is empty")
    if len(header) == 1 and any(separator in header[0] for separator in ";\t"):
        raise DataError(f"{path}: the columns are not separated by commas; save it with commas")
    repeated = [name for name, count in Counter(header).items() if name and count > 1]
    if repeated:
        raise DataError(f"{path}: more than one column is called {listing(repeated)}; rename one")
    return header


def _as_columns(header: Sequence[str], cells: list[str]) -> Table:
    # No rule can name a column without a heading, such as a data frame's row numbers.
    return {name: cells[index :: len(header)] for index, name in enumerate(header) if name}
