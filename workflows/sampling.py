"""Split measurement files into a small training set and the rest."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..rulelang import RulestandError
from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.tables import Files, Header, glance, read_blocks, read_chunks
from ..runtime.tables.formats import OTHER_ENDINGS
from ..trainer.sampling import Ranges, Sample, select_sample
from ..trainer.sampling.method import DEFAULT_ROWS, check_options, find_ranges, require_same_rows
from .outputs import check_destinations, writing


def sample_files(
    data: Files,
    label: str,
    train: Path,
    rest: Path,
    weights: Path | None = None,
    *,
    force: bool = False,
    ranges: Ranges | None = None,
    ignore: Sequence[str] = (),
    max_rows: int = DEFAULT_ROWS,
    seed: int = 0,
) -> dict[str, Any]:
    """The weights get a file of their own, or a learner would take them for a measurement."""
    outputs = [train, rest, *([weights] if weights else [])]
    _check_outputs(outputs, data, force)
    data.require_rereading("sample")
    check_options(label, ranges or {}, ignore, max_rows, seed)
    data = data.expecting(names=[label, *(ranges or ())], exact=ignore)
    stamps, numeric = _stamps(data), _numeric_columns(data, label, ignore, ranges or ())
    if wordy := [name for name in ranges or () if name not in numeric]:
        raise DataError(f"{data}: --range names {listing(wordy)}, which holds no readings")
    used = ranges or find_ranges(lambda: read_chunks(data, numeric, [label]), label, (), seed)
    chunks = read_chunks(data, used, [label])
    sample = select_sample(chunks, label, ranges=used, max_rows=max_rows, random_state=seed)
    with writing(outputs) as write:
        start = 0
        for block in read_blocks(data):
            if not start:
                for path in (train, rest):
                    write(path, _heading(block.header))
            kept, others = block.split(sample.within(start, block.rows))
            write(train, kept)
            write(rest, others)
            start += block.rows
        if weights:
            write(weights, "\n".join(["weight", *map(str, sample.weights.tolist()), ""]).encode())
        require_same_rows(sample.total_rows, start)
        if _stamps(data) != stamps:
            raise DataError(f"{data}: the table changed while it was read")
        # Again, since the passes take a while.
        _check_outputs(outputs, data, force)
    return _facts(sample) | {"passes": 2 if ranges else 3, "files": list(map(str, outputs))}


def _numeric_columns(
    data: Files, label: str, ignore: Sequence[str], ranged: Iterable[str]
) -> list[str]:
    first = next(read_blocks(data))
    first.header.require([label, *ignore, *ranged])
    if not first.rows:
        raise DataError(f"{data}: the table is empty: it has a header but no rows")
    return glance(first, [label, *ignore])[1]


def _heading(header: Header) -> bytes:
    """A spreadsheet reads UTF-8 only after a byte-order mark. Plain UTF-8 stays as it was."""
    layout = header.first.layout
    return BOM_UTF8 * layout.wants_mark + "".join(layout.heading).encode()


def _facts(sample: Sample) -> dict[str, Any]:
    names, codes = np.unique(sample.labels, return_inverse=True)
    rows, kept = np.bincount(codes, sample.weights).astype(int), np.bincount(codes)
    return {
        "rows": sample.total_rows,
        "kept": len(sample.rows),
        "unlabelled": sample.total_rows - int(rows.sum()),
        "classes": [
            {"label": names[index], "rows": int(rows[index]), "kept": int(kept[index])}
            for index in np.argsort(-rows, kind="stable")
        ],
        "ranges": {name: list(ends) for name, ends in sample.ranges.items()},
    }


def _stamps(data: Files) -> list[tuple[int, int]]:
    return [(facts.st_size, facts.st_mtime_ns) for facts in map(Path.stat, data)]


def _check_outputs(outputs: Sequence[Path], data: Files, force: bool) -> None:
    check_destinations(outputs)
    for index, path in enumerate(outputs):
        if data.include(path):
            raise RulestandError(f"{path} is the data itself; choose another name for the output")
        if path.resolve() in map(Path.resolve, outputs[:index]):
            raise RulestandError(f"{path} is named for two outputs; give each its own file")
        if path.suffix.lower() == ".gz":
            raise RulestandError(f"{path}: the outputs are not compressed; leave off the .gz")
        if path.suffix.lower() in OTHER_ENDINGS:
            raise RulestandError(f"{path}: the outputs are plain text; end the name in .csv")
        if not force and path.exists() and path.stat().st_size:
            raise RulestandError(
                f"{path} exists; choose another name, or pass --force to replace it"
            )
