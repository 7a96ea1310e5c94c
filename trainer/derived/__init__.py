"""Derived measurements: products, ratios and differences of two readings, as `let` lines."""

from .method import with_derived

__all__ = ["with_derived"]
