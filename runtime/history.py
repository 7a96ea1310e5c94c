"""Earlier readings: what is kept from one row to the next, and where a run starts afresh."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .cells import is_blank, label_text
from .words import Words


@dataclass
class History:
    """What a caller keeps between the steps of one stand. A new one is empty."""

    earlier: dict[str, list[float]] = field(default_factory=dict)
    """Each input's latest readings, newest first."""
    run: str | None = None

    def run_starts(self, cells: Any) -> np.ndarray:
        """Whether each of the next rows starts a run. A row that names none stands alone."""
        cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
        words = cells if isinstance(cells, Words) else Words.of(cells)
        numbers: dict[str | None, int] = {None: 0}
        last = numbers.setdefault(self.run, 1)
        runs = [numbers.setdefault(_run(cell), len(numbers)) for cell in words.spellings]
        runs = np.array(runs, int)[words.codes]
        self.run = _run(cells[-1]) if len(cells) else self.run
        return (np.diff(runs, prepend=last) != 0) | (runs == 0)

    def fill(self, name: str, window: np.ndarray, starts: np.ndarray | None) -> None:
        """`window[0]` holds an input's next readings. The rest gets the earlier ones, or NaN."""
        depth, count = len(window) - 1, window.shape[1]
        kept = [*self.earlier.get(name, ()), *[np.nan] * depth][:depth]
        series = np.concatenate([kept[::-1], window[0]])
        for back in range(1, depth + 1):
            window[back] = series[depth - back : depth - back + count]
        if starts is not None:
            window[np.arange(depth + 1)[:, None] > run_ages(starts, count, depth)] = np.nan
        if count:
            self.earlier[name] = window[:depth, -1].tolist()


def run_ages(starts: np.ndarray | None, count: int, before: int = 0) -> np.ndarray:
    """How many rows of its run come before each, if the first goes on after `before` others."""
    rows = np.arange(count)
    if starts is None:
        return rows + before
    return rows - np.maximum.accumulate(np.where(starts, rows, -before))


def _run(cell: Any) -> str | None:
    text = label_text(cell)
    return None if is_blank(cell) or text.lower() == "nan" else text
