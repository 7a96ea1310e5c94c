"""The rule language: its model types, parser, checker and printer."""

from .analysis import count_conditions
from .errors import RuleFileError, RulestandError
from .model import UNDECIDED, RuleSet
from .parser import parse, parse_file
from .printer import format_rules

__all__ = [
    "UNDECIDED",
    "RuleFileError",
    "RuleSet",
    "RulestandError",
    "count_conditions",
    "format_rules",
    "parse",
    "parse_file",
]
