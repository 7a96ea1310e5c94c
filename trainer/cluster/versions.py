"""What two machines must have in common to learn the same rules."""

import hashlib
import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite")
# All that a task may run. The last two measure a flash budget.
_FOLDERS = ("rulelang", "runtime", "trainer", "workflows", "codegen", "targets")


@cache
def versions() -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in _LIBRARIES}
    rulestand = f"{metadata.version('rulestand')} (source {_source_hash()})"
    return {"Python": "{}.{}".format(*sys.version_info), "rulestand": rulestand, **libraries}


def require_versions(wanted: Mapping[str, str]) -> None:
    """The error is a built-in one, which a scheduler without rulestand can pass on."""
    for name, version in wanted.items():
        if (own := versions().get(name)) != version:
            raise ImportError(f"a worker has {name} {own}, but this machine has {version}")


@cache
def processor() -> str:
    """The one that numba compiles for. Its vectors' width decides the order of sums."""
    from llvmlite.binding import get_host_cpu_name
    from numba import config

    return getattr(config, "CPU_NAME", None) or get_host_cpu_name()


def _source_hash() -> str:
    """Two installs from git may differ under one version number."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    paths = (path for folder in _FOLDERS for path in (root / folder).rglob("*.py"))
    for path in sorted(paths, key=lambda path: path.parts):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]
