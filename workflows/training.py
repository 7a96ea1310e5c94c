"""Learn from a measurement file, and keep a record of how it went."""

import json
import keyword
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..rulelang import RuleSet, count_conditions
from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.tables import Table, read_table, require_columns
from ..trainer.features import identifier, read_as_categories, read_features
from ..trainer.labels import Labels, rank_labels, unlabelled
from ..trainer.learning import learn
from ..trainer.settings import Settings
from .held_out import HeldOut, cross_validate
from .records import record_path, text_hash


@dataclass(frozen=True)
class Task:
    """What to learn from."""

    data: Path
    label: str | None = None
    good: str | None = None
    one_class: bool = False
    ignore: Sequence[str] = ()
    optional: Sequence[str] = ()


@dataclass(frozen=True)
class Training:
    task: Task
    settings: Settings
    table: Table
    rules: RuleSet
    held_out: HeldOut
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.rules.name,
            "task": asdict(self.task) | {"data": self.task.data.name},
            "settings": asdict(self.settings),
            "text_hash": text_hash(str(self.rules)),
            "conditions": count_conditions(self.rules),
            "held_out": self.held_out.as_json(),
            "notes": self.notes,
        }

    def files(self, rule_file: Path) -> dict[Path, bytes]:
        record = json.dumps(self.as_json(), ensure_ascii=False, indent=2) + "\n"
        return {rule_file: str(self.rules).encode(), record_path(rule_file): record.encode()}


def model_name_for(data: Path) -> str:
    """The file's name, unless importing the generated Python would then be a trap."""
    name = identifier(Path(data.name.removesuffix(".gz")).stem)
    return f"{name}_rules" if keyword.iskeyword(name) or name in sys.stdlib_module_names else name


def train(task: Task, settings: Settings) -> Training:
    table = read_table(task.data)
    label = [] if task.label is None else [task.label]
    require_columns(table, [*label, *task.ignore], task.data)
    try:
        labelled, labels, notes = _read_labels(task, table)
        columns = {name: labelled[name] for name in table if name not in (*label, *task.ignore)}
        if not columns:
            raise DataError("there is no column of measurements to learn from")
        features = read_features(columns, task.optional)
        rules, more_notes = learn(features, labels, settings)
    except DataError as error:
        raise DataError(f"{task.data}: {error}") from None
    held_out = cross_validate(labelled, features, labels, settings)
    return Training(task, settings, table, rules, held_out, notes + more_notes)


def _read_labels(task: Task, table: Table) -> tuple[Table, Labels, list[str]]:
    """The rows that have a label, their labels, and what to tell the user about them."""
    rows = len(next(iter(table.values())))
    if not rows:
        raise DataError("the table is empty: it has a header but no rows")
    if task.label is None:
        return table, unlabelled(rows, task.good), ["With no --label, every row counts as good."]
    codes, names = read_as_categories(table[task.label])
    if not names:
        raise DataError(f"the label column {task.label!r} is empty")
    notes, known = [], ~np.isnan(codes)
    if not known.all():
        notes.append(f"Rows without a label were left out: {rows - known.sum():,} of {rows:,}.")
        table = {name: cells[known] for name, cells in table.items()}
    labels = rank_labels(list(names), codes[known].astype(int), task.good, task.one_class)
    if task.good is None:
        notes.append(f"With no --good, rarer labels rank worse: {listing(labels.verdicts)}.")
    return table, labels, notes
