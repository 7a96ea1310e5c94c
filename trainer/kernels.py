"""The training kernels: numba compiles each when it is first called, and keeps it on disk."""

import logging
import math
from collections.abc import Callable
from multiprocessing import parent_process
from time import perf_counter
from typing import Any, TypeVar

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_FIRST_RUN = "Compiling the learners, which takes up to a minute; later runs need not."
_EVERY_RUN = (
    "Compiling the learners, as every run must until NUMBA_CACHE_DIR names a writable folder."
)


class _Compilations(event.Listener):
    """Says when the first begins, and adds up their time."""

    def __init__(self) -> None:
        self.are_kept, self.seconds = True, 0.0
        self._depth, self._began = 0, 0.0

    def on_start(self, event: Any) -> None:
        if not self._is_ours(event):
            return
        # Workers would only repeat what the process that started them has said.
        if not self._began and not parent_process():
            logging.getLogger(__name__).warning(_FIRST_RUN if self.are_kept else _EVERY_RUN)
        self._began = self._began if self._depth else perf_counter()
        self._depth += 1

    def on_end(self, event: Any) -> None:
        if self._is_ours(event):
            self._depth -= 1
            self.seconds += 0 if self._depth else perf_counter() - self._began

    @staticmethod
    def _is_ours(event: Any) -> bool:
        module = event.data["dispatcher"].py_func.__module__
        return str(module).startswith(f"{__package__}.")


compilations = _Compilations()
event.register("numba:compile", compilations)


def clock() -> float:
    """Seconds that stand still while a kernel is compiled, which must not eat up a time limit."""
    return perf_counter() - compilations.seconds


def deadline_in(seconds: float | None) -> float:
    return clock() + (seconds or math.inf)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """With numba's options. Other types of argument compile it again, so callers keep to one."""

    def decorate(function: Function) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
            compilations.are_kept = False
            return njit(**options)(function)

    return decorate


def vectorised(*liberties: str, inline: str = "never") -> Callable[[Function], Function]:
    """A kernel that may reorder its sums. NaN keeps its meaning.

    One that another calls is optimised differently when just compiled than when loaded, so a first
    run would learn other rules than later ones. Such a part must be inlined.
    """
    fastmath = {"reassoc", "nsz", "contract", *liberties}
    return kernel(error_model="numpy", fastmath=fastmath, inline=inline)
