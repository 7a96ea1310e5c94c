"""The level of a band, or the levels of some bands against those of others."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ...rulelang.model import Arithmetic, Band, Element, Expression
from .window import largest

REDUCTIONS = {"mean": np.mean, "max": np.max, "min": np.min}
_WORDS = {"mean": "band", "max": "peak", "min": "dip"}


class Contrast(NamedTuple):
    bands: tuple[Band, ...]
    """Each second one counts against the one before it."""
    in_ratios: bool
    """Or in differences, as suits decibels."""
    weights: tuple[float, ...] = ()
    """If each pair has one, their ratios are weighted and added, not multiplied."""
    title: str = ""

    @property
    def subject(self) -> str:
        return self.bands[0].subject

    @property
    def name(self) -> str:
        band = self.bands[0]
        if len(self.bands) > 1:
            kind = "ratio" if self.in_ratios else "contrast"
            return f"{self.subject} {self.title or f'{kind} {band.start}'}"
        if band.stop == band.start + 1:
            return f"{self.subject} line {band.start}"
        return f"{self.subject} {_WORDS[band.function]} {band.start} {band.stop}"

    @property
    def cost(self) -> int:
        return len(self.bands)

    @property
    def expression(self) -> Expression:
        parts = list(map(excerpt_of, self.bands))
        if not self.weights:
            return _chained(parts, "/*" if self.in_ratios else "-+")
        pairs = zip(self.weights, parts[::2], parts[1::2], strict=True)
        return _chained([_chained(pair, "*/") for pair in pairs], "+")

    def values(self, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        levels = np.array([level_of(band, readings) for band in self.bands])
        tops, bottoms = levels[::2], levels[1::2]
        if not self.in_ratios:
            return tops.sum(axis=0) - bottoms.sum(axis=0), largest(levels)
        ratios = tops / bottoms if len(bottoms) else tops
        values = np.array(self.weights) @ ratios if self.weights else ratios.prod(axis=0)
        return values, values


def level_of(band: Band, readings: np.ndarray) -> np.ndarray:
    return REDUCTIONS[band.function](readings[:, band.start : band.stop], 1)


def excerpt_of(band: Band) -> Band | Element:
    return Element(band.subject, band.start) if band.stop == band.start + 1 else band


def _chained(parts: Sequence[Expression], signs: str) -> Expression:
    return Arithmetic(parts[0], tuple(zip(cycle(signs), parts[1:]))) if parts[1:] else parts[0]
