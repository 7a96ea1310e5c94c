"""Open measurement files, each as what its first bytes show it to be."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

from ..columns import DataError, naming
from .blocks import Block, ParsedBlock
from .files import Files, Source
from .header import Header
from .labview import SIGNATURE, read_lvm
from .layout import Layout, find_layout
from .parsing import Parser
from .text import Damage, Lines, decoded

Opened: TypeAlias = tuple[Layout, Lines | Callable[[Header], Iterator[Block]]]
"""What each format's reader gives: the rows as text, or else a way to get them in blocks."""

OTHER_ENDINGS = (".xls", ".xlsx", ".ods", ".parquet", ".tdms", ".lvm")
"""Of the formats besides CSV, for judging a name whose file does not exist."""

# An ending would not tell: instruments call text .xls, and a pipe has none.
_BINARY_READERS = {
    b"PK\3\4": "workbooks",
    b"\xd0\xcf\x11\xe0": "workbooks",
    b"PAR1\x15": "parquet",
    b"TDSm": "tdms",
}
_GZIP = b"\x1f\x8b"
_TOP_LINES, _TOP_LETTERS, _FEWEST_TOP_LINES = 1000, 1 << 18, 32


def read_blocks(source: Source) -> Iterator[Block]:
    """The rows of all the files; one empty block if they have only headers."""
    files, first, cells = Files(source), None, 0
    for path in files:
        with ExitStack() as stack:
            layout, content = _opened(path, files, stack)
            header = Header(layout, path, files, first)
            first = first or header
            is_text = isinstance(content, Lines)
            for block in Parser(content, header, cells).blocks() if is_text else content(header):
                cells += block.rows * header.width
                yield block
    if first and not cells:
        yield ParsedBlock(first, [], [])


def _opened(path: Path, files: Files, stack: ExitStack) -> Opened:
    file = stack.enter_context(path.open("rb"))
    is_plain = file.seekable()
    try:
        if file.peek(len(_GZIP)).startswith(_GZIP):
            file, is_plain = stack.enter_context(gzip.GzipFile(fileobj=file)), False
        start = file.peek(8)
        for signature, module in _BINARY_READERS.items():
            if start.startswith(signature):
                with naming(path):
                    whole = file if is_plain else io.BytesIO(file.read())
                    return import_module(f".{module}", __package__).read(whole, files)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DataError(f"{path}: the compressed file is damaged ({error})") from None
    except ModuleNotFoundError as error:
        package = str(error.name).replace("_", "-")
        raise DataError(f"{path}: to read this, install the package {package}") from None
    tell = partial(files.found.encodings.__setitem__, path)
    lines, top = Lines(decoded(file, files.form.encoding, tell)), []
    try:
        _read_top(lines, top, files.form.data_line or files.form.header_line or 0)
    except Damage as damage:
        raise DataError(f"{path}:{len(top) + lines.count_waiting() + 1}: {damage}") from None
    with naming(path):
        if top and top[0].startswith(SIGNATURE):
            layout, lines = read_lvm(top, lines, files.form)
        else:
            layout = find_layout(top, files.form, files.expected.columns)[0]
            lines.unread("".join(top[layout.lines :]))
    is_utf8 = json.detect_encoding(start) == "utf-8" and path not in files.found.encodings
    return layout._replace(wants_mark=not is_utf8 or bool(files.form.encoding)), lines


def _read_top(lines: Lines, top: list[str], skipped: int) -> None:
    letters = 0
    while len(top) < skipped + (_TOP_LINES if letters < _TOP_LETTERS else _FEWEST_TOP_LINES):
        if not (line := lines.read()):
            return
        top.append(line if top else line.removeprefix("\ufeff"))
        letters += len(line)
