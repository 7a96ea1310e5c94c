"""The evolutionary search that feature selection and networks share (Oliinyk 2009)."""

from .engine import Plan, Search
from .history import OUT_OF_TIME, compare_runs, remarks_on
from .operators import Operators
from .watch import INTERRUPTED, watching

__all__ = [
    "INTERRUPTED",
    "OUT_OF_TIME",
    "Operators",
    "Plan",
    "Search",
    "compare_runs",
    "remarks_on",
    "watching",
]
