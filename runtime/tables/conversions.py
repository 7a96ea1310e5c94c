"""Have a library convert the cells of plain lines.

A matrix has a row for each column in `numbers`. Its finite readings are those of `read_number`, and
an empty cell is NaN. Any other may be wrong. It is None if the library cannot be trusted.
"""

import io
import warnings
from contextlib import suppress
from importlib import import_module

import numpy as np

from ..words import Words

# NumPy would take these for spaces around a number, or for part of one, where Python does not.
_MISREAD_BY_NUMPY = b'"\0\x1c\x1d\x1e\x1f'


def has_polars() -> bool:
    """On a processor that is too old for it, polars warns as it is loaded, and then crashes."""
    with warnings.catch_warnings(), suppress(ImportError, RuntimeWarning):
        warnings.simplefilter("error", RuntimeWarning)
        return bool(import_module("polars"))
    return False


def by_polars(
    lines: bytes, separator: str, width: int, numbers: list[int], text: list[int]
) -> tuple[np.ndarray, list[Words]]:
    import polars

    schema = dict.fromkeys(map(str, range(width)), polars.String)
    frame = polars.read_csv(
        # With a heading in front, no cell is taken for a byte-order mark or a compressed file.
        separator.join(schema).encode() + b"\n" + lines,
        separator=separator,
        schema=schema | dict.fromkeys(map(str, numbers), polars.Float64),
        columns=sorted(numbers + text),
        ignore_errors=True,
    )
    matrix, words = np.empty((len(numbers), len(frame))), []
    for readings, place in zip(matrix, numbers, strict=True):
        readings[:] = frame[str(place)].to_numpy()
    for place in text:
        column = frame[str(place)].fill_null("")
        spellings = column.unique(maintain_order=True)
        codes = column.cast(polars.Enum(spellings)).to_physical().to_numpy().astype(np.intp)
        words.append(Words([cell.lstrip(" ") for cell in spellings.to_list()], codes))
    return matrix, words


def by_polars_in_one_column(
    lines: bytes, separator: str, ends: np.ndarray, numbers: list[int]
) -> np.ndarray | None:
    """With each cell on a line of its own, thousands of columns cost no more than one."""
    letters = np.frombuffer(lines, np.uint8).copy()
    letters[ends] = ord("\n")
    cells = by_polars(letters.tobytes(), separator, 1, [0], [])[0]
    return cells.reshape(ends.shape).T[numbers] if cells.size == ends.size else None


def by_numpy(lines: bytes, separator: str, numbers: list[int]) -> np.ndarray | None:
    """It gives up at a gap or a word."""
    if numbers and lines.isascii() and not any(map(lines.__contains__, _MISREAD_BY_NUMPY)):
        with suppress(ValueError):
            file = io.BytesIO(lines)
            return np.loadtxt(file, delimiter=separator, comments=None, usecols=numbers, ndmin=2).T
    return None
