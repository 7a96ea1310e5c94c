"""One function for each command. Each imports only what it uses."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any

from ..review import TIME_LIMIT
from ..rulelang import RuleSet, parse_file
from ..workflows.outputs import write_files
from . import explaining, formatting, reporting, reports, reviewing
from .arguments import FAILED_CHECK, INTERRUPTED
from .printing import complain, progress, show

if TYPE_CHECKING:
    from ..targets import Verification
    from ..trainer.lessons import FlashLimit
    from ..trainer.settings import Settings
    from ..workflows.tasks import Task
    from ..workflows.training import Training


def build(arguments: Namespace) -> int:
    from ..targets import load_profile
    from ..targets.footprint import check_budgets
    from ..workflows.compiling import artifact_files
    from ..workflows.sheet.destination import check_page_replaceable, page_path, withdrawn

    folder, profile = arguments.output, load_profile(arguments.target)
    check_budgets(profile, _budgets(arguments))
    rule_file = folder / f"{_model_name(arguments)}.rules"
    page = page_path(rule_file)
    check_page_replaceable(page, arguments.data, arguments.force)
    training = _train(arguments, rule_file)
    if training.mishap:
        return _save(arguments, training, rule_file)
    profile.require_exact(training.learned.rules)
    tuning = profile.tuning(arguments.optimize)
    artifacts = artifact_files(training.learned.rules, folder, tuning, force=arguments.force)
    files = training.files(rule_file) | artifacts
    write_files(files | withdrawn(page))
    if not arguments.json:
        print(reports.training(training), reports.written(files), sep="\n\n", end="\n\n")
    # Here --time-limit is the learner's.
    seconds = TIME_LIMIT if arguments.prove else None
    verification = _verify(arguments, parse_file(rule_file), folder, training.table, seconds)
    reporting.write_build_sheet(arguments, rule_file, page, verification)
    facts = _training_facts(training, [*files, page]) | {"verification": verification.as_json()}
    text = f"{reports.verification(verification)}\n\nThe sheet to review and sign is {page}"
    show(arguments, facts | {"ok": verification.ok}, text)
    return 0 if verification.ok else FAILED_CHECK


def train(arguments: Namespace) -> int:
    return _save(arguments, _train(arguments, arguments.output), arguments.output)


def select(arguments: Namespace) -> int:
    from ..trainer.rehearsal import compile_the_rest
    from ..workflows.selecting import select_columns

    task, settings = _task_and_settings(vars(arguments))
    with _learning(task, arguments):
        facts = select_columns(task, settings, arguments.cost)
    if not facts["interrupted"]:
        compile_the_rest()
    show(arguments, facts, reports.selection(facts))
    return INTERRUPTED if facts["interrupted"] else 0


def evaluate(arguments: Namespace) -> int:
    from ..runtime import load
    from ..workflows.evaluating import evaluate_file

    facts = evaluate_file(load(arguments.rules), arguments.data, arguments.label, arguments.good)
    show(arguments, facts, reports.evaluation(facts, arguments.data))
    return 0


def run(arguments: Namespace) -> int:
    from ..runtime import load
    from ..workflows.judging import judge_file

    model = load(arguments.rules)
    # Held back until the last row is read, so that a bad file gives no half result.
    with SpooledTemporaryFile(1 << 24, "w+", encoding="utf-8", newline="") as spool:
        judge_file(model, arguments.data, arguments.keep, spool)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    return 0


def sample(arguments: Namespace) -> int:
    from ..workflows.sampling import sample_files

    progress(f"Sampling {arguments.data}")
    facts = sample_files(
        arguments.data,
        arguments.label,
        arguments.train,
        arguments.rest,
        arguments.weights,
        force=arguments.force,
        ranges=dict(arguments.range),
        ignore=arguments.ignore,
        max_rows=arguments.max_rows,
        seed=arguments.seed,
    )
    show(arguments, facts, reports.sample(facts))
    return 0


def compile_(arguments: Namespace) -> int:
    from ..codegen.fingerprints import rules_hash
    from ..targets.profile import load_profile
    from ..workflows.compiling import artifact_files
    from ..workflows.records import training_warning

    rules, profile = parse_file(arguments.rules), load_profile(arguments.target)
    profile.require_exact(rules)
    to = [name.strip().lower() for name in arguments.to.split(",")]
    tuning = profile.tuning(arguments.optimize)
    files = artifact_files(rules, arguments.output, tuning, to, arguments.force)
    write_files(files)
    if warning := training_warning(arguments.rules, rules_hash(rules)):
        complain(warning)
    show(arguments, {"files": list(map(str, files)), "warning": warning}, reports.written(files))
    return 0


def verify(arguments: Namespace) -> int:
    from ..workflows.judging import read_inputs

    rules = parse_file(arguments.rules)
    table = read_inputs(rules, arguments.data) if arguments.data else None
    seconds = arguments.time_limit if arguments.prove else None
    result = _verify(
        arguments, rules, arguments.folder, table, seconds, not arguments.ignore_hashes
    )
    show(arguments, result.as_json(), reports.verification(result))
    return 0 if result.ok else FAILED_CHECK


def targets(arguments: Namespace) -> int:
    from ..targets.inventory import inventory
    from ..targets.profile import load_profile, profile_files

    entries = [inventory(load_profile(name)) for name in arguments.profiles or profile_files()]
    show(arguments, {"targets": entries}, reports.targets(entries))
    return 0


COMMANDS = {
    "build": build,
    "train": train,
    "select": select,
    "evaluate": evaluate,
    "run": run,
    "sample": sample,
    "compile": compile_,
    "verify": verify,
    "targets": targets,
    "report": reporting.report,
    "explain": explaining.explain,
    "lint": reviewing.lint,
    "diff": reviewing.diff,
    "fmt": formatting.fmt,
}


def _verify(
    arguments: Namespace,
    rules: RuleSet,
    folder: Path,
    table: Any,
    seconds: float | None,
    check_hashes: bool = True,
) -> "Verification":
    from ..targets import verify

    progress("Running the artifacts")
    budgets = _budgets(arguments)
    return verify(
        rules, folder, table, arguments.cc, check_hashes, arguments.target, budgets, seconds
    )


def _budgets(arguments: Namespace) -> dict[str, int]:
    from ..targets.footprint import BUDGETS

    return {name: limit for name in BUDGETS if (limit := getattr(arguments, name)) is not None}


def _train(arguments: Namespace, rule_file: Path) -> "Training":
    from ..trainer.rehearsal import compile_the_rest
    from ..workflows import training
    from ..workflows.records import check_replaceable

    task, settings = _task_and_settings(vars(arguments) | {"name": _model_name(arguments)})
    check_replaceable(rule_file, task.data, arguments.force)
    with _learning(task, arguments):
        result = training.train(task, settings, _flash_limit(arguments))
    if result.mishap != "interrupted":
        compile_the_rest()
    # Again, since an editor may have saved the file in the meantime.
    check_replaceable(rule_file, task.data, arguments.force)
    return result


def _flash_limit(arguments: Namespace) -> "FlashLimit | None":
    from ..targets.profile import load_profile

    profile = load_profile(arguments.target)  # A misspelt one is reported even if it is not needed.
    if arguments.flash_bytes is None:
        return None
    from ..workflows.sizing import flash_limit

    return flash_limit(arguments.flash_bytes, profile, arguments.optimize, arguments.cc)


def _task_and_settings(options: dict[str, Any]) -> tuple["Task", "Settings"]:
    from ..trainer.settings import Settings
    from ..workflows.tasks import Task

    def given(kind: Any) -> dict[str, Any]:
        return {name: options[name] for name in kind.__dataclass_fields__ if name in options}

    return Task(**given(Task)), Settings(**given(Settings), verbose=sys.stderr.isatty())


def _learning(task: "Task", arguments: Namespace) -> AbstractContextManager[Any]:
    from ..trainer.parallel import on_cluster

    progress(f"Learning from {task.data}")
    return on_cluster(arguments.scheduler)


def _save(arguments: Namespace, training: "Training", rule_file: Path) -> int:
    from ..workflows.records import free_place

    files = training.files(free_place(rule_file, training.mishap) if training.mishap else rule_file)
    write_files(files)
    text = f"{reports.training(training)}\n\n{reports.written(files)}{reports.flaw(training)}"
    show(arguments, _training_facts(training, files), text)
    if not training.held_out:
        print(f"Interrupted. The best model so far is in {next(iter(files))}.", file=sys.stderr)
        return INTERRUPTED
    return FAILED_CHECK if training.learned.flaw else 0


def _model_name(arguments: Namespace) -> str:
    from ..workflows.training import model_name_for

    if arguments.name is not None:
        return arguments.name
    old = arguments.like or arguments.start_from
    return str(parse_file(old).name) if old else model_name_for(arguments.data)


def _training_facts(training: "Training", files: Iterable[Path]) -> dict[str, Any]:
    written = {"rules": str(training.learned.rules), "files": list(map(str, files))}
    return {"ok": not training.mishap} | training.as_json() | written
