"""Parquet files, a stretch of rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import polars

from ..columns import DataError, naming
from .blocks import Block, TypedBlock
from .files import Files
from .header import Header
from .layout import Layout
from .writing import as_line

_BLOCK_CELLS = 1 << 22
# pandas saves a frame's row numbers under this name.
_INDEX = "__index_level_0__"


def read(file: IO[bytes], files: Files) -> tuple[Layout, Callable[[Header], Iterator[Block]]]:
    with _as_damage():
        table = polars.scan_parquet(file).drop(_INDEX, strict=False)
        names = [name.strip() for name in table.collect_schema().names()]

    def blocks(header: Header) -> Iterator[Block]:
        start, step = 0, _BLOCK_CELLS // len(names) + 1
        while True:
            with naming(header.path), _as_damage():
                frame = table.slice(start, step).collect()
            if not len(frame):
                return
            yield TypedBlock(header, list(map(_column, frame.get_columns())))
            start += step

    return Layout(names, heading=[as_line(names)]), blocks


def _column(series: polars.Series) -> np.ndarray | list[str]:
    kind = series.dtype
    # Gaps would turn whole numbers into floats, in which a long serial number loses digits.
    if kind.is_float() or (
        (kind.is_integer() or kind == polars.Boolean) and not series.has_nulls()
    ):
        return series.to_numpy()
    if kind.is_integer() or kind in (polars.String, polars.Categorical, polars.Enum):
        return series.cast(polars.String).fill_null("").to_list()
    return ["" if cell is None else str(cell) for cell in series.to_list()]


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError) as error:
        raise DataError(f"this Parquet file is damaged ({error})".partition("\n")[0]) from None
