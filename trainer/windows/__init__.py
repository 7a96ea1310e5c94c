"""Bands of spectra and earlier readings, as `let` lines."""

from .method import with_windows

__all__ = ["with_windows"]
