"""Lay out rule files in place."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..rulelang import RulestandError
from ..rulelang.formatter import reformat
from ..rulelang.parser import read_rule_text
from ..rulelang.statements import plain_lines
from .outputs import write_files


class Formatted(NamedTuple):
    path: Path
    text: str | None = None
    differs: bool = False
    """Whether the file was in another layout. Line endings and a byte-order mark do not count."""
    error: str | None = None


def format_file(path: Path, write: bool) -> Formatted:
    """A failure is returned and not raised, so that the other files can still be done."""
    try:
        old = read_rule_text(path)
        new = reformat(old, str(path))
        differs = new != plain_lines(old)
        if differs and write:
            _replace(path, _in_the_manner_of(old, new))
    except RulestandError as error:
        return Formatted(path, error=str(error))
    except OSError as error:
        return Formatted(path, error=f"{path}: {error.strerror or error}")
    return Formatted(path, new, differs)


def _in_the_manner_of(old: str, new: str) -> bytes:
    ending = "\r\n" if re.match(r"[^\r\n]*\r\n", old) else "\n"
    return new.replace("\n", ending).encode("utf-8-sig" if old[0] == "\ufeff" else "utf-8")


def _replace(path: Path, content: bytes) -> None:
    before = path.stat()
    # Replacing needs only the folder's permission, but a signed-off file is locked on purpose.
    if not (before.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise RulestandError(f"{path}: this file is read-only; make it writable to format it")
    write_files({path: content})
    if hasattr(os, "chown"):
        for owner in (-1, before.st_uid):  # Only an administrator may restore more than the group.
            with suppress(OSError):
                os.chown(path, owner, before.st_gid)
    with suppress(OSError):  # Some file systems, such as a memory stick's, have no modes.
        path.chmod(stat.S_IMODE(before.st_mode))
