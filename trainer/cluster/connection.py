"""Connect to a scheduler, and make its cluster joblib's backend."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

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
        log = logging.getLogger("distributed")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)
        client = _client(address)
        stack.callback(_close, client)
        stack.enter_context(parallel_config(backend="dask", client=client))
        if cluster := active_cluster():
            cluster.check_workers()
        yield


def _client(address: str) -> Client:
    try:
        # Each task compares the versions that matter.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return Client(address, timeout=patience(), set_as_default=False)
    except Exception as error:  # Sockets, TLS and a peer that is no scheduler each have their own.
        cause = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2]
        message = f"cannot reach a Dask scheduler at {address}: {cause or 'no answer'}"
        raise RulestandError(message) from None


def _close(client: Client) -> None:
    """A scheduler that is gone must not hold up the error that says so."""
    with suppress(OSError):
        client.close(timeout=2)
