"""Load a rule file and judge parts with it. Needs only NumPy and lark."""

from .columns import DataError
from .history import History
from .model import Decision, Model, Results, load

__all__ = ["DataError", "Decision", "History", "Model", "Results", "load"]
