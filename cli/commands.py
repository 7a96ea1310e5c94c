"""One function for each command. Each imports only what it uses."""

import json
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any

from ..rulelang import parse_file
from ..workflows.outputs import write_files
from . import reports

if TYPE_CHECKING:
    from ..workflows.training import Training

FAILED_CHECK = 1


def build(arguments: Namespace) -> int:
    from ..targets import verify
    from ..workflows.compiling import artifact_files

    folder = arguments.output
    rule_file = folder / f"{_model_name(arguments)}.rules"
    training = _train(arguments, rule_file)
    files = training.files(rule_file) | artifact_files(
        training.rules, folder, force=arguments.force
    )
    write_files(files)
    if not arguments.json:
        print(reports.training(training), reports.written(files), sep="\n\n", end="\n\n")
    _progress("Running the artifacts")
    verification = verify(parse_file(rule_file), folder, training.table, arguments.cc)
    facts = _training_facts(training, files) | {"verification": verification.as_json()}
    _report(arguments, {"ok": verification.ok} | facts, reports.verification(verification))
    return 0 if verification.ok else FAILED_CHECK


def train(arguments: Namespace) -> int:
    training = _train(arguments, arguments.output)
    files = training.files(arguments.output)
    write_files(files)
    text = f"{reports.training(training)}\n\n{reports.written(files)}"
    _report(arguments, _training_facts(training, files), text)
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


def compile_(arguments: Namespace) -> int:
    from ..workflows.compiling import artifact_files

    to = [name.strip().lower() for name in arguments.to.split(",")]
    files = artifact_files(parse_file(arguments.rules), arguments.output, to, arguments.force)
    write_files(files)
    _report(arguments, {"files": list(map(str, files))}, reports.written(files))
    return 0


def verify(arguments: Namespace) -> int:
    from .. import targets
    from ..runtime.tables import read_table, require_columns

    rules, table = parse_file(arguments.rules), None
    if arguments.data:
        table = read_table(arguments.data)
        require_columns(table, [item.column for item in rules.inputs], arguments.data)
    check_hashes = not arguments.ignore_hashes
    result = targets.verify(rules, arguments.folder, table, arguments.cc, check_hashes)
    _report(arguments, result.as_json(), reports.verification(result))
    return 0 if result.ok else FAILED_CHECK


COMMANDS = {"build": build, "train": train, "run": run, "compile": compile_, "verify": verify}


def _train(arguments: Namespace, rule_file: Path) -> "Training":
    from ..trainer.kernels import announcing_compilation
    from ..trainer.settings import Settings
    from ..workflows import training
    from ..workflows.records import check_replaceable

    options: dict[str, Any] = vars(arguments) | {"name": _model_name(arguments)}

    def given(kind: Any) -> dict[str, Any]:
        return {name: options[name] for name in kind.__dataclass_fields__ if name in options}

    settings, task = Settings(**given(Settings)), training.Task(**given(training.Task))
    check_replaceable(rule_file, task.data, arguments.force)
    _progress(f"Learning from {task.data}")
    with announcing_compilation(lambda: _progress("Compiling the learner; only a first run does")):
        result = training.train(task, settings)
    # Again, since an editor may have saved the file in the meantime.
    check_replaceable(rule_file, task.data, arguments.force)
    return result


def _model_name(arguments: Namespace) -> str:
    from ..workflows.training import model_name_for

    return model_name_for(arguments.data) if arguments.name is None else arguments.name


def _training_facts(training: "Training", files: dict[Path, bytes]) -> dict[str, Any]:
    return training.as_json() | {"rules": str(training.rules), "files": list(map(str, files))}


def _progress(message: str) -> None:
    if sys.stderr.isatty():
        print(f"{message}...", file=sys.stderr, flush=True)


def _report(arguments: Namespace, facts: dict[str, Any], text: str) -> None:
    print(json.dumps(facts, ensure_ascii=False, indent=2) if arguments.json else text)
