"""What runs on a worker. Its threads share this module."""

import pickle
import traceback
from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import cloudpickle

from ..evolution.watch import Watch, watching
from .versions import processor, require_versions

_watches: WeakValueDictionary[str, Watch] = WeakValueDictionary()
"""Of the tasks under way, by their keys."""


class Outcome(NamedTuple):
    value: Any
    error: Exception | None
    processor: str

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value


def work(key: bytes, versions: bytes, job: bytes, item: bytes) -> bytes:
    """Each task checks the versions, since workers may join at any time."""
    require_versions(pickle.loads(versions))
    with watching(searches=False) as _watches[key.decode()]:
        try:
            # Unpickled for each task, so that threads share no generator or array.
            outcome = Outcome(pickle.loads(job)(pickle.loads(item)), None, processor())
        except Exception as error:
            error.add_note(f"On the worker:\n{traceback.format_exc()}")
            outcome = Outcome(None, error, processor())
    return cloudpickle.dumps(outcome)


def interrupt(keys: Iterable[str]) -> None:
    """Do to these tasks' searches what Ctrl-C does to the client's."""
    for watch in filter(None, map(_watches.get, keys)):
        watch.interrupted = True
