"""Neuro-fuzzy rules (Emaletdinova, Katasev and Kirpichnikov 2014)."""

from .method import learn
from .tuning import require_fuzzy, tune

__all__ = ["learn", "require_fuzzy", "tune"]
