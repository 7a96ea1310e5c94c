"""Derived measurements: products, ratios and differences of two readings, as `let` lines."""

from .formulas import Formula
from .method import with_formulas
from .trials import paying_formulas

__all__ = ["Formula", "paying_formulas", "with_formulas"]
