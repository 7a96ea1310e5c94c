"""Write results whole or not at all, and never over somebody's work."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..rulelang import RulestandError


def check_destinations(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise RulestandError(f"{path}: this is a folder or a device; give a file's name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise RulestandError(f"{folder}: this is a file; give a folder's name")


def write_files(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written in full beside their places."""
    check_destinations(files)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            place = path.resolve()
            place.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts[place] = place.with_name(f".{place.name}.{os.getpid()}.tmp")
            try:
                with open(draft, "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                raise RulestandError(f"{path}: cannot write it ({error.strerror})") from None
        for place, draft in drafts.items():
            draft.replace(place)
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()
