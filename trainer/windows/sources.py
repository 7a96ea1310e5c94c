"""The inputs that windows read: their valid ranges, and the features that they give."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ...rulelang.model import Input
from ..derived import coarsened
from ..features import Feature
from ..lessons import Lesson
from ..scales import Scale
from ..strays import stray_lines, without_strays
from ..thresholds import threshold_in, valid_range
from .window import Window, largest

# Levels that span this factor are powers or amplitudes. Others may be decibels above zero.
_WIDE = 20
_MOST_ZEROS = 0.01
# A sharper resonance or a harder strike multiplies a peak's power.
_HEADROOM = 30
_GLANCE = 20_000


class Source:
    def __init__(self, feature: Feature, lesson: Lesson) -> None:
        self._like, self._one_class = lesson.like, lesson.labels.one_class
        values = feature.values
        if lesson.like:
            self.input = next(item for item in lesson.like.inputs if item.name == feature.name)
        else:
            valid = self._valid(feature, lesson.labels.kinds)
            length = values.shape[1] * feature.is_array
            self.input = Input(feature.name, feature.column, feature.unit, valid, length=length)
        low, high = self.input.valid or (-np.finfo(float).max, np.finfo(float).max)
        sound = (low <= values) & (values <= high)
        self.feature = replace(
            feature, values=values if sound.all() else np.where(sound, values, np.nan)
        )
        """With NaN for every reading that would leave a part undecided."""
        now = np.where(sound[:, 0] | np.isnan(values[:, 0]), values[:, 0], np.inf)
        self.present = [] if feature.is_array else [replace(feature, values=now)]

    def _valid(self, feature: Feature, kinds: np.ndarray) -> tuple[float, float]:
        if not feature.is_array:
            now = without_strays(feature.present(), kinds).values
            return valid_range(_without_dropouts(now, kinds), "float64", self._one_class)
        sound = feature.values[np.isfinite(feature.values) & ~stray_lines(feature.values, kinds)]
        if _spans_orders(sound) and (top := _HEADROOM * float(sound.max())) < 1e300:
            return 0.0, threshold_in((top, 3 * top), "float64")
        return valid_range(sound, "float64", self._one_class)

    @cached_property
    def _some_readings(self) -> np.ndarray:
        values = self.feature.values
        some = values[:: values.size // _GLANCE + 1 if len(values) > 20 else 1]
        return some[np.isfinite(some)]

    def sampled(self, rows: np.ndarray) -> Self:
        twin = copy(self)
        twin.feature = self.feature.sampled(rows)
        return twin

    def scales(self, for_numbers: bool = False) -> list[bool]:
        """Whether to compare bands in ratios, in differences, or to try both.

        A number may well be proportional to a band's power.
        """
        if (self.feature.values < 0).any() or not self._some_readings.any():
            return [False]
        has_zeros = np.mean(self._some_readings == 0) > _MOST_ZEROS
        if has_zeros or not _spans_orders(self._some_readings):
            return [False, True]
        return [True, False] if for_numbers else [True]

    def derived(self, window: Window, name: str) -> tuple[Feature, bool]:
        """The window as a feature, and whether float32 would blur it. Bad rows are infinite."""
        values, sizes = window.values(self.feature.values)
        known = np.isfinite(values)
        # Rounding must be small beside the differences between parts.
        size = sizes if isinstance(sizes, float) else Scale.of(values).centre
        is_fine = Scale(size, Scale.of(values).spread).needs_float64(values) or self._is_extreme
        precision = self._like.precision if self._like else "float64" if is_fine else "float32"
        values = np.where(known, coarsened(values, sizes, precision), np.inf)
        return Feature(name, name, None, values), is_fine

    @cached_property
    def _is_extreme(self) -> bool:
        bounds = np.array(self.input.valid or largest(self._some_readings), ndmin=1)
        return Scale(0.0, Scale.of(self._some_readings).spread).needs_float64(bounds)


def _without_dropouts(readings: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """A change says nothing of the level, so only `valid` can catch a sensor that stays at zero."""
    zeros, sizes = readings == 0, np.bincount(kinds)
    is_rare = zeros.mean() < _MOST_ZEROS and (2 * np.bincount(kinds, zeros) <= sizes).all()
    return readings[~zeros] if is_rare else readings


def _spans_orders(readings: np.ndarray) -> bool:
    if not len(readings) or readings.min() < 0:
        return False
    return bool(
        readings.max() > _WIDE * np.quantile(readings[:: len(readings) // _GLANCE + 1], 0.1)
    )
