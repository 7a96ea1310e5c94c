"""Write results whole or not at all, and never over somebody's work."""

import os
import signal
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..rulelang import RulestandError


def check_destinations(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise RulestandError(f"{path}: this is a folder or a device; give a file's name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise RulestandError(f"{folder}: this is a file; give a folder's name")


def write_files(files: Mapping[Path, bytes]) -> None:
    with writing(files) as write:
        for path, content in files.items():
            write(path, content)


@contextmanager
def writing(paths: Collection[Path]) -> Iterator[Callable[[Path, bytes], None]]:
    """Gives a call that appends to one of the files.

    No file is replaced until all have been written in full beside their places.
    """
    check_destinations(paths)
    places = {path: path.resolve() for path in paths}
    drafts = {path: at.with_name(f".{at.name}.{os.getpid()}.tmp") for path, at in places.items()}
    files: dict[Path, BinaryIO] = {}

    def write(path: Path, content: bytes) -> None:
        with _blaming(path):
            files[path].write(content)

    try:
        for path, draft in drafts.items():
            draft.parent.mkdir(parents=True, exist_ok=True)
            with _blaming(path):
                files[path] = draft.open("wb")
        yield write
        for path, file in files.items():
            with _blaming(path), file:
                file.flush()
                os.fsync(file.fileno())
        with _undisturbed():
            for path, draft in drafts.items():
                draft.replace(places[path])
    finally:
        for file in files.values():
            with suppress(OSError):  # On a full disk, closing tries to write once more.
                file.close()
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RulestandError(f"{path}: cannot write it ({error.strerror})") from None


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Ctrl-C waits, since replacing a huge file takes a while and the files belong together."""
    handler, caught = signal.getsignal(signal.SIGINT), []
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)
