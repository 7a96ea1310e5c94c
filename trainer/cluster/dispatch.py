"""Hand tasks to the workers of the Dask client that joblib has been given.

joblib's own Dask backend is passed by. It scatters arguments, which are lost with their worker,
waits for ever when the workers are gone, and leaves a cluster of one thread idle.
"""

import logging
import operator
import pickle
import pkgutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from time import monotonic, sleep
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import cloudpickle
import dask.config
from dask.task_spec import Task
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker, get_worker
from joblib.parallel import get_active_backend

from ...rulelang import RulestandError
from ..evolution.watch import is_interrupted
from . import worker
from .versions import processor, versions

# In seconds: between looks at the tasks, and between questions to the scheduler.
_GLANCE, _ROLL_CALL = 0.005, 0.25


def patience() -> float:
    """The seconds for which a cluster may be silent, or without workers."""
    return parse_timedelta(dask.config.get("rulestand.patience", 15))


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._address = client, getattr(client.scheduler, "address", "")
        self._last_job: tuple[bytes, Future] | None = None
        self._processors = {processor()}

    def check_workers(self) -> None:
        """So that a cluster which cannot serve is refused before the table is read."""
        list(self.map(bool, self._threads()))

    def map(self, job: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """In the order of the items. The next is drawn when a thread is free."""
        numbered, threads, asked = enumerate(items), self._threads(), monotonic()
        shared, given = self._shared(job), 0
        running: dict[int, tuple[Future, str]] = {}
        outcomes: dict[int, worker.Outcome] = {}
        try:
            while True:
                free = _free_threads(threads, [address for _, address in running.values()])
                for address, (number, item) in zip(free, numbered, strict=False):
                    running[number] = self._start(shared, item, address), address
                if not running:
                    return
                sleep(_GLANCE)
                for number, (future, _) in list(running.items()):
                    if future.done() and (outcome := self._outcome(future)):
                        outcomes[number] = outcome
                        del running[number]
                while given in outcomes:
                    yield outcomes.pop(given).result()
                    given += 1
                if running and monotonic() > asked + _ROLL_CALL:
                    threads, asked = self._threads(), monotonic()
                    if is_interrupted():
                        self._interrupt(running.values())
        finally:
            # Dask cannot stop a task that has begun, but a search can be asked to end.
            self._interrupt(running.values())
            for future, _ in running.values():
                future.release()

    def _threads(self) -> dict[str, int]:
        """For each worker, of which there is at least one."""
        deadline = monotonic() + patience()
        while not (threads := self._ask(self._client.nthreads, callback_timeout=patience())):
            if monotonic() > deadline:
                raise self._error(f"it has had no workers for {patience():g} seconds")
            sleep(_ROLL_CALL)
        return threads

    def _shared(self, job: Callable[[Any], Any]) -> Future:
        """The job holds the table. As a task's result, it can be restored if a worker dies."""
        pickled = cloudpickle.dumps(job)
        if not self._last_job or self._last_job[0] != pickled or self._last_job[1].cancelled():
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._ask(self._client.submit, bytes, pickled, pure=False)
            self._last_job = pickled, future
        return self._last_job[1]

    def _start(self, job: Future, item: Any, address: str) -> Future:
        # By name and as bytes, so that the scheduler needs no rulestand to pass them on.
        work = Task(None, pkgutil.resolve_name, f"{worker.__name__}:{worker.work.__name__}")
        key = f"rulestand-{uuid4().hex}"
        call = operator.call, work, key.encode(), pickle.dumps(versions()), job
        # Left to itself, Dask would queue every task where the job already is.
        place = {"workers": [address], "allow_other_workers": True}
        return self._ask(self._client.submit, *call, cloudpickle.dumps(item), key=key, **place)

    def _outcome(self, future: Future) -> worker.Outcome | None:
        """None if it was lost with its worker, and is being computed again."""
        if future.cancelled():
            raise self._error("the connection to its scheduler was lost")
        client: Any = self._client
        try:
            reply = client.sync(client.gather, future, callback_timeout=patience())
        except TimeoutError:
            return None
        except KilledWorker:
            raise self._error("one task lost worker after worker; is their memory short?") from None
        except ModuleNotFoundError as error:
            package = str(error.name).partition(".")[0]
            raise self._error(f"a worker lacks this version of {package}") from None
        except Exception as error:  # The job's own errors come as outcomes.
            raise self._error(" ".join(str(error).split()) or repr(error)) from None
        outcome: worker.Outcome = pickle.loads(reply)
        if outcome.processor not in self._processors:
            self._processors.add(outcome.processor)
            logging.getLogger(__name__).warning(
                "A worker has another kind of processor (%s, not %s), which may round sums "
                "differently. The rules and figures may differ from those of this machine alone.",
                outcome.processor,
                processor(),
            )
        return outcome

    def _interrupt(self, tasks: Iterable[tuple[Future, str]]) -> None:
        client, keys = self._client, [future.key for future, _ in tasks]
        if keys and client.status == "running":
            with suppress(OSError):
                call = client.run, worker.interrupt, keys
                client.sync(*call, on_error="ignore", callback_timeout=2)

    def _ask(self, question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return question(*arguments, **options)
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._error("the connection to its scheduler was lost") from None
            raise

    def _error(self, cause: str) -> RulestandError:
        return RulestandError(f"the cluster at {self._address} cannot go on: {cause}")


def _free_threads(threads: dict[str, int], busy: list[str]) -> Iterator[str]:
    """Their workers, each once before any twice, since a worker's threads take turns."""
    turns = range(max(threads.values()))
    free = (a for turn in turns for a in threads if busy.count(a) <= turn < threads[a])
    return islice(free, max(sum(threads.values()) - len(busy), 0))


_clusters: WeakKeyDictionary[Any, Cluster] = WeakKeyDictionary()


def active_cluster() -> Cluster | None:
    """None in any Dask task, such as a fit of a grid search: that has its share already."""
    with suppress(ValueError):
        get_worker()
        return None
    backend = get_active_backend()[0]
    if backend not in _clusters and isinstance(client := getattr(backend, "client", None), Client):
        _clusters[backend] = Cluster(client)
    return _clusters.get(backend)
