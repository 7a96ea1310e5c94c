"""What ties a search to the person who waits for it: a progress bar, and Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

INTERRUPTED = "The search was interrupted; this is the best that it had found."


@dataclass
class Watch:
    shows_progress: bool = False
    interrupted: bool = False
    stage: str = ""
    """Put before the title of each bar."""

    def bar(self, title: str, generations: int) -> Any:
        from tqdm import tqdm  # Every training is watched, but only a search has a bar.

        return tqdm(
            desc=f"{self.stage}{title}",
            total=generations,
            bar_format="{l_bar}{bar}| generation {n} of {total}{postfix}",
            leave=False,
            disable=not self.shows_progress,
        )


_current: ContextVar[Watch] = ContextVar("watch")


@contextmanager
def watching(progress: bool = False, searches: bool = True) -> Iterator[Watch]:
    """Inside, Ctrl-C only asks the searches to stop; a second one aborts. Nested uses are one.

    Unless the result comes from `searches`, there is no best so far, and Ctrl-C is left alone.
    """
    with ExitStack() as stack:
        if not _current.get(None):
            stack.callback(_current.reset, _current.set(Watch(progress)))
            if searches:
                _defer_interrupts(stack, _current.get())
        try:
            yield _current.get()
        except SystemError as error:
            # What numba makes of an exception that arrives while it hands back a result.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause if isinstance(cause, KeyboardInterrupt) else error from None


def is_interrupted() -> bool:
    return _current.get(Watch()).interrupted


def _defer_interrupts(stack: ExitStack, watch: Watch) -> None:
    def note_interrupt(*_: object) -> None:
        if watch.interrupted:
            raise KeyboardInterrupt
        watch.interrupted = True

    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours and threading.current_thread() is threading.main_thread():
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, note_interrupt))
