"""Small feed-forward networks, found by evolutionary search (Oliinyk 2009)."""

from .method import learn

__all__ = ["learn"]
