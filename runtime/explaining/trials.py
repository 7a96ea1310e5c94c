"""Run the reference on many variants of one part at a time."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ..evaluator import input_range
from ..samples import landmarks
from .inspector import Inspector
from .levers import Lever, find_levers, overlap

Settings: TypeAlias = Mapping[Lever, Any]
"""For each lever that moves, one setting or a column of them."""


class Trials:
    def __init__(self, inspector: Inspector, row: np.ndarray) -> None:
        self.inspector, self.rules, self.row = inspector, inspector.rules, row
        self.levers, self.levers_are_all = find_levers(self.rules, row)
        self.landmarks = landmarks(self.rules)

    def verdicts(self, settings: Settings) -> np.ndarray:
        variants = _Variants(self, settings)
        return np.broadcast_to(self.inspector.judge(variants), variants.count)

    def changed_row(self, settings: Settings) -> np.ndarray:
        return _Variants(self, settings)[0 : len(self.row)].ravel()


class _Variants:
    """Readings for an evaluator, in which only what a lever touches becomes a column."""

    def __init__(self, trials: Trials, settings: Settings) -> None:
        self._row, self._rules = trials.row, trials.rules
        # Always in one order, since shifts that overlap round one after the other.
        self._moves = [(lever, settings[lever]) for lever in trials.levers if lever in settings]
        self._singles = {lever.positions[0]: to for lever, to in self._moves if not lever.is_shift}
        self.count = max(map(np.size, settings.values()), default=1)

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, int):
            has_shifts = len(self._singles) < len(self._moves)
            return self[at : at + 1][0] if has_shifts else self._singles.get(at, self._row[at])
        lines = self._row[at]
        for lever, to in self._moves:
            if shared := overlap(lever.positions, range(at.start, at.stop)):
                if lines.ndim == 1:
                    lines = lines[:, None].repeat(self.count, axis=1)
                moved = lines[shared.start - at.start : shared.stop - at.start]
                if lever.is_shift:
                    np.clip(moved + to, *input_range(self._rules, lever.item), out=moved)
                else:
                    moved[:] = to
        return lines
