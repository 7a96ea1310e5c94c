"""Run the artifacts that belong to a rule file, once for each target."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...codegen.artifacts import MANIFEST, SUFFIXES
from ...codegen.fingerprints import file_hash
from ...codegen.naming import artifact_name
from ...rulelang import RuleSet
from .draws import Draw

if TYPE_CHECKING:
    from ...targets import ArtifactCheck, Profile, Verification
    from ...targets.proofs import Proof

_MOST_ROWS_RUN = 2_000


@dataclass(frozen=True)
class Artifacts:
    verifications: list["Verification"]
    files: dict[str, str]
    """The hash of each."""
    absent: list[str]
    """The kinds of which the folder holds none."""
    tuned_for: str | None

    @property
    def ok(self) -> bool:
        return all(verification.ok for verification in self.verifications)

    @property
    def agree(self) -> bool:
        """They may do so and yet not be `ok`, if a proof was asked for and not found."""
        checks = [check for run in self.verifications for check in run.artifacts]
        is_refuted = any(check.proof and check.proof.status == "refuted" for check in checks)
        is_amiss = any(run.problems for run in self.verifications)
        return all(check.agrees for check in checks) and not is_refuted and not is_amiss

    @property
    def proofs(self) -> dict[tuple[str, str], "Proof"]:
        """By artifact and, for the C, by target."""
        return {
            (check.artifact, run.target if check.artifact == "c" else ""): check.proof
            for run in self.verifications
            for check in run.artifacts
            if check.proof
        }


def folder_beside(rule_file: Path, rules: RuleSet) -> Path | None:
    """A manifest that names another model is not this one's concern."""
    folder, name = rule_file.parent, artifact_name(rules)
    is_own = (folder / MANIFEST).is_file() and _manifest(folder).get("model", name) == name
    return folder if is_own else None


def describe_artifacts(folder: Path, verifications: list["Verification"]) -> Artifacts:
    checks = [check for verification in verifications for check in verification.artifacts]
    paths = [folder / name for check in checks for name in check.files] + [folder / MANIFEST]
    files = {path.name: file_hash(path.read_bytes()) for path in paths if path.is_file()}
    absent = [kind for kind in SUFFIXES if all(check.artifact != kind for check in checks)]
    return Artifacts(verifications, files, absent, _manifest(folder).get("target"))


def run_artifacts(
    rules: RuleSet,
    folder: Path,
    draw: Draw | None,
    profiles: Sequence["Profile | str"],
    compiler: str | None,
    prove_within: float | None,
) -> Artifacts:
    """On some of the table's rows, since an emulator would take minutes over all of them."""
    from ...targets.verification import verify_on_each

    rows = draw.evenly(_MOST_ROWS_RUN) if draw else None
    data, verifications = draw.readings[rows] if draw else None, []
    for found in verify_on_each(rules, folder, data, compiler, True, profiles, {}, prove_within):
        checks = [_renumbered(c, draw.numbers[rows]) if draw else c for c in found.artifacts]
        verifications.append(replace(found, artifacts=checks))
    return describe_artifacts(folder, verifications)


def _renumbered(check: "ArtifactCheck", numbers: Any) -> "ArtifactCheck":
    if not check.difference or not check.difference.data_row:
        return check
    row = int(numbers[check.difference.data_row - 1])
    return replace(check, difference=replace(check.difference, data_row=row))


def _manifest(folder: Path) -> dict[str, Any]:
    """Verification says what is wrong with one that cannot be read."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    return {}
