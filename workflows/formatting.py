"""Lay out rule files in place."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..rulelang import RulestandError
from ..rulelang.files import decode_text, encoding_of, read_rule_bytes
from ..rulelang.formatter import reformat
from ..rulelang.statements import plain_lines
from .outputs import write_files


class Formatted(NamedTuple):
    path: Path
    text: str | None = None
    differs: bool = False
    """Whether the file was in another layout. Line endings and the encoding do not count."""
    error: str | None = None


def format_file(path: Path, write: bool) -> Formatted:
    """A failure is returned and not raised, so that the other files can still be done."""
    try:
        content = read_rule_bytes(path)
        old = decode_text(content, path)
        new = reformat(old, str(path))
        differs = new != plain_lines(old)
        if differs and write:
            ending = "\r\n" if re.match(r"[^\r\n]*\r\n", old) else "\n"
            _replace(path, new.replace("\n", ending).encode(encoding_of(content)))
    except RulestandError as error:
        return Formatted(path, error=str(error))
    except OSError as error:
        return Formatted(path, error=f"{path}: {error.strerror or error}")
    return Formatted(path, new, differs)


def _replace(path: Path, content: bytes) -> None:
    # Replacing needs only the folder's permission, but a signed-off file is locked on purpose.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise RulestandError(f"{path}: this file is read-only; make it writable to format it")
    write_files({path: content})
