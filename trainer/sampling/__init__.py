"""Streaming selection of a small training set from a table too large for memory (Subbotin 2015)."""

from .axis import Ranges
from .method import Sample, select_sample

__all__ = ["Ranges", "Sample", "select_sample"]
