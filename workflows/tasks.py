"""Read a measurement file as features and labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.cells import read_number
from ..runtime.columns import naming, read_numbers
from ..runtime.tables import Files, Table, read_measurements, require_columns
from ..runtime.tables.spellings import spelt_as, spelt_labels
from ..trainer.arrays import Lines, find_lines, gather_arrays
from ..trainer.features import Feature, read_as_categories, read_features
from ..trainer.groups import read_groups
from ..trainer.identifiers import without_identifiers
from ..trainer.interface import (
    as_old_verdicts,
    features_like,
    labels_like,
    sound_rows,
    with_old_history,
)
from ..trainer.labels import Labels, is_measured, number_labels, rank_labels
from ..trainer.leaks import leak_notes
from ..trainer.series import check_lags, with_history
from ..trainer.strays import stray_numbers


@dataclass(frozen=True)
class Task:
    """What to learn from."""

    data: Files
    label: str | None = None
    good: str | None = None
    one_class: bool = False
    group: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    optional: Sequence[str] = ()
    category: Sequence[str] = ()
    spectrum: Sequence[str] = ()
    lags: int = 0
    like: Path | None = None
    start_from: Path | None = None
    max_memory: int | None = None
    """The bytes that the table and the work on it may take; by default, most of those free."""

    def __post_init__(self) -> None:
        optional = [name for name in self.optional if name != "seen"]
        data = Files(self.data).expecting(
            names=[self.label, *self.use, *optional, *self.category],
            exact=[self.group, *self.ignore],
            prefixes=self.spectrum,
        )
        object.__setattr__(self, "data", data)

    def spelt_like(self, old: RuleSet | None) -> Self:
        """The table's columns and words take the spellings of the old rules, and of `good`."""
        labels = spelt_labels(old.verdicts if old else (), self.good)
        data = self.data.expecting(old, words={self.label: labels} if self.label else {})
        return replace(self, data=data, good=labels[-1] if self.good else self.good)


class Material(NamedTuple):
    labelled: Table
    """The rows that are learned from. Its numeric columns are the features' own arrays.

    An array is one matrix, and so is a column with its earlier readings.
    """
    left_out: list[Table]
    features: list[Feature]
    labels: Labels
    notes: list[str]
    lines: Lines


LabelReader: TypeAlias = Callable[[Table, np.ndarray], tuple[np.ndarray, Labels, list[str]]]
"""From the rows that are left and their places, to what `read_labels` gives."""


def read_task(task: Task, kind: str | None, old: RuleSet | None = None) -> Material:
    """`kind` is what --task says. With `old` rules, the features are their inputs."""
    check_roles(task, kind, old)
    table = read_measurements(task.data, text_columns(task, old))
    lines = with_arrays(task, old, table)
    return as_material(task, old, table, lines, lambda rows, _: read_labels(task, kind, old, rows))


def run_marker(task: Task, old: RuleSet | None) -> str | None:
    return old.run_column if old and old.history else task.group if task.lags else None


def history_depth(task: Task, old: RuleSet | None) -> int:
    return max([task.lags, *(item.history for item in (old.inputs if old else ()))])


def text_columns(task: Task, old: RuleSet | None) -> list[str]:
    """Those that are text whatever they hold."""
    roles = [name for name in (task.label, task.group, run_marker(task, old)) if name is not None]
    return [
        *roles,
        *task.category,
        *(i.column for i in (old.inputs if old else ()) if i.categories),
    ]


def with_arrays(task: Task, old: RuleSet | None, table: Table) -> Lines:
    """Gather the table's arrays in place, and see that every column named is there."""
    named = [*text_columns(task, old), *task.ignore, *task.use]
    with naming(task.data):
        lines = find_lines(table, task.spectrum, old)
        gather_arrays(table, lines, [*named, *task.optional])
    named += (item.column for item in (old.inputs if old else ()))
    require_columns(table, named, task.data, task.data.found.hint)
    return lines


