"""Why one part got its verdict, and what would have to change for another. Imported on demand."""

from .explanation import Explanation, explain
from .facts import Change, Check, Finding, Move, Reading, Step

__all__ = ["Change", "Check", "Explanation", "Finding", "Move", "Reading", "Step", "explain"]
