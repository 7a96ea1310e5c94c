"""Check that the artifacts in a folder are current, and that they agree with the reference."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..codegen.artifacts import MANIFEST, SUFFIXES, describe_interface
from ..codegen.fingerprints import file_hash, rules_hash
from ..codegen.naming import artifact_name
from ..rulelang import RuleSet, RulestandError
from ..runtime import Model
from .checks import ADVICE, ArtifactCheck, Checker
from .footprint import Footprint, check_budgets
from .profile import Profile, load_profile
from .rows import verification_rows


@dataclass(frozen=True)
class Verification:
    target: str
    problems: list[str]
    """What is wrong with the folder as a whole."""
    artifacts: list[ArtifactCheck]
    rows: int
    data_rows: int
    conditions_total: int
    unreached: list[str]
    """The conditions that decided no row."""
    search_complete: bool
    """False if the search for rows on thresholds ran out of time."""

    @property
    def ok(self) -> bool:
        return not self.problems and all(check.ok for check in self.artifacts)

    @property
    def conditions_reached(self) -> int:
        return self.conditions_total - len(self.unreached)

    @property
    def footprint(self) -> Footprint | None:
        return next((check.footprint for check in self.artifacts if check.footprint), None)

    def as_json(self) -> dict[str, Any]:
        artifacts = [{"ok": check.ok} | asdict(check) for check in self.artifacts]
        figures = asdict(self.footprint) if self.footprint else {}
        derived = {"conditions_reached": self.conditions_reached, "artifacts": artifacts}
        return {"ok": self.ok} | asdict(self) | derived | figures


def verify(
    rules: RuleSet,
    folder: str | os.PathLike[str],
    data: Any = None,
    compiler: str | None = None,
    check_hashes: bool = True,
    target: str | Profile = "host",
    budgets: Mapping[str, int] | None = None,
    prove_within: float | None = None,
) -> Verification:
    """Run the artifacts in `folder` on `data`, a table as for `predict`, and on built rows.

    The C runs on `target`, a profile or its name or file. `compiler` is a C compiler's command with
    any flags, and `budgets` limits figures of the footprint by name. Without `check_hashes`, only
    what the artifacts do counts, not whether they are the files generated from these rules.
    With `prove_within`, the C and the graph must also be proved, in that many seconds each.
    """
    (result,) = verify_on_each(
        rules, Path(folder), data, compiler, check_hashes, [target], budgets or {}, prove_within
    )
    return result


def verify_on_each(
    rules: RuleSet,
    folder: Path,
    data: Any,
    compiler: str | None,
    check_hashes: bool,
    targets: Sequence[str | Profile],
    budgets: Mapping[str, int],
    prove_within: float | None,
) -> list[Verification]:
    """As `verify`. The targets share the rows, and the runs of the Python and the graph."""
    profiles = [each if isinstance(each, Profile) else load_profile(each) for each in targets]
    for profile in profiles:
        profile.require_exact(rules)
        check_budgets(profile, budgets)
    if not folder.is_dir():
        raise RulestandError(f"{folder}: no such folder; make it with 'rulestand compile'")
    model = Model(rules)
    rows = verification_rows(model, data)
    checker = Checker(rules, rows, model.evaluate(rows.readings), compiler, budgets, prove_within)
    listed, manifest_problems = _read_manifest(rules, folder)

    def check(artifact: str, profile: Profile) -> ArtifactCheck | None:
        names = [artifact_name(rules) + suffix for suffix in SUFFIXES[artifact]]
        files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
        if not (files or listed.keys() & names or (artifact == "c" and not profile.is_host)):
            return None
        if absent := [f"{name} is not there; {ADVICE}" for name in names if name not in files]:
            return ArtifactCheck(artifact, names, absent)
        stale = _stale_files(rules, files, listed) if check_hashes else []
        return checker.check(artifact, profile, files, stale)

    unreached = [str(probe) for probe in rows.witnesses.unreached]
    coverage = len(rows.readings), rows.from_data, rows.witnesses.total, unreached
    others, results = [check(kind, profiles[0]) for kind in SUFFIXES if kind != "c"], []
    for profile in profiles:
        checks = [each for each in (check("c", profile), *others) if each]
        problems = [*manifest_problems] if check_hashes else []
        if not checks:
            problems.append(f"{folder} holds no artifact of the model {rules.name}; {ADVICE}")
        elif prove_within is not None and all(each.artifact == "python" for each in checks):
            problems.append(f"{folder} holds no C and no ONNX, so nothing can be proved; {ADVICE}")
        results.append(
            Verification(profile.name, problems, checks, *coverage, rows.witnesses.is_complete)
        )
    return results


def _read_manifest(rules: RuleSet, folder: Path) -> tuple[dict[str, str], list[str]]:
    """The hash of each file that it lists, and what is wrong with it."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        listed, compiled_from = dict(manifest["files"]), manifest["rules_hash"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return {}, [f"{MANIFEST} is absent or unreadable; {ADVICE}"]
    if compiled_from != rules_hash(rules):
        return listed, [f"{MANIFEST} is stale: it was made from other rules; {ADVICE}"]
    if any(manifest.get(key) != value for key, value in describe_interface(rules).items()):
        return listed, [f"{MANIFEST} was changed after it was generated; {ADVICE}"]
    return listed, []


def _stale_files(rules: RuleSet, files: dict[str, bytes], listed: dict[str, str]) -> list[str]:
    problems, own_hash = [], rules_hash(rules).encode()
    for name, content in files.items():
        # On Windows git and editors change the line ends of text, which changes no meaning.
        content = content if name.endswith(".onnx") else content.replace(b"\r\n", b"\n")
        if own_hash not in content:
            problems.append(f"{name} is stale: it was not made from these rules; {ADVICE}")
        elif name not in listed:
            problems.append(f"{name} is not in {MANIFEST}; {ADVICE}")
        elif listed[name] != file_hash(content):
            problems.append(f"{name} was changed after it was generated; {ADVICE}")
    return problems
