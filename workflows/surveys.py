"""The first pass over a table that is too large to learn from whole."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..rulelang import RuleSet
from ..runtime import DataError, History
from ..runtime.columns import naming, read_numbers
from ..runtime.history import run_ages
from ..runtime.tables import Table, gather, glance, read_blocks, read_chunks
from ..runtime.words import Words
from ..trainer.labels import Labels
from ..trainer.sampling.classes import Classes
from ..trainer.sampling.roles import group_keys
from ..trainer.sampling.seeds import Seeds
from .tasks import Task, read_columns, read_labels, run_marker, text_columns, with_arrays

_FIRST_ROWS, _FIRST_CELLS = 2_000, 1 << 20


class Labelling:
    """Reads the label and the group of each chunk's rows, in one pass."""

    def __init__(self, task: Task, old: RuleSet | None, classes: Classes | None) -> None:
        """Without `classes` the labels are numbers, and all of one class."""
        self._task, self._classes, self._marker = task, classes, run_marker(task, old)
        self._history, self._age = History(), 0
        self.rows = self.unlabelled = self.unfilled = 0

    def read(self, chunk: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's number, its class or -1 if it takes no part, and its group's key or number."""
        task, count = self._task, len(next(iter(chunk.values())))
        rows, classes = self.rows + np.arange(count), np.zeros(count, int)
        if task.label is not None and self._classes:
            with naming(task.data):
                classes = self._classes.read(chunk[task.label])
        elif task.label is not None:
            classes -= ~np.isfinite(read_numbers(chunk[task.label]))
        self.rows += count
        self.unlabelled += int(np.sum(classes < 0))
        if task.lags and count:
            unfilled = self._ages(chunk, count) < task.lags
            classes[unfilled] = -1
            self.unfilled += int(unfilled.sum())
        return rows, classes, rows if task.group is None else group_keys(chunk[task.group])

    def _ages(self, chunk: Table, count: int) -> np.ndarray:
        starts = None if self._marker is None else self._history.run_starts(chunk[self._marker])
        ages = run_ages(starts, count, self._age)
        self._age = int(ages[-1]) + 1
        return ages


class Survey:
    """Which columns hold what, how large the classes are, and a few rows of each."""

    def __init__(
        self, task: Task, kind: str | None, old: RuleSet | None, random: np.random.Generator
    ) -> None:
        self.task, self.old = task, old
        advice = "; to predict a number, add --task regression"
        self._classes = None if kind == "regression" else Classes(str(task.label), advice)
        self._choose_columns()
        labelling, self.sizes = self.labelling(), np.zeros(1, int)
        seeds = Seeds(1 + len(self.numeric), random)
        gaps, words = np.zeros((2, len(self.numeric)), int)
        for chunk in self.chunks():
            rows, classes, units = labelling.read(chunk)
            readings = np.array([units, *(chunk[name] for name in self.numeric)], float)
            seeds.add(rows, classes, readings)
            gaps += np.count_nonzero(np.isnan(readings[1:]), axis=1)
            words += np.count_nonzero(np.isinf(readings[1:]), axis=1)
            sizes = np.bincount(classes[classes >= 0], minlength=len(self.sizes))
            self.sizes = sizes + np.pad(self.sizes, (0, len(sizes) - len(self.sizes)))
        self.rows, self.seed_rows, self.seed_classes = labelling.rows, seeds.rows, seeds.classes
        self.seed_units = seeds.readings[0].astype(int)
        self.seeds = dict(zip(self.numeric, seeds.readings[1:], strict=True))
        self._sort_columns(gaps, words)
        self._account_for(labelling)
        self.labels, self.ranks = self._ranked(kind)

    def labelling(self) -> Labelling:
        return Labelling(self.task, self.old, self._classes)

    def classes_of(self, table: Table) -> np.ndarray:
        if self.task.label is None or self._classes is None:
            return np.zeros(len(next(iter(table.values()))), int)
        return self._classes.read(table[self.task.label])

    def chunks(self) -> Iterator[Table]:
        return read_chunks(self.task.data, self.numeric, self.text)

    def _choose_columns(self) -> None:
        """Counters and serial numbers show in the first rows, where a sample would hide them."""
        task, old, self.text = self.task, self.old, text_columns(self.task, self.old)
        table = gather(self._first_chunks())
        arrays = with_arrays(task, old, table)
        with naming(task.data):
            features, self.notes = ([], []) if old else read_columns(task, table, None)
        columns = [item.column for item in old.inputs] if old else [f.column for f in features]
        self.lines = {name: list(arrays.get(name, [name])) for name in columns}
        """The file's columns for each one that is learned from. An array has several."""
        self.arrays = {name: own for name, own in arrays.items() if name in self.lines}
        self.numeric = [n for names in self.lines.values() for n in names if n not in self.text]

    def _first_chunks(self) -> Iterator[Table]:
        rows, numeric = 0, None
        for block in read_blocks(self.task.data):
            names = block.header.places
            numeric = set(glance(block, self.text)[1]) if numeric is None else numeric
            chunk = block.read(numeric, names.keys() - numeric)
            yield {name: chunk[name] for name in names}
            rows += block.rows
            if rows >= _FIRST_ROWS or rows * len(names) >= _FIRST_CELLS:
                return

    def _sort_columns(self, gaps: np.ndarray, words: np.ndarray) -> None:
        """As for a table in memory, a column with more words than numbers is kept as text."""
        task, singles = self.task, {name for name, own in self.lines.items() if own == [name]}
        gappy = [name for name, count in zip(self.numeric, gaps, strict=True) if count]
        optional = [name for name in task.optional if name in self.lines or name == "seen"]
        if "seen" in task.optional and "seen" not in self.lines:
            optional += [name for name in gappy if name in singles]
        self.task = replace(task, optional=optional)
        is_wordy = dict(zip(self.numeric, 2 * words > self.rows - gaps, strict=True))
        self.text += [name for name in self.numeric if is_wordy[name] and name in singles]
        self.numeric = [name for name in self.numeric if name not in self.text]
        self.seeds = {name: self.seeds[name] for name in self.numeric}

    def _account_for(self, labelling: Labelling) -> None:
        task, of_all = self.task, f"of {self.rows:,}"
        lacking = "a label" if self._classes else f"a number in {task.label!r}"
        if labelling.unlabelled == self.rows:
            raise DataError(f"{task.data}: no row has {lacking}")
        if not self.sizes.any():
            raise DataError(
                f"{task.data}: no row with {lacking} has {task.lags} before it in its run"
            )
        if count := labelling.unlabelled:
            self.notes.append(f"Rows without {lacking} were left out: {count:,} {of_all}.")
        if count := labelling.unfilled:
            self.notes.append(f"Rows that only fill the history took no part: {count:,} {of_all}.")

    def _ranked(self, kind: str | None) -> tuple[Labels | None, np.ndarray]:
        """The seeds' labels, unless they are numbers, and each class's index among the verdicts."""
        ranks, classes = np.zeros(len(self.sizes), int), self.seed_classes
        if self._classes is None:
            return None, ranks
        present, codes = np.unique(classes, return_inverse=True)
        names = [self._classes.names[index] for index in present if self._classes.names]
        table = {str(self.task.label): Words(names, codes)}
        weights = self.sizes[classes] / np.bincount(classes)[classes]
        with naming(self.task.data):
            _, labels, notes = read_labels(self.task, kind, self.old, table, weights)
        self.notes += notes
        ranks[classes] = labels.classes
        return labels, ranks
