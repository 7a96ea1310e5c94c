"""Read measurement files as columns."""

from collections.abc import Collection, Container, Iterable, Iterator
from typing import Any

import numpy as np

from ...rulelang import RuleSet
from .blocks import Block, Table
from .files import Files, Source
from .form import Form
from .formats import read_blocks

_GLANCE_CELLS, _FEWEST_GLANCED_ROWS = 1 << 16, 16


def read_data(source: Source, rules: RuleSet | None = None, **options: Any) -> Table:
    """Columns for `fit` or `predict`, as the commands read them. `options` are those of `Form`.

    With `rules`, columns and categories take their spellings, and units are checked.
    """
    files = Files(source, Form(**options)).expecting(rules)
    return read_measurements(files, {*files.expected.words, *files.expected.exact})


def read_chunks(
    source: Source, numbers: Collection[str] = (), text: Collection[str] = ()
) -> Iterator[Table]:
    """The table in chunks of rows; one empty chunk if it has only a header.

    Columns are as `Block.read` gives them. If none is named, all are read as text.
    """
    for block in read_blocks(source):
        yield block.read(numbers, text if numbers or text else block.header.places)


def read_table(source: Source) -> Table:
    """The whole table, as compact arrays of text by column name."""
    return gather(read_chunks(source))


def read_measurements(source: Source, text: Container[str] = ()) -> Table:
    """The whole table, with columns as `read_numbers` gives them, in a fraction of the memory.

    Those in `text` stay text, and so does any that has more words than numbers.
    """
    files = Files(source)
    if not files.can_be_reread:
        return read_table(files)
    names, numeric = glance(next(read_blocks(files)), text)
    table = gather(read_chunks(files, numeric, names.keys() - numeric))
    if misjudged := [name for name in numeric if is_wordy(table[name])]:
        table |= gather(read_chunks(files, text=misjudged))
    return {name: table[name] for name in names}


def glance(block: Block, text: Container[str]) -> tuple[dict[str, int], list[str]]:
    """All columns, and those outside `text` that start with numbers."""
    names = block.header.places
    rows = slice(max(_GLANCE_CELLS // len(names), _FEWEST_GLANCED_ROWS))
    others = (name for name in names if name not in text)
    return names, [name for name in others if not is_wordy(block.numbers(name, rows))]


def is_wordy(numbers: np.ndarray) -> bool:
    return bool(np.isinf(numbers).sum() > np.isfinite(numbers).sum())


def gather(chunks: Iterable[Table]) -> Table:
    """One table from chunks whose columns are arrays of float64, or text."""
    # A bytearray grows in place, where joining small arrays would need the memory twice.
    parts: dict[str, Any] = {}
    shapes: dict[str, tuple[int, ...]] = {}
    for chunk in chunks:
        for name, cells in chunk.items():
            if isinstance(cells, np.ndarray):
                parts.setdefault(name, bytearray()).extend(cells.tobytes())
                shapes[name] = (-1, *cells.shape[1:])
            else:
                parts.setdefault(name, []).append(np.array(list(cells), np.dtypes.StringDType()))
    return {
        name: np.frombuffer(parts.pop(name)).reshape(shapes[name])
        if name in shapes
        else np.concatenate(parts.pop(name))
        for name in list(parts)
    }
