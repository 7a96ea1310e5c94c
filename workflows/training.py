"""Learn from a measurement file, and keep a record of how it went."""

import json
import keyword
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..rulelang import RuleSet, RulestandError, count_conditions, parse_file
from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.tables import Table, read_table, require_columns
from ..trainer.features import Feature, read_as_categories, read_features
from ..trainer.fuzzy import require_fuzzy
from ..trainer.interface import as_old_verdicts, features_like, labels_like, sound_rows
from ..trainer.labels import Labels, rank_labels
from ..trainer.learning import learn, tune
from ..trainer.lessons import Proposal
from ..trainer.names import identifier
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
    start_from: Path | None = None


@dataclass(frozen=True)
class Training:
    task: Task
    settings: Settings
    table: Table
    rules: RuleSet
    held_out: HeldOut
    notes: list[str]
    curves: Mapping[str, Any]
    flaw: str | None
    """Why the rules must not be used, if the method's own test of them failed."""

    def as_json(self) -> dict[str, Any]:
        task = asdict(self.task)
        return {
            "model": self.rules.name,
            "task": task | {key: path.name for key, path in task.items() if isinstance(path, Path)},
            "settings": asdict(self.settings),
            "text_hash": text_hash(str(self.rules)),
            "conditions": count_conditions(self.rules),
            "held_out": self.held_out.as_json(),
            "notes": self.notes,
            "flaw": self.flaw,
            "curves": self.curves,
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

    def teach(features: Sequence[Feature], labels: Labels) -> Proposal:
        if old and task.start_from:
            return tune(features, labels, settings, old)
        return learn(features, labels, settings, old)

    try:
        if not len(next(iter(table.values()))):
            raise DataError("the table is empty: it has a header but no rows")
        usable, notes = _without_faults(old, table) if old else (table, [])
        labelled, labels, label_notes = _read_labels(task, usable, old)
        features = _read_features(task, labelled, old)
        learned = teach(features, labels)
    except DataError as error:
        raise DataError(f"{task.data}: {error}") from None
    if old and task.like and (old.lets or old.terms):
        notes.insert(0, "The old rules' let lines and terms are not kept.")
    held_out = cross_validate(labelled, features, labels, teach, settings.seed)
    notes = [*notes, *label_notes, *learned.notes]
    return Training(
        task, settings, table, learned.rules, held_out, notes, learned.curves, learned.flaw
    )


def _old_rules(task: Task) -> RuleSet | None:
    if task.like and task.start_from:
        raise RulestandError("--start-from keeps the inputs and verdicts already; leave out --like")
    path, option = (task.like, "--like") if task.like else (task.start_from, "--start-from")
    if path is None:
        return None
    old = parse_file(path)
    if task.start_from:
        require_fuzzy(old, path)
        if ignored := [item.column for item in old.inputs if item.column in task.ignore]:
            raise RulestandError(f"{path} reads {listing(ignored)}, so that cannot be ignored")
    if old.output:
        raise RulestandError(f"{path} has an output, not verdicts, so --like cannot keep it")
    if task.optional or task.category:
        raise RulestandError(f"with {option}, declare optional inputs and categories in {path}")
    if any(item.column == task.label for item in old.inputs):
        raise RulestandError(f"the label {task.label!r} is an input of {path}")
    return old


def _without_faults(old: RuleSet, table: Table) -> tuple[Table, list[str]]:
    sound, notes = sound_rows(old, table)
    return {name: cells[sound] for name, cells in table.items()} if notes else table, notes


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
