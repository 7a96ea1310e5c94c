"""Scorecards: short rules that add whole points."""

from .card import Card
from .caution import start_search
from .method import learn
from .offers import by_stakes
from .search import Search

__all__ = ["Card", "Search", "by_stakes", "learn", "start_search"]
