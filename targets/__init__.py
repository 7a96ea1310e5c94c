"""Build and run compiled artifacts, here or on emulated controllers, against the reference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .profile import Profile, load_profile

if TYPE_CHECKING:
    from .checks import ArtifactCheck
    from .footprint import Footprint
    from .verification import Verification, verify

__all__ = ["ArtifactCheck", "Footprint", "Profile", "Verification", "load_profile", "verify"]
_MODULES = {
    "ArtifactCheck": ".checks",
    "Footprint": ".footprint",
    "Verification": ".verification",
    "verify": ".verification",
}


def __getattr__(name: str) -> Any:
    """On demand, since compiling needs only the profiles."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
