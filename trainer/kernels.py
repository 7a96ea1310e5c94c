"""Tell when numba compiles the training kernels, which takes seconds before they are cached."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from numba.core import event


class _FirstCompilation(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._pending = [announce]

    def on_start(self, event: object) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, event: object) -> None:
        pass


def announcing_compilation(announce: Callable[[], None]) -> AbstractContextManager[object]:
    return event.install_listener("numba:compile", _FirstCompilation(announce))
