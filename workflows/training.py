"""Learn from a measurement file, and keep a record of how it went."""

import json
import keyword
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..codegen.fingerprints import rules_hash
from ..rulelang import RuleSet, RulestandError, count_conditions, parse_file
from ..rulelang.errors import listing
from ..runtime.columns import naming
from ..runtime.tables import Files, Table
from ..trainer.arrays import named_by_ends
from ..trainer.escapes import without_promise
from ..trainer.evolution import watching
from ..trainer.fuzzy import require_fuzzy
from ..trainer.judging import cells_read
from ..trainer.labels import Labels
from ..trainer.learning import learn, tune
from ..trainer.lessons import FlashLimit, Proposal
from ..trainer.names import identifier
from ..trainer.settings import Settings
from .excerpts import Excerpt
from .held_out import HeldOut, cross_validate, for_each_run, hidden_escape_notes
from .recognition import remember_rows
from .records import record_path, text_hash
from .room import rows_to_keep
from .tasks import Task, check_roles, read_task


@dataclass(frozen=True)
class Training:
    task: Task
    settings: Settings
    table: Table
    """The columns that the rules read, with all the rows that were in memory."""
    learned: Proposal
    held_out: HeldOut | None
    """None if Ctrl-C came first."""
    sample: dict[str, Any] | None = None
    """If the table did not fit in memory: its rows, and how many were learned from."""
    seen: dict[str, Any] | None = None
    """What lets a review sheet know the table's rows again. None for a pipe."""

    @property
    def mishap(self) -> str | None:
        """Why these rules must neither be compiled unasked nor replace older ones."""
        return "failed" if self.learned.flaw else None if self.held_out else "interrupted"

    def as_json(self) -> dict[str, Any]:
        task, settings, learned = asdict(self.task), asdict(self.settings), self.learned
        del settings["verbose"], settings["jobs"]
        return {
            "model": learned.rules.name,
            "task": task | {k: v.name for k, v in task.items() if isinstance(v, Path | Files)},
            "settings": settings,
            "method": learned.method,
            "text_hash": text_hash(str(learned.rules)),
            "rules_hash": rules_hash(learned.rules),
            "conditions": count_conditions(learned.rules),
            "interrupted": not self.held_out,
            "held_out": self.held_out and self.held_out.as_json(),
            "sample": self.sample,
            "notes": learned.notes,
            "flaw": learned.flaw,
            "curves": learned.curves,
            "alternatives": list(map(str, learned.alternatives)),
        }

    def files(self, rule_file: Path) -> dict[Path, bytes]:
        facts = self.as_json() | {"seen": self.seen}
        record = json.dumps(facts, ensure_ascii=False, indent=2) + "\n"
        text = str(self.learned.rules)
        # A file's name may not be text. What this makes of it is one of JSON's escapes.
        escaped = record.encode(errors="backslashreplace")
        return {rule_file: text.encode(), record_path(rule_file): escaped}


def model_name_for(data: Files) -> str:
    """The first file's name, unless importing the generated Python would then be a trap."""
    name = identifier(Path(data[0].name.removesuffix(".gz").removesuffix(".GZ")).stem)
    return f"{name}_rules" if keyword.iskeyword(name) or name in sys.stdlib_module_names else name


def train(task: Task, settings: Settings, flash: FlashLimit | None = None) -> Training:
    old = _old_rules(task, settings)
    task = task.spelt_like(old)
    check_roles(task, settings.task, old)
    most = rows_to_keep(task, settings, old)
    with watching(searches=False):
        excerpt = Excerpt(task, settings, old, most) if most else None
    material = excerpt.material if excerpt else read_task(task, settings.task, old)
    labelled, left_out, features, labels, notes, lines = material
    good = _good_verdict(task, labels, old)
    each_run = settings if excerpt else for_each_run(settings, labels)
    settings.require_good(task.label is not None and good in labels.verdicts)
    teach = partial(learn, like=old, flash=flash)
    if old and task.start_from:
        teach = partial(tune, old=old, flash=flash)
    # The folds share the processes, so each has one.
    teach_fold = partial(teach, settings=replace(each_run, jobs=1))
    kept = old.verdicts if old else ()
    held_out = None
    with watching(settings.verbose, settings.searches) as watch, naming(task.data):
        learned = teach(features, labels, each_run)
        if not excerpt:
            held_out = cross_validate(labelled, features, labels, teach_fold, settings, good, kept)
    if excerpt and not watch.interrupted:
        with suppress(KeyboardInterrupt):  # The rules are worth keeping, even unmeasured.
            held_out = excerpt.measure(learned.rules, good)
    if (
        held_out
        and settings.max_escape
        and held_out.as_json()["escapes"]["low"] > settings.max_escape
    ):
        learned = without_promise(learned, "The held-out figures show a higher one.")
    if old and task.like and (old.lets or old.terms):
        notes.append("The old rules' let lines and terms are not kept.")
    if labels.verdicts and task.label is not None and task.good is None and not old:
        notes.append(f"With no --good, rarer labels rank worse: {listing(labels.verdicts)}.")
    learned = learned if old else named_by_ends(learned, lines)
    escapes = hidden_escape_notes(learned.rules, labelled, labels, held_out)
    learned = learned._replace(notes=[*notes, *learned.notes, *escapes])
    parts = [cells_read(learned.rules, rows) for rows in (labelled, *left_out)]
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    seen = None
    if task.data.can_be_reread and not watch.interrupted:
        # A table that has been moved or changed meanwhile is no reason to lose the rules.
        with suppress(KeyboardInterrupt, OSError, RulestandError):
            seen = remember_rows(task.data, learned.rules, features, lines)
    return Training(task, settings, table, learned, held_out, excerpt and excerpt.facts(), seen)


def _good_verdict(task: Task, labels: Labels, old: RuleSet | None) -> str | None:
    if task.good is not None or task.label is None:
        return labels.verdicts[0]
    return old.verdicts[0] if old and old.verdicts else None


def _old_rules(task: Task, settings: Settings) -> RuleSet | None:
    if task.like and task.start_from:
        raise RulestandError("--start-from keeps the inputs and verdicts already; leave out --like")
    path, option = (task.like, "--like") if task.like else (task.start_from, "--start-from")
    if path is None:
        return None
    old = parse_file(path)
    if task.start_from:
        require_fuzzy(old, path)
        if task.good not in (None, old.verdicts[0]):
            raise RulestandError(
                f"the best verdict of {path} is {old.verdicts[0]!r}, not {task.good!r}"
            )
        if ignored := [item.column for item in old.inputs if item.column in task.ignore]:
            raise RulestandError(f"{path} reads {listing(ignored)}, so that cannot be ignored")
    if old.output and settings.task != "regression":
        raise RulestandError(f"{path} has an output, not verdicts; add --task regression")
    if not old.output and settings.task == "regression":
        raise RulestandError(f"{path} has verdicts, which a regression cannot keep")
    if task.optional or task.category:
        raise RulestandError(f"with {option}, declare optional inputs and categories in {path}")
    if any(item.column == task.label for item in old.inputs):
        raise RulestandError(f"the label {task.label!r} is an input of {path}")
    return old
