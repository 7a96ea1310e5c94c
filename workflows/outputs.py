"""Write results whole or not at all, and never over somebody's work."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..rulelang import RulestandError

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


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
        with _unwinding():
            yield write
            _flush(files)
        with _undisturbed():
            for path, draft in drafts.items():
                draft.replace(places[path])
    finally:
        for file in files.values():
            with suppress(OSError):  # On a full disk, closing tries to write once more.
                file.close()
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()


def _flush(files: Mapping[Path, BinaryIO]) -> None:
    for path, file in files.items():
        with _blaming(path), file:
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RulestandError(f"{path}: cannot write it ({error.strerror})") from None


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Signals wait, since replacing a huge file takes a while and the files belong together."""
    caught: list[int] = []
    with _handling([signal.SIGINT, *_ENDINGS], lambda number, _: caught.append(number)):
        yield
    for number in caught:
        signal.raise_signal(number)


def _unwinding() -> AbstractContextManager[None]:
    """By default, a request to terminate ends the process with its drafts left behind."""
    unhandled = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    return _handling(unhandled, lambda number, _: sys.exit(128 + number))


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) is not None:
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