def as_material(
    task: Task,
    old: RuleSet | None,
    table: Table,
    lines: Lines,
    label: LabelReader,
    wanted: np.ndarray | None = None,
) -> Material:
    """For a sample, `wanted` marks its rows. The others only bring their earlier readings."""
    marker = run_marker(task, old)
    left_out, notes = [], []
    places = np.arange(len(next(iter(table.values()))))

    def keep(rows: np.ndarray) -> None:
        """One column at a time, so that the table is never held twice."""
        nonlocal places
        if not rows.all():
            places = places[rows]
            if wanted is None:
                left_out.append({name: cells[~rows] for name, cells in table.items()})
            for name in table:
                table[name] = table[name][rows]

    with naming(task.data):
        if not len(places):
            raise DataError("the table is empty: it has a header but no rows")
        features, column_notes = [], []
        # Earlier readings come first, since a row that is left out still has its place in time.
        if task.lags:
            features, column_notes = read_columns(task, table, old)
            features, filled, notes = with_history(features, task.lags, _column(table, marker))
            table |= {feature.column: feature.values for feature in features if feature.history}
            keep(filled)
        if old:
            table = with_old_history(old, table)
        if wanted is not None:
            keep(wanted[places])
            del notes[:1]  # It counts the rows that were read, and not the table's.
        if old:
            sound, notes = sound_rows(old, table)
            keep(sound)
        known, labels, label_notes = label(table, places)
        keep(known)
        if task.lags or (old and old.history):
            labels = labels._replace(times=places, run_column=marker)
        groups, group_notes = _column(table, task.group), []
        if wanted is None:
            labels, group_notes = labels.grouped_by(groups, repr(task.group))
        elif groups is not None:
            # What holds for a sample's groups need not hold for the table's, so it goes unsaid.
            labels = labels._replace(groups=read_groups(groups, labels.classes, (), "")[0])
        if task.lags:
            features = [
                replace(f, values=table[f.column]) if f.is_window else f.rows(places)
                for f in features
            ]
        else:
            features, column_notes = read_columns(task, table, old)
    if not old:
        features = [_with_unit(f, task.data, lines.get(f.column) or [f.column]) for f in features]
    column_notes += reading_notes(task, [feature.column for feature in features])
    notes = [*leak_notes(features, labels), *column_notes, *notes, *label_notes, *group_notes]
    return Material(table, left_out, features, labels, notes, lines)


def _with_unit(feature: Feature, data: Files, columns: Sequence[str]) -> Feature:
    """One that the file states outranks a bracket in the name."""
    units = set(map(data.found.units.get, columns))
    unit = units.pop() if len(units) == 1 and not feature.categories else None
    return replace(feature, unit=unit or feature.unit)


def reading_notes(task: Task, columns: Sequence[str]) -> list[str]:
    found = task.data.found
    notes = [f"In the table, {found.hint}."] if found.hint else []
    for column in filter(None, [task.label, *columns]):
        if respelt := found.vocabularies[column].respelt:
            change = f"{listing(respelt, 4)} as {listing(dict.fromkeys(respelt.values()), 4)}"
            notes.append(f"In {column!r}, training read {change}; see --exact.")
    return notes


def _column(table: Table, name: str | None) -> np.ndarray | None:
    return None if name is None else table[name]


def check_roles(task: Task, kind: str | None, old: RuleSet | None) -> None:
    if kind == "regression" and (task.good or task.one_class or task.label is None):
        raise RulestandError("a regression needs --label, and has no --good or --one-class")
    check_lags(task.lags)
    if old and (task.spectrum or task.lags):
        raise RulestandError("the old rules declare the arrays and histories; edit those instead")
    if task.group is not None and task.group == task.label:
        raise RulestandError(f"{task.group!r} cannot be both the label and the group")
    if old and any(item.column == task.group for item in old.inputs):
        raise RulestandError(
            f"{task.group!r} is an input of the old rules, so it cannot be the group"
        )
    if barred := [name for name in task.use if name in (task.label, task.group, *task.ignore)]:
        message = f"--use names {listing(barred)}"
        raise RulestandError(f"{message}, but a label, group or ignored column is not learned from")


