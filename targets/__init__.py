"""Build and run compiled artifacts, and compare them with the reference."""

from .verification import ArtifactCheck, Verification, verify

__all__ = ["ArtifactCheck", "Verification", "verify"]
