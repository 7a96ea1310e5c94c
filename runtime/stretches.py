"""Short test rows for wide inputs: one number for each stretch that the rules treat alike."""

from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.layout import excerpts, source_spans, span


class Stretches:
    """A row, cut wherever an input, a band or a single reading starts or ends.

    Without arrays and histories each input is one stretch, and nothing here changes a row.
    """

    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        spans = [rules.span_of(item)[: item.length or 1] for item in rules.inputs]
        spans += [span(rules, excerpt) for excerpt in excerpts(rules)]
        edges = np.unique([rules.width, *(edge for s in spans for edge in (s.start, s.stop))])
        owners = np.searchsorted(list(rules.positions.values()), edges[:-1], "right") - 1
        self.starts, self.lengths = edges[:-1], np.diff(edges)
        self.inputs = [rules.inputs[owner] for owner in owners]
        """The one that each stretch belongs to."""
        self.by_position = np.repeat(np.arange(len(self.starts)), self.lengths)
        self.are_single = len(self.starts) == rules.width

    def within(self, positions: range) -> range:
        return range(self.by_position[positions[0]], self.by_position[positions[-1]] + 1)

    def sources(self) -> list[list[int]]:
        """For each input and `let`, the stretches that it is computed from."""
        return [
            sorted({index for read in spans for index in self.within(read)})
            for spans in source_spans(self._rules).values()
        ]

    def spread(self, rows: np.ndarray) -> np.ndarray:
        """Whole rows, from one number for each stretch."""
        return rows if self.are_single else rows.repeat(self.lengths, axis=1)

    def means(self, rows: np.ndarray) -> np.ndarray:
        if self.are_single:
            return rows
        return (np.add.reduceat(rows, self.starts, axis=1) / self.lengths).astype(rows.dtype)

    def readings(self, columns: np.ndarray) -> Any:
        """For an evaluator, from one column for each stretch. Only what it reads is spread."""
        return columns if self.are_single else _Spreading(columns, self.by_position)


class _Spreading:
    def __init__(self, columns: np.ndarray, by_position: np.ndarray) -> None:
        self._columns, self._by_position = columns, by_position

    def __getitem__(self, positions: int | slice) -> Any:
        return self._columns[self._by_position[positions]]
