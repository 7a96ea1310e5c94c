"""Bands of spectra and earlier readings, as `let` lines."""

from .method import with_windows
from .waveforms import power_spectra

__all__ = ["power_spectra", "with_windows"]
