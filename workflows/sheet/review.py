"""Everything that a sheet states about a rule file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...codegen.fingerprints import file_hash, rules_hash
from ...review.deadline import Deadline
from ...review.findings import Lint
from ...review.linting import lint_parsed
from ...rulelang import RuleSet, RulestandError, parse
from ...rulelang.parser import read_rule_text
from ...rulelang.statements import plain_lines
from ...runtime import DataError
from ...runtime.tables import Files
from .artifacts import Artifacts, describe_artifacts, folder_beside, run_artifacts
from .record import Record, figures_of, read_record
from .rows import Shown, read_shown

if TYPE_CHECKING:
    from ...targets import Verification

_LINT_SECONDS = 1.5


@dataclass(frozen=True)
class Review:
    file_name: str
    content: bytes
    rules: RuleSet
    record: Record | None
    lint: Lint
    shown: Shown | None = None
    artifacts: Artifacts | None = None
    why_no_rows: str = "No table was given."

    @property
    def ok(self) -> bool:
        """Whether no check failed. One that was not run did not."""
        is_flawed = self.record and self.record.flaw
        return not is_flawed and (self.artifacts is None or self.artifacts.ok)

    @cached_property
    def rules_hash(self) -> str:
        return rules_hash(self.rules)

    @property
    def file_hash(self) -> str:
        return file_hash(self.content)

    @property
    def has_other_label(self) -> bool:
        labels = {each.label for each in (self.record, self.shown) if each}
        return len(labels - {None}) > 1

    @cached_property
    def held_out(self) -> dict[str, Any] | None:
        """With the same good label as the rows shown, so that an escape means one thing."""
        held = self.record.held_out if self.record and not self.has_other_label else None
        good = (self.measured or {}).get("good")
        return figures_of(held | {"good": good}) if held and good is not None else held

    @cached_property
    def measured(self) -> dict[str, Any] | None:
        """The figures on the rows shown."""
        return self.shown.figures.as_json() if self.shown and self.shown.figures else None

    @property
    def leading(self) -> str | None:
        """New rows measure these very rules. Any others may flatter them."""
        are_new = self.shown and self.shown.recognition.trained_on == "none"
        rates = (self.measured or {}).get("escapes"), (self.measured or {}).get("false_rejects")
        has_both_kinds = all(rate["total"] for rate in rates if rate)
        if self.measured and ((are_new and has_both_kinds) or not self.held_out):
            return "shown"
        return "held_out" if self.held_out else None

    def as_json(self) -> dict[str, Any]:
        shown, artifacts, record = self.shown, self.artifacts, self.record
        names = [rule.name for rule in self.rules.rules]
        return {
            "ok": self.ok,
            "model": self.rules.name,
            "rules_hash": self.rules_hash,
            "record": record and ("current" if record.is_current else "outdated"),
            "leading": self.leading,
            "held_out": self.held_out,
            "shown": shown
            and {"rows": shown.rows, "files": shown.files, "figures": self.measured}
            | shown.recognition._asdict(),
            "rules": [
                {"name": name} | asdict(contribution)
                for name, contribution in zip(names, shown.contributions, strict=False)
            ]
            if shown
            else None,
            "artifacts_agree": artifacts and artifacts.agree,
            "lint_findings": len(self.lint.findings),
            "verifications": [v.as_json() for v in artifacts.verifications] if artifacts else [],
        }


def review_file(
    rule_file: Path,
    data: Files | None = None,
    label: str | None = None,
    good: str | None = None,
    folder: Path | None = None,
    targets: Sequence[str] = (),
    compiler: str | None = None,
    prove_within: float | None = None,
) -> Review:
    """The artifacts are those in `folder`, or else those beside the rule file, if there are any."""
    from ...targets.profile import load_profile

    if label is not None and not data:
        raise RulestandError("--label names a column, but no table is given")
    if good is not None and label is None:
        raise RulestandError("--good needs --label, the column that holds it")
    review, profiles = _read(rule_file), list(map(load_profile, dict.fromkeys(targets)))
    rules, folder = review.rules, folder or folder_beside(rule_file, review.rules)
    if folder is None and (targets or compiler or prove_within):
        option = "--target" if targets else "--cc" if compiler else "--prove"
        message = f"{option} needs artifacts, and none lie beside {rule_file}"
        raise RulestandError(f"{message}; run 'rulestand compile', then give --artifacts DIR")
    shown = read_shown(rules, review.record, data, label, good) if data else None
    artifacts = folder and run_artifacts(
        rules, folder, shown and shown.draw, profiles or ["host"], compiler, prove_within
    )
    return replace(review, shown=shown, artifacts=artifacts)


def review_build(
    rule_file: Path, data: Files, label: str | None, good: str | None, verification: "Verification"
) -> Review:
    """The rules are learned and verified by now, so a table that cannot be shown is no error."""
    review = _read(rule_file)
    artifacts = describe_artifacts(rule_file.parent, [verification])
    try:
        shown = read_shown(review.rules, review.record, data, label, good)
    except DataError as error:
        return replace(review, artifacts=artifacts, why_no_rows=f"{error}.")
    return replace(review, shown=shown, artifacts=artifacts)


def _read(rule_file: Path) -> Review:
    text = plain_lines(read_rule_text(rule_file))
    rules = parse(text, str(rule_file))
    record, found = read_record(rule_file, rules), lint_parsed(rules, text, Deadline(_LINT_SECONDS))
    return Review(rule_file.name, rule_file.read_bytes(), rules, record, found)
