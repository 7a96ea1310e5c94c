"""Evolutionary feature selection (Oliinyk 2009)."""

from .method import Selection, select

__all__ = ["Selection", "select"]
