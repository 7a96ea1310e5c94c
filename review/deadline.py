"""The time limit and Ctrl-C, both noticed between the steps of long work."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..rulelang import RulestandError


class OutOfTime(Exception):
    pass


class Deadline:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise RulestandError(f"time_limit must be above 0 seconds, not {seconds!r}")
        self.seconds, self._end = seconds, time.monotonic() + seconds
        self._is_interrupted = False

    @property
    def left(self) -> float:
        if self._is_interrupted:
            raise KeyboardInterrupt
        return self._end - time.monotonic()

    def check(self) -> None:
        if self.left <= 0:
            raise OutOfTime

    def shorten(self, seconds: float) -> None:
        self._end = min(self._end, time.monotonic() + seconds)

    @contextmanager
    def minding_interrupts(self) -> Iterator[None]:
        """Ctrl-C waits for the next check, since z3's destructors would swallow its exception."""
        is_ours = threading.current_thread() is threading.main_thread()
        if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, self._interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self._is_interrupted:
            raise KeyboardInterrupt

    def _interrupt(self, *_: object) -> None:
        self._is_interrupted = True