def read_columns(task: Task, table: Table, old: RuleSet | None) -> tuple[list[Feature], list[str]]:
    if old:
        features = [f for f in features_like(old, table) if f.column not in task.ignore]
        notes = []
    else:
        barred = (task.label, task.group, *task.ignore)
        columns = {name: table[name] for name in table if name not in barred}
        features = read_features(columns, task.optional, task.category, task.spectrum)
        use, grouped = [*task.use, *task.category], task.group is not None
        features, notes = without_identifiers(
            features, table, use, "--use", grouped, bool(task.lags)
        )
    if not features:
        raise DataError("there is no column of measurements to learn from")
    # Without a label column every row counts as good, which would pass the bad ones in it.
    for feature in features if task.label is None else ():
        if task.good and feature.column not in task.use and _holds_labels(feature, task.good):
            message = f"the column {feature.column!r} holds {task.good!r} and other labels"
            raise DataError(f"{message}; name it with --label, or leave it out with --ignore")
    return features, notes


def _holds_labels(feature: Feature, good: str) -> bool:
    if words := feature.categories:
        return len(words) > 1 and spelt_as(good, words) in words
    number = read_number(good)  # A word gives infinity, as a broken reading does.
    if feature.is_window or not np.isfinite(number) or number not in feature.values:
        return False
    numbers = np.unique(feature.values[np.isfinite(feature.values)])
    return len(numbers) > 1 and not (numbers % 1).any() and not is_measured(numbers)


def read_labels(
    task: Task,
    kind: str | None,
    old: RuleSet | None,
    table: Table,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, Labels, list[str]]:
    """The rows that have a label, their labels, and what to tell the user about them."""
    if kind == "regression":
        return _read_numbers(str(task.label), table)
    are_classes = bool(kind or old or task.good or task.label in task.category)
    rows, notes = len(next(iter(table.values()))), []
    if task.label is None:
        names, codes = [task.good or (old.verdicts[0] if old else "good")], np.zeros(rows)
        notes.append("With no --label, every row counts as good.")
    else:
        codes, names = read_as_categories(table[task.label])
    if not names:
        raise DataError(f"the label column {task.label!r} is empty")
    if not are_classes and is_measured(names):
        message = f"{task.label!r} holds {len(names):,} different numbers"
        advice = "to predict the number, add --task regression"
        raise DataError(f"{message}; {advice}; if each is a class, --task classification")
    known = ~np.isnan(codes)
    if not known.all():
        notes.append(f"Rows without a label were left out: {rows - known.sum():,} of {rows:,}.")
    names = as_old_verdicts(old, list(names)) if old else names
    good = names[0] if task.label is None else task.good
    if old and good is None and old.verdicts[0] in names:
        good = old.verdicts[0]
    labels = rank_labels(
        list(names), codes[known].astype(int), good, task.one_class, weights=weights
    )
    return known, labels_like(old, labels) if old else labels, notes


def _read_numbers(label: str, table: Table) -> tuple[np.ndarray, Labels, list[str]]:
    numbers = read_numbers(table[label]).astype(float)
    known = np.isfinite(numbers)
    if known.sum() < np.isinf(numbers).sum() or not known.any():
        raise DataError(f"a regression learns numbers, but {label!r} is mostly text or empty")
    # Here already, since a stray would also drown the held-out errors.
    known[known] = ~stray_numbers(numbers[known])
    labels = number_labels(numbers[known], label)
    if known.all():
        return known, labels, []
    counts = f"{np.sum(~known):,} of {len(known):,}"
    note = f"Rows with a gap, text or a stray extreme in {label!r} were left out: {counts}."
    return known, labels, [note]
