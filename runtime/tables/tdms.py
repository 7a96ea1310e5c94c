"""LabVIEW's TDMS files. A group is a table, and its channels are the columns."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from ...rulelang.errors import listing
from ..columns import DataError, naming
from .blocks import Block, TypedBlock
from .files import Files
from .header import Header
from .layout import Layout
from .matching import stem_key
from .sheets import choose_sheet
from .units import unit_in_cell
from .writing import as_line

_BLOCK_CELLS = 1 << 22
_HARMLESS_WARNINGS = ("Error decoding string", "Segment version mismatch")


def read(file: IO[bytes], files: Files) -> tuple[Layout, Callable[[Header], Iterator[Block]]]:
    with _as_damage():
        content = TdmsFile.open(file)
    if content.file_status.incomplete_final_segment:
        raise DataError("this TDMS file seems to be cut off")
    groups = {group.name: group.channels() for group in content.groups()}
    wanted = set(map(stem_key, files.expected.columns))

    def merit(name: str) -> int | None:
        filled = [stem_key(channel.name) for channel in groups[name] if len(channel)]
        return len(wanted.intersection(filled)) if filled else None

    channels = groups[choose_sheet("group", list(groups), files.form.sheet, merit)]
    names = [channel.name.strip() for channel in channels]
    units = [unit_in_cell(str(channel.properties.get("unit_string", ""))) for channel in channels]
    heading = [as_line(row) for row in (names, [unit or "" for unit in units]) if any(row)]

    def blocks(header: Header) -> Iterator[Block]:
        with naming(header.path):
            rows = _common_length(dict(zip(header.names, channels, strict=True)), files)
            step = _BLOCK_CELLS // len(channels) + 1
            for start in range(0, rows, step):
                with _as_damage():
                    columns = [_column(each, start, min(step, rows - start)) for each in channels]
                yield TypedBlock(header, columns)

    return Layout(names, units, heading=heading), blocks


def _common_length(channels: dict[str, Any], files: Files) -> int:
    """Channels of different lengths were not sampled together, so their rows are no parts."""
    expected = files.expected
    needed = set(expected.columns) if expected.inputs else channels.keys() - expected.exact
    lengths = {
        len(channel): name
        for name, channel in channels.items()
        if len(channel) and (name in needed or name.startswith(tuple(expected.prefixes)))
    }
    if len(lengths) > 1:
        counts = ", ".join(f"{length:,}" for length in lengths)
        message = f"the channels {listing(lengths.values())} have {counts} readings"
        advice = "" if expected.inputs else "; leave some out with --ignore"
        raise DataError(f"{message}, so they make no rows{advice}")
    return max(lengths or map(len, channels.values()))


def _column(channel: Any, start: int, count: int) -> np.ndarray | list[str]:
    values = channel[start : start + count] if start < len(channel) else np.empty(0)
    if values.dtype.kind not in "fiub":
        return [*map(str, values), *[""] * (count - len(values))]
    return values if len(values) == count else np.append(values, [np.nan] * (count - len(values)))


@contextmanager
def _as_damage() -> Iterator[None]:
    """npTDMS has no class of errors. Where it leaves readings out or unscaled, it only warns."""

    def refuse(record: logging.LogRecord) -> bool:
        if not record.getMessage().startswith(_HARMLESS_WARNINGS):
            raise ValueError(record.getMessage())
        return False

    log_manager.console_handler.addFilter(refuse)
    try:
        yield
    except Exception as error:
        raise DataError(f"this TDMS file cannot be read ({error})") from None
    finally:
        log_manager.console_handler.removeFilter(refuse)
