"""Scorecards: short rules that add whole points."""

from .card import Card
from .method import learn, start_search
from .offers import by_stakes
from .search import Search

__all__ = ["Card", "Search", "by_stakes", "learn", "start_search"]
