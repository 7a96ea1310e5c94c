"""The evolutionary search that feature selection and networks share (Oliinyk 2009)."""

from .engine import Operators, Plan, Search
from .history import compare_runs, remarks_on
from .watch import INTERRUPTED, Watch, watching

__all__ = [
    "INTERRUPTED",
    "Operators",
    "Plan",
    "Search",
    "Watch",
    "compare_runs",
    "remarks_on",
    "watching",
]
