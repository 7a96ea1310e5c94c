"""Negative selection (Oliinyk 2016): boxes that hold little or none of the class called self."""

from .method import learn

__all__ = ["learn"]
