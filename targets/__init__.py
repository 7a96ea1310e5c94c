"""Build and run compiled artifacts, here or on emulated controllers, against the reference."""

from .checks import ArtifactCheck
from .footprint import Footprint
from .profile import Profile, load_profile
from .verification import Verification, verify

__all__ = ["ArtifactCheck", "Footprint", "Profile", "Verification", "load_profile", "verify"]
