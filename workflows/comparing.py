"""Compare two rule files, and count the rows of a table that they judge differently."""

from typing import Any

import numpy as np

from ..review import TIME_LIMIT
from ..review.comparing import Change, Diff, compare, outcome_indices, ruling_at
from ..review.deadline import Deadline
from ..review.examples import Cell, Example, display_names, replayable
from ..review.views import outcomes
from ..rulelang import RuleSet
from ..rulelang.model import Input
from ..runtime import Model, Results
from ..runtime.cells import is_blank, read_number
from ..runtime.tables import Files, Source, Table
from .judging import judged_chunks

_SEEN_ROWS = 2048


def diff_on_table(old: RuleSet, new: RuleSet, data: Source, time_limit: float = TIME_LIMIT) -> Diff:
    """A change that the table holds is shown on one of its rows. The search finds the others."""
    # Told of both, each pass keeps the same rows.
    files, tally = Files(data).expecting(old).expecting(new), _Tally(old, new)
    files.require_rereading("diff")
    chunks = (judged_chunks(Model(rules), files, ()) for rules in (old, new))
    for (old_chunk, before), (new_chunk, after) in zip(*chunks, strict=True):
        tally.add(old_chunk | new_chunk, before, after)
    result = compare(old, new, Deadline(time_limit), tally.changes.values(), tally.seen)
    result.rows = tally.rows
    return result


class _Tally:
    def __init__(self, old: RuleSet, new: RuleSet) -> None:
        self._old, self._new = old, new
        inputs = (*old.inputs, *new.inputs)
        self._singles = {str(item.column): item for item in inputs if not item.length}
        self._names = display_names((item.column, item) for item in inputs)
        self._largest_shift = 0.0
        self.changes: dict[int, Change] = {}
        self.seen: dict[str, Any] = {}
        self.rows = 0

    @np.errstate(all="ignore")
    def add(self, chunk: Table, before: Results, after: Results) -> None:
        old, new = self._old, self._new
        self.seen = self.seen or {column: chunk[column][:_SEEN_ROWS] for column in self._singles}
        starts, ends = outcome_indices(old, before), outcome_indices(new, after)
        is_change = np.array(outcomes(old), object)[:, None] != np.array(outcomes(new), object)
        shifts = np.zeros(len(starts))
        if old.output and new.output:
            shifts = np.nan_to_num(abs(before.scores[:, 0].astype(float) - after.scores[:, 0]))
        changed, kinds = is_change[starts, ends] | (shifts > 0), starts * len(is_change.T) + ends
        for kind in np.unique(kinds[changed]).tolist():
            rows = np.flatnonzero(changed & (kinds == kind))
            row, earlier = int(rows[shifts[rows].argmax()]), self.changes.get(kind)
            if earlier is None or shifts[row] > self._largest_shift:
                rulings = ruling_at(old, before, row), ruling_at(new, after, row)
                self.changes[kind] = Change(*rulings, self._example(chunk, row))
                self._largest_shift = max(self._largest_shift, shifts[row])
            self.changes[kind].count = len(rows) + (earlier.count if earlier else 0)
        self.rows += len(starts)

    def _example(self, chunk: Table, row: int) -> Example:
        """Arrays and earlier readings are left to the table."""
        cells = {name: _cell(item, chunk[name][row]) for name, item in self._singles.items()}
        return Example(cells, self._names, self.rows + row + 1)


def _cell(item: Input, cell: Any) -> Cell:
    if item.categories:
        return None if is_blank(cell) else str(cell).strip()
    return replayable(item, read_number(cell))
