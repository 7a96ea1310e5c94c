"""Run independent fits side by side, with the results that one process would give."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def fitting() -> Iterator[None]:
    """The matrices are so small that threads would only wait, and change the order of sums."""
    with _thread_pools().limit(limits=1), np.errstate(all="ignore"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def in_parallel(
    job: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Result]:
    """In the order of the items, each of which is drawn only shortly before it is started."""
    if jobs == 1:
        return map(job, items)
    from joblib import Parallel, delayed

    # Ctrl-C reaches the workers too, but what it means is for this process to say.
    deaf: Any = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    # Read-only arrays would make numba compile every kernel again.
    run: Any = Parallel(jobs, return_as="generator", pre_dispatch="n_jobs", mmap_mode="c", **deaf)
    return run(map(delayed(job), items))
