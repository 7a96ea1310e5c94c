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
    """If each pair has one, they are weighted and added. Ratios are otherwise multiplied."""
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
        sizes = (self.weights[0], *map(abs, self.weights[1:]))
        terms = list(map(self._term, sizes, parts[::2], parts[1::2]))
        return _chained(terms, "".join("-+"[weight > 0] for weight in self.weights[1:]))

    def _term(self, weight: float, top: Expression, bottom: Expression) -> Expression:
        if self.in_ratios:
            return _chained([weight, top, bottom], "*/")
        difference = _chained([top, bottom], "-")
        return difference if weight == 1 else _chained([weight, difference], "*")

    def values(self, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        levels = np.array([level_of(band, readings) for band in self.bands])
        tops, bottoms = levels[::2], levels[1::2]
        pairs = tops if self.cost == 1 else tops / bottoms if self.in_ratios else tops - bottoms
        if self.in_ratios and not self.weights:
            return pairs.prod(axis=0), pairs.prod(axis=0)
        weights = np.array(self.weights or [1.0] * len(pairs))
        sizes = abs(weights) @ pairs if self.in_ratios else largest(levels) * largest(weights)
        return weights @ pairs, sizes


def level_of(band: Band, readings: np.ndarray) -> np.ndarray:
    return REDUCTIONS[band.function](readings[:, band.start : band.stop], 1)


def excerpt_of(band: Band) -> Band | Element:
    return Element(band.subject, band.start) if band.stop == band.start + 1 else band


def _chained(parts: Sequence[Expression], signs: str) -> Expression:
    return Arithmetic(parts[0], tuple(zip(cycle(signs), parts[1:]))) if parts[1:] else parts[0]
