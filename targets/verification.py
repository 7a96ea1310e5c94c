"""Check that the artifacts in a folder are current, and that they agree with the reference."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..codegen.artifacts import MANIFEST, SUFFIXES, describe_interface
from ..codegen.fingerprints import file_hash, rules_hash
from ..codegen.naming import artifact_name
from ..rulelang import RuleSet, RulestandError
from ..runtime import Model, Results
from .differences import Difference, first_difference
from .rows import Rows, verification_rows
from .run_c import find_compiler, run_c
from .run_python import run_python
from .running import Calls, NotRun

_ADVICE = "run 'rulestand compile' again"


@dataclass(frozen=True)
class ArtifactCheck:
    artifact: str
    files: list[str]
    problems: list[str]
    """Why it is stale, or could not be run."""
    difference: Difference | None = None
    ran_with: str | None = None

    @property
    def ok(self) -> bool:
        return not self.problems and self.difference is None


@dataclass(frozen=True)
class Verification:
    problems: list[str]
    """What is wrong with the folder as a whole."""
    artifacts: list[ArtifactCheck]
    rows: int
    data_rows: int
    conditions_total: int
    unreached: list[str]
    """The conditions that decided no row."""

    @property
    def ok(self) -> bool:
        return not self.problems and all(check.ok for check in self.artifacts)

    @property
    def conditions_reached(self) -> int:
        return self.conditions_total - len(self.unreached)

    def as_json(self) -> dict[str, Any]:
        artifacts = [{"ok": check.ok} | asdict(check) for check in self.artifacts]
        derived = {"conditions_reached": self.conditions_reached, "artifacts": artifacts}
        return {"ok": self.ok} | asdict(self) | derived


def verify(
    rules: RuleSet,
    folder: str | os.PathLike[str],
    data: Any = None,
    compiler: str | None = None,
    check_hashes: bool = True,
) -> Verification:
    """Run the artifacts in `folder` on `data`, a table as for `predict`, and on built rows.

    `compiler` is a C compiler's command with any flags. Without `check_hashes`, only what the
    artifacts do counts, not whether they are the files that were generated from these rules.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise RulestandError(f"{folder}: no such folder; make it with 'rulestand compile'")
    model = Model(rules)
    rows = verification_rows(model, data)
    reference = model.evaluate(rows.readings)
    listed, problems = _read_manifest(rules, folder)
    problems = problems if check_hashes else []
    checks = []
    for artifact, suffixes in SUFFIXES.items():
        names = [artifact_name(rules) + suffix for suffix in suffixes]
        files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
        if not files and not listed.keys() & names:
            continue
        if absent := [f"{name} is not there; {_ADVICE}" for name in names if name not in files]:
            checks.append(ArtifactCheck(artifact, names, absent))
            continue
        stale = _stale_files(rules, files, listed) if check_hashes else []
        checks.append(_check(artifact, files, stale, rules, rows, reference, compiler))
    if not checks:
        problems.append(f"{folder} holds no artifact of the model {rules.name}; {_ADVICE}")
    unreached = [str(probe) for probe in rows.witnesses.unreached]
    counts = len(rows.readings), rows.from_data, rows.witnesses.total
    return Verification(problems, checks, *counts, unreached)


def _read_manifest(rules: RuleSet, folder: Path) -> tuple[dict[str, str], list[str]]:
    """The hash of each file that it lists, and what is wrong with it."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        listed, compiled_from = dict(manifest["files"]), manifest["rules_hash"]
    except (OSError, ValueError, KeyError, TypeError):
        return {}, [f"{MANIFEST} is absent or unreadable; {_ADVICE}"]
    if compiled_from != rules_hash(rules):
        return listed, [f"{MANIFEST} is stale: it was made from other rules; {_ADVICE}"]
    if any(manifest.get(key) != value for key, value in describe_interface(rules).items()):
        return listed, [f"{MANIFEST} was changed after it was generated; {_ADVICE}"]
    return listed, []


def _stale_files(rules: RuleSet, files: dict[str, bytes], listed: dict[str, str]) -> list[str]:
    problems = []
    for name, content in files.items():
        if rules_hash(rules).encode() not in content:
            problems.append(f"{name} is stale: it was not made from these rules; {_ADVICE}")
        elif name in listed and listed[name] != file_hash(content):
            problems.append(f"{name} was changed after it was generated; {_ADVICE}")
    return problems


def _check(
    artifact: str,
    files: dict[str, bytes],
    problems: list[str],
    rules: RuleSet,
    rows: Rows,
    reference: Results,
    compiler: str | None,
) -> ArtifactCheck:
    # Running copies of the very bytes that were hashed leaves the user's folder untouched.
    with TemporaryDirectory(prefix="rulestand-") as scratch:
        for name, content in files.items():
            Path(scratch, name).write_bytes(content)
        try:
            calls, ran_with = _run(artifact, rules, rows, Path(scratch), compiler)
            difference = first_difference(rules, rows, reference, calls)
        except NotRun as reason:
            advice = "" if "; " in str(reason) else f"; if it was changed, {_ADVICE}"
            return ArtifactCheck(artifact, list(files), [*problems, f"{reason}{advice}"])
    return ArtifactCheck(artifact, list(files), problems, difference, ran_with)


def _run(
    artifact: str, rules: RuleSet, rows: Rows, scratch: Path, compiler: str | None
) -> tuple[Calls, str]:
    if artifact == "c":
        program, *flags = command = find_compiler(compiler)
        ran_with = " ".join([Path(program).name, *(flags or ["-O2"])])
        return run_c(rules, rows.readings, scratch, command), ran_with
    if artifact == "python":
        return run_python(rules, rows.readings, scratch), "a clean interpreter"
    try:
        from .run_onnx import run_onnx  # A folder of C alone is verified without onnxruntime.
    except ImportError as error:
        raise NotRun(f"{error}; install it with 'pip install onnxruntime'") from None
    return run_onnx(rules, rows.readings, scratch), "onnxruntime, optimisation on and off"
