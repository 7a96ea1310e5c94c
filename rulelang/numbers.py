"""Rounding to a file's precision, and the shortest text for a number."""

import sys
from array import array

from .model import Precision

LARGEST: dict[Precision, float] = {"float32": (2 - 2**-23) * 2**127, "float64": sys.float_info.max}
# Adding this and taking it away again rounds a smaller non-negative number to a whole one.
WHOLE_FROM: dict[Precision, float] = {"float32": 2.0**23, "float64": 2.0**52}


def round_to(precision: Precision, value: float) -> float:
    """The nearest number of that precision; infinite if `value` is too large for it."""
    return array("f", [value])[0] if precision == "float32" else float(value)


def format_number(value: float) -> str:
    """The shortest text that reads back as this binary64 value."""
    digits, _, exponent = repr(float(value)).partition("e")
    return digits.removesuffix(".0") + (f"e{int(exponent)}" if exponent else "")
