"""How much more memory this process can take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIPS, _CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller: the limit, the use, and the part of that which is cached files and will give way.
_FIGURES = {
    "": ("memory.max", "memory.current", "{}_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_{}_file"),
}


def available_bytes() -> int:
    """The machine's free memory, unless a container or `ulimit` leaves less."""
    return max(min([psutil.virtual_memory().available, *_left_in_groups(), *_left_to_map()]), 0)


def _left_in_groups() -> Iterator[int]:
    """A limit may be set on any control group above the process's own."""
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controller, own = line.split(":", 2)
            own = Path(own.lstrip("/"))
            for group in (own, *own.parents) if controller in _FIGURES else ():
                with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                    yield _left_in(_CONTROL_GROUPS / controller / group, *_FIGURES[controller])


def _left_in(group: Path, limit: str, use: str, cache: str) -> int:
    left = int((group / limit).read_text()) - int((group / use).read_text())
    figures = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    return left + sum(int(figures.get(cache.format(kind), 0)) for kind in ("active", "inactive"))


def _left_to_map() -> Iterator[int]:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms
