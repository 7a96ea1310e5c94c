"""The passes over a table's chunks."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from ...rulelang import RulestandError
from ...runtime import DataError
from ...runtime.columns import as_cells, column_names, read_numbers
from ...runtime.tables import require_columns
from ..evolution import watching
from ..labels import is_measured
from .axis import Axis, Ranges, informative_ranges
from .classes import Classes
from .prototypes import MOST_ROWS, Prototypes
from .seeds import Seeds

Chunks: TypeAlias = Iterable[Any] | Callable[[], Iterable[Any]]

DEFAULT_ROWS = 100_000


@dataclass(frozen=True)
class Sample:
    rows: np.ndarray
    """The kept rows' numbers in the whole table, rising from 0."""
    weights: np.ndarray
    """How many rows of its class each stands for, itself included."""
    labels: np.ndarray
    """Their labels, as text."""
    ranges: Ranges
    """Those of the columns on the axis. Given again, they save a pass and keep the same rows."""
    total_rows: int

    def within(self, start: int, count: int) -> np.ndarray:
        """The kept rows of the chunk that starts at this row, numbered from its start."""
        first, last = np.searchsorted(self.rows, [start, start + count])
        return self.rows[first:last] - start

    def mark(self, chunks: Chunks) -> Iterator[tuple[Any, np.ndarray]]:
        """The last pass: each chunk, and whether each of its rows is kept."""
        start = 0
        for chunk in _opened(chunks):
            kept = np.zeros(len(chunk[_names(chunk)[0]]), bool)
            kept[self.within(start, len(kept))] = True
            start += len(kept)
            yield chunk, kept
        require_same_rows(self.total_rows, start)


@watching(searches=False)
def select_sample(
    chunks: Chunks,
    label: str,
    *,
    ranges: Ranges | None = None,
    ignore: Collection[str] = (),
    max_rows: int = DEFAULT_ROWS,
    random_state: int = 0,
) -> Sample:
    """Choose the rows worth learning from, in two passes over the chunks, or one with `ranges`.

    `chunks` is a list of data frames or mappings of columns, or a function that yields them anew.
    `ranges` gives the low and high end of each column that tells which rows are near each other.
    """
    ignore = [ignore] if isinstance(ignore, str) else ignore
    check_options(label, ranges or {}, ignore, max_rows, random_state)
    ranges = find_ranges(chunks, label, ignore, random_state) if ranges is None else ranges
    axis, classes, count = Axis(ranges), Classes(label), 0
    prototypes = Prototypes(max_rows, np.random.default_rng(random_state))
    for chunk in _opened(chunks):
        codes, columns = _read(chunk, label, list(ranges), classes)
        known = np.flatnonzero(codes >= 0)
        places = axis.places(np.array(columns).reshape(len(columns), len(codes)))
        prototypes.add(places[known], codes[known], count + known)
        count += len(codes)
    _check_classes(label, classes.names, count, max_rows)
    rows, codes, weights = prototypes.finish()
    return Sample(rows, weights, np.array(classes.names, object)[codes], ranges, count)


@watching(searches=False)
def find_ranges(chunks: Chunks, label: str, ignore: Collection[str], random_state: int) -> Ranges:
    """The first pass."""
    if isinstance(chunks, Iterator):
        message = "an iterator can be read only once"
        raise RulestandError(f"{message}; give a function that makes it anew, or give ranges")
    classes, seeds, names, count = Classes(label), None, [], 0
    for chunk in _opened(chunks):
        if seeds is None:
            require_columns(_names(chunk), ignore, "the table")
            names = [name for name in _names(chunk) if name != label and name not in ignore]
            seeds = Seeds(len(names), np.random.default_rng([random_state, 1]))
        codes, columns = _read(chunk, label, names, classes)
        seeds.add(count + np.arange(len(codes)), codes, columns)
        count += len(codes)
    if seeds is None:
        return {}
    return informative_ranges(dict(zip(names, seeds.readings, strict=True)), seeds.classes)


def require_same_rows(before: int, now: int) -> None:
    if now != before:
        hint = "; an iterator serves for one pass only" * (not now)
        raise DataError(
            f"the table changed while it was read, from {before:,} rows to {now:,}{hint}"
        )


def _opened(chunks: Chunks) -> Iterable[Any]:
    if column_names(chunks) is not None:
        return [chunks]
    return chunks() if callable(chunks) else chunks


def _names(chunk: Any) -> list[Any]:
    if not (names := column_names(chunk)):
        kind = type(chunk).__name__
        raise DataError(f"a chunk must be a data frame or a mapping of columns, not this {kind}")
    return names


def _read(
    chunk: Any, label: str, names: Sequence[str], classes: Classes
) -> tuple[np.ndarray, list[np.ndarray]]:
    require_columns(dict.fromkeys(_names(chunk)), [label, *names], "the table")
    codes = classes.read(chunk[label])
    columns = [np.asarray(read_numbers(as_cells(chunk[name])), float) for name in names]
    for name, column in zip(names, columns, strict=True):
        if column.shape != codes.shape:
            raise DataError(f"{name!r} has {len(column)} rows, but {label!r} has {len(codes)}")
    return codes, columns


def check_options(
    label: str, ranges: Ranges, ignore: Collection[str], most: int, seed: int
) -> None:
    if not isinstance(label, Hashable):
        raise RulestandError(f"the label is a column's name, not this {type(label).__name__}")
    if barred := [name for name in ranges if name == label or name in ignore]:
        raise RulestandError(f"{barred[0]!r} is the label or is ignored, so it takes no range")
    if not isinstance(most, Integral) or not 1 <= most <= MOST_ROWS:
        raise RulestandError(f"the most rows to keep must be from 1 to {MOST_ROWS:,}, not {most!r}")
    if not isinstance(seed, Integral) or seed < 0:
        raise RulestandError(f"the seed must be a whole number from 0 up, not {seed!r}")


def _check_classes(label: str, names: Sequence[str], rows: int, most: int) -> None:
    if not rows:
        raise DataError("the table is empty: it has no rows")
    if not names:
        raise DataError(f"the label column {label!r} is empty")
    if is_measured(names) and not all(name.lstrip("-").isdigit() for name in names):
        raise DataError(f"{label!r} holds {len(names):,} different numbers, so it names no classes")
    if len(names) > most:
        raise DataError(
            f"{label!r} has {len(names):,} classes, so {most:,} rows are too few to keep"
        )
