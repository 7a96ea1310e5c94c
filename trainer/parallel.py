"""Run independent fits side by side, with the results that one process would give."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ..rulelang import RulestandError

if TYPE_CHECKING:
    from .cluster.dispatch import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

_is_worker = ContextVar("is_worker", default=False)
_limits: list[Any] = []
"""One for each fit under way in any thread. The first knows the pools' own sizes."""
_limits_lock = threading.Lock()


@contextmanager
def fitting() -> Iterator[None]:
    """The matrices are so small that threads would only wait, and change the order of sums."""
    with _limits_lock:
        _limits.append(_thread_pools().limit(limits=1))
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _limits_lock:
            # The pools are the whole process's, so only the last fit to end may free them.
            _limits.pop().restore_original_limits()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def on_cluster(address: str | None) -> AbstractContextManager[None]:
    """Inside, folds, candidates and islands run on the workers of this Dask scheduler."""
    if address is None:
        return nullcontext()
    try:
        from .cluster.connection import connected
    except ModuleNotFoundError as error:
        message = f"a cluster needs the package {error.name}; run 'pip install dask distributed'"
        raise RulestandError(message) from None
    return connected(address)


def in_parallel(
    job: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Result]:
    """In the order of the items, each of which is drawn only shortly before it is started."""
    if stays_here(jobs):
        return map(fitting()(job), items)
    job = partial(_as_worker, job)
    if cluster := _cluster():
        return cluster.map(job, items)
    from joblib import Parallel, cpu_count, delayed

    jobs = min(jobs, 4 * cpu_count())  # A slip of the finger must not start thousands.
    # Ctrl-C reaches the workers too, but what it means is for this process to say.
    deaf: Any = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    # Read-only arrays would make numba compile every kernel again.
    run: Any = Parallel(jobs, return_as="generator", pre_dispatch="n_jobs", mmap_mode="c", **deaf)
    with _holding_ctrl_c():
        return run(map(delayed(job), items))


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Workers started inside inherit this, which covers their imports before the initializer."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as lokys_tracker

    for tracker in (resource_tracker, lokys_tracker):  # Starting one would unblock the signal.
        tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def stays_here(jobs: int) -> bool:
    """Whether `in_parallel` would do all the work in this thread."""
    return _is_worker.get() or (jobs == 1 and not _cluster())


def _as_worker(job: Callable[[Item], Result], item: Item) -> Result:
    """A worker that handed work on might wait for a place which it holds itself."""
    token = _is_worker.set(True)
    try:
        with fitting():
            return job(item)
    finally:
        _is_worker.reset(token)


def _cluster() -> "Cluster | None":
    # Without both imports joblib cannot have been given a cluster, and neither is cheap.
    if not {"joblib", "distributed"} <= sys.modules.keys():
        return None
    from .cluster.dispatch import active_cluster

    return active_cluster()
