"""Write results whole or not at all, and never over somebody's work."""

import os
import re
import signal
import stat
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..rulelang import RulestandError

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)", re.IGNORECASE)


def check_destinations(paths: Iterable[Path]) -> None:
    for path in paths:
        if sys.platform == "win32" and _WINDOWS_DEVICE.match(path.name):
            message = f"{path}: Windows keeps this name for a device"
            raise RulestandError(f"{message}; give the file or the model another")
        with _blaming(path), suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISREG(path.stat().st_mode):
                raise RulestandError(f"{path}: this is a folder or a device; give a file's name")
        folder = next((parent for parent in path.absolute().parents if parent.exists()), None)
        if folder is None:
            raise RulestandError(f"{path}: there is no such drive")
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
    places = {path: Path(os.path.realpath(path)) for path in paths}
    # Not named after the file itself, whose name may be as long as a name can be.
    drafts = {
        path: place.with_name(f".rulestand-{os.urandom(6).hex()}.new")
        for path, place in places.items()
    }
    files: dict[Path, BinaryIO] = {}

    def write(path: Path, content: bytes) -> None:
        with _blaming(path):
            files[path].write(content)

    try:
        with _unwinding():
            for path, draft in drafts.items():
                with _blaming(path):
                    draft.parent.mkdir(parents=True, exist_ok=True)
                    files[path] = draft.open("xb")
                _copy_permissions(places[path], draft)
            yield write
            _flush(files)
        with _undisturbed():
            _replace_all(drafts, places)
    finally:
        with _undisturbed():
            for file in files.values():
                with suppress(OSError):  # On a full disk, closing tries to write once more.
                    file.close()
            _remove(drafts.values())


def _copy_permissions(place: Path, draft: Path) -> None:
    if sys.platform == "win32" or not os.path.exists(place):
        return
    before = place.stat()
    for owner in (-1, before.st_uid):  # Only an administrator may restore more than the group.
        with suppress(OSError):
            os.chown(draft, owner, before.st_gid)
    with suppress(OSError):  # Some file systems, such as a memory stick's, have no modes.
        draft.chmod(stat.S_IMODE(before.st_mode))


def _replace_all(drafts: Mapping[Path, Path], places: Mapping[Path, Path]) -> None:
    """Or none. Windows refuses to replace a file that another program holds open."""
    spares = {path: draft.with_suffix(".old") for path, draft in drafts.items()}
    with ExitStack() as undo:
        for path, draft in drafts.items():
            place = places[path]
            with _blaming(path):
                if place.exists():
                    _keep_as(spares[path], place)
                    undo.callback(_put_back, spares[path], place)
                else:
                    undo.callback(_remove, [place])
                draft.replace(place)
        undo.pop_all()
    _remove(spares.values())


def _keep_as(spare: Path, place: Path) -> None:
    if sys.platform != "win32":  # There, a link to an open file could not be removed again.
        with suppress(OSError):
            return os.link(place, spare)  # So that the place is never empty.
    place.rename(spare)


def _put_back(spare: Path, place: Path) -> None:
    os.replace(spare, place)
    _remove([spare])  # Renaming does nothing if both are links to one file.


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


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
