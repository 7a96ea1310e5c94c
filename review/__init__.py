"""Questions about rule files that a solver answers: `lint` and `diff`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparing import diff
    from .linting import lint

__all__ = ["diff", "lint"]

TIME_LIMIT = 30
"""The solver's seconds, unless others are given."""
_MODULES = {"diff": ".comparing", "lint": ".linting"}


def __getattr__(name: str) -> Any:
    """On demand, since verification needs only a few modules of this package."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
