"""Information-extreme classifiers (Dovbysh, Lishchynskyi and Vostotskyi 2010)."""

from .method import learn

__all__ = ["learn"]
