"""Connect to a scheduler, and make its cluster joblib's backend."""

import logging
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread

from distributed import Client
from distributed.versions import VersionMismatchWarning
from joblib import parallel_config

from ...rulelang import RulestandError
from .dispatch import active_cluster, patience

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>[0-9]{1,5})")


@contextmanager
def connected(address: str) -> Iterator[None]:
    match = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    if not match or not 0 < int(match["port"]) < 2**16:
        allowed = "HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT"
        raise RulestandError(f"the scheduler's address must be {allowed}, not {address!r}")
    with ExitStack() as stack:
        # Dask logs a traceback for each mishap that is raised here in one line.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        client = _Client()
        stack.callback(client.hang_up)
        client.call(address)
        stack.enter_context(parallel_config(backend="dask", client=client))
        if cluster := active_cluster():
            cluster.check_workers()
        yield


class _Client(Client):
    """One that never waits long, and that can be closed however far it got."""

    def __init__(self) -> None:
        self.status = "newly-created"

    def call(self, address: str) -> None:
        answer, start = Future(), super().__init__

        def connect() -> None:
            try:
                answer.set_result(start(address, timeout=patience(), set_as_default=False))
            except Exception as error:  # Sockets, TLS and other kinds of peer each have their own.
                answer.set_exception(error)

        # Each task compares the versions that matter.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            # Dask's timeout does not cover a peer that accepts the call and then says nothing.
            Thread(target=connect, daemon=True).start()
            try:
                answer.result(patience() + 1)
            except Exception as error:
                cause = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2]
                message = f"cannot reach a Dask scheduler at {address}: {cause or 'no answer'}"
                raise RulestandError(message) from None

    def hang_up(self) -> None:
        try:
            self.close(timeout=2)
        except OSError:
            # Else it would go on calling a dead scheduler, and wait for it again at exit.
            self.status = "closed"
            with suppress(OSError):
                self._loop_runner.stop(timeout=2)
