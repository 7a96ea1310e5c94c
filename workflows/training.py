"""Learn from a measurement file, and keep a record of how it went."""

import json
import keyword
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..rulelang import RuleSet, RulestandError, count_conditions, parse_file
from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.tables import Table, read_table, require_columns
from ..trainer.features import Feature, identifier, read_as_categories, read_features
from ..trainer.interface import as_old_verdicts, features_like, input_faults, labels_like
from ..trainer.labels import Labels, rank_labels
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
    category: Sequence[str] = ()
    like: Path | None = None


@dataclass(frozen=True)
class Training:
    task: Task
    settings: Settings
    table: Table
    rules: RuleSet
    held_out: HeldOut
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        like = self.task.like
        return {
            "model": self.rules.name,
            "task": asdict(self.task) | {"data": self.task.data.name, "like": like and like.name},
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
    old = _old_rules(task)
    table = read_table(task.data)
    label = [] if task.label is None else [task.label]
    kept = [item.column for item in old.inputs] if old else []
    require_columns(table, [*label, *task.ignore, *task.category, *kept], task.data)
    try:
        if not len(next(iter(table.values()))):
            raise DataError("the table is empty: it has a header but no rows")
        usable, notes = _without_faults(old, table) if old else (table, [])
        labelled, labels, label_notes = _read_labels(task, usable, old)
        features = _read_features(task, labelled, old)
        rules, learning_notes = learn(features, labels, settings, old)
    except DataError as error:
        raise DataError(f"{task.data}: {error}") from None
    held_out = cross_validate(labelled, features, labels, settings, old)
    return Training(task, settings, table, rules, held_out, notes + label_notes + learning_notes)


def _old_rules(task: Task) -> RuleSet | None:
    if task.like is None:
        return None
    old = parse_file(task.like)
    if old.output:
        raise RulestandError(f"{task.like} has an output, not verdicts, so --like cannot keep it")
    if task.optional or task.category:
        raise RulestandError(f"with --like, declare optional inputs and categories in {task.like}")
    if any(item.column == task.label for item in old.inputs):
        raise RulestandError(f"the label {task.label!r} is an input of {task.like}")
    return old


def _without_faults(old: RuleSet, table: Table) -> tuple[Table, list[str]]:
    """Rows that the kept inputs make undecided, whatever the rules, can teach nothing."""
    faults = input_faults(old, table)
    notes = ["The old rules' let lines and terms are not kept."] if old.lets or old.terms else []
    if (faults < 0).all():
        return table, notes
    culprits = listing(old.inputs[index].column for index in np.unique(faults[faults >= 0]))
    causes = f"gaps, readings outside 'valid' or new categories in {culprits}"
    if (faults >= 0).all():
        raise DataError(f"the old inputs make every row undecided, through {causes}")
    counts = f"{np.sum(faults >= 0):,} of {len(faults):,} rows"
    notes.append(f"The kept inputs make {counts} undecided, through {causes}. Those were left out.")
    return {name: cells[faults < 0] for name, cells in table.items()}, notes


def _read_features(task: Task, table: Table, old: RuleSet | None) -> list[Feature]:
    if old:
        features = [f for f in features_like(old, table) if f.column not in task.ignore]
    else:
        columns = {name: table[name] for name in table if name not in (task.label, *task.ignore)}
        features = read_features(columns, task.optional, task.category)
    if not features:
        raise DataError("there is no column of measurements to learn from")
    # Without a label column every row counts as good, which would pass the bad ones in it.
    for feature in features if task.label is None else ():
        if task.good in feature.categories and len(feature.categories) > 1:
            message = f"the column {feature.column!r} holds {task.good!r} and other labels"
            raise DataError(f"{message}; name it with --label, or leave it out with --ignore")
    return features


def _read_labels(task: Task, table: Table, old: RuleSet | None) -> tuple[Table, Labels, list[str]]:
    """The rows that have a label, their labels, and what to tell the user about them."""
    rows, notes = len(next(iter(table.values()))), []
    if task.label is None:
        names, codes = [task.good or (old.verdicts[0] if old else "good")], np.zeros(rows)
        notes.append("With no --label, every row counts as good.")
    else:
        codes, names = read_as_categories(table[task.label])
    if not names:
        raise DataError(f"the label column {task.label!r} is empty")
    known = ~np.isnan(codes)
    if not known.all():
        notes.append(f"Rows without a label were left out: {rows - known.sum():,} of {rows:,}.")
        table = {name: cells[known] for name, cells in table.items()}
    names = as_old_verdicts(old, list(names)) if old else names
    good = names[0] if task.label is None else task.good
    if old and good is None and old.verdicts[0] in names:
        good = old.verdicts[0]
    labels = rank_labels(list(names), codes[known].astype(int), good, task.one_class)
    if good is None and not old:
        notes.append(f"With no --good, rarer labels rank worse: {listing(labels.verdicts)}.")
    return table, labels_like(old, labels) if old else labels, notes
