"""Choose the method and the size by validation."""

from .method import learn

__all__ = ["learn"]
