"""What a whole table holds, so that rules learned from a sample do not take it for a fault."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.model import Input, Let
from ...runtime.columns import read_numbers
from ..features import Feature, read_as_categories
from ..strays import sound_span
from ..thresholds import valid_range

MOST_CATEGORIES = 10_000


class Extents:
    """The lowest and highest sound reading of each numeric column, and the words of the others."""

    def __init__(
        self, seeds: Mapping[str, np.ndarray], classes: np.ndarray, wordy: Sequence[str]
    ) -> None:
        self._places = {name: place for place, name in enumerate(seeds)}
        spans = [sound_span(values, classes) for values in seeds.values()]
        self._floors, self._ceilings = np.reshape(spans, (-1, 2)).T[:, :, None]
        self._lows, self._highs = np.full(len(seeds), np.inf), np.full(len(seeds), -np.inf)
        self._has_zeros = np.zeros(len(seeds), bool)
        self._words = {name: set[str]() for name in wordy}

    def add(self, chunk: Mapping[str, Any], rows: np.ndarray) -> None:
        """`rows` says of each whether it counts."""
        readings = np.array([chunk[name] for name in self._places]).reshape(-1, len(rows))
        sound = (readings > self._floors) & (readings < self._ceilings) & rows
        self._has_zeros |= (sound & (readings == 0)).any(axis=1)
        sound &= readings != 0
        self._lows = np.minimum(self._lows, readings.min(axis=1, where=sound, initial=np.inf))
        self._highs = np.maximum(self._highs, readings.max(axis=1, where=sound, initial=-np.inf))
        for name, words in self._words.items():
            if len(words) <= MOST_CATEGORIES:
                codes, names = read_as_categories(chunk[name])
                present = np.unique(codes[rows & ~np.isnan(codes)]).astype(int)
                words.update(names[index] for index in present)

    @property
    def too_wordy(self) -> list[str]:
        return [name for name, words in self._words.items() if len(words) > MOST_CATEGORIES]

    def told(self, feature: Feature, columns: Sequence[str]) -> Feature:
        """The feature, knowing what its columns hold. An array has several."""
        words = tuple(sorted(self._words.get(feature.column, ())))
        if feature.categories:
            return replace(feature, all_categories=words)
        places = [self._places[name] for name in columns if name in self._places]
        # Under a history, rare zeros are dropouts, and zeros that are not rare are in the sample.
        zero = [0.0] * bool(self._has_zeros[places].any() and not feature.history)
        ends = np.concatenate([self._lows[places], self._highs[places], read_numbers(words), zero])
        ends = ends[np.isfinite(ends)].tolist()
        return replace(feature, extent=(min(ends), max(ends))) if ends else feature


def covering(rules: RuleSet, features: Sequence[Feature], good_only: bool) -> RuleSet:
    """With declarations that also allow what the features know of rows that they do not hold."""
    by_name = {feature.name: feature for feature in features}

    def widened(item: Input | Let) -> Input | Let:
        if not isinstance(item, Input) or not (feature := by_name.get(item.name)):
            return item
        if item.categories and feature.all_categories:
            categories = tuple(sorted({*item.categories, *feature.all_categories}))
            return replace(item, categories=categories)
        if item.valid and feature.extent:
            low, high = valid_range(np.array(feature.extent), rules.precision, good_only)
            return replace(item, valid=(min(low, item.valid[0]), max(high, item.valid[1])))
        return item

    return replace(rules, values=tuple(map(widened, rules.values)))
