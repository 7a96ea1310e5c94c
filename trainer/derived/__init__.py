"""Derived measurements: products, ratios and differences of two readings, as `let` lines."""

from .formulas import Formula, coarsened
from .method import with_formulas
from .trials import FEWEST_ROWS, Trials, paying_formulas

__all__ = ["FEWEST_ROWS", "Formula", "Trials", "coarsened", "paying_formulas", "with_formulas"]
