"""Earlier readings: what is kept from one row to the next, and where a run starts afresh."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from .cells import is_blank, label_text


@dataclass
class History:
    """What a caller keeps between the steps of one stand. A new one is empty."""

    earlier: dict[str, list[float]] = field(default_factory=dict)
    """Each input's latest readings, newest first."""
    run: str | None = None

    def run_starts(self, cells: Any) -> np.ndarray:
        """Whether each of the next rows starts a run. A row that names none stands alone."""
        cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
        numbers: dict[str | None, int] = {None: 0}
        last = numbers.setdefault(self.run, 1)
        number_of = {cell: numbers.setdefault(_run(cell), len(numbers)) for cell in set(cells)}
        runs = np.fromiter(map(number_of.__getitem__, cells), int, len(cells))
        self.run = _run(cells[-1]) if len(cells) else self.run
        return (np.diff(runs, prepend=last) != 0) | (runs == 0)

    def fill(self, name: str, window: np.ndarray, starts: np.ndarray | None) -> None:
        """`window[0]` holds an input's next readings. The rest gets the earlier ones, or NaN."""
        depth, count = len(window) - 1, window.shape[1]
        kept = [*self.earlier.get(name, ()), *[np.nan] * depth][:depth]
        series, rows = np.concatenate([kept[::-1], window[0]]), np.arange(count)
        for back in range(1, depth + 1):
            window[back] = series[depth - back : depth - back + count]
        if starts is not None:
            ages = rows - np.maximum.accumulate(np.where(starts, rows, -depth))
            window[np.arange(depth + 1)[:, None] > ages] = np.nan
        if count:
            self.earlier[name] = window[:depth, -1].tolist()


def _run(cell: Any) -> str | None:
    return None if is_blank(cell) else label_text(cell)


def present_positions(rules: RuleSet) -> list[int]:
    """Where the readings of one step go in a row that has the earlier ones too."""
    return [at for item in rules.inputs for at in rules.span_of(item)[: item.length or 1]]
