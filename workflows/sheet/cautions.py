"""What a person should know before signing: what failed, and what was not checked."""

from collections.abc import Iterator
from typing import Any

from ...rulelang.errors import listing
from ..phrases import ARTIFACT_NAMES, counted
from .review import Review


def failures(review: Review) -> list[str]:
    found = [review.record.flaw] if review.record and review.record.flaw else []
    for verification in review.artifacts.verifications if review.artifacts else ():
        found += verification.problems
        for check in verification.artifacts:
            where = f" on {verification.target}" * (check.artifact == "c")
            problems = filter(None, [*check.problems, check.difference])
            if check.proof and check.proof.status != "proved":
                problems = [*problems, f"{check.proof.status}: {check.proof.summary}"]
            found += (f"{ARTIFACT_NAMES[check.artifact]}{where}: {each}" for each in problems)
    return list(dict.fromkeys(found))


def cautions(review: Review) -> list[str]:
    return [*_on_training(review), *_on_rows(review), *_on_lint(review), *_on_artifacts(review)]


def _on_training(review: Review) -> Iterator[str]:
    record = review.record
    if record is None:
        yield "No training record lies beside the rules, so there are no held-out figures."
    elif not record.is_current:
        yield (
            "The rules were changed after they were learned. The held-out figures in their "
            "training record describe other rules, and are left out."
        )
    else:
        if review.has_other_label:
            yield (
                f"The rules were learned for the label column {record.label!r}, and are checked "
                "against another here. Their held-out figures are left out."
            )
        if not record.held_out:
            yield "Training was interrupted, so nothing was measured on held-out rows."
        if record.are_parts_alike and not review.rules.output:
            yield "Rows of one group or run may be alike, and then the bounds are too tight."
        yield from (note for note in record.notes if note.startswith("WARNING"))


def _on_rows(review: Review) -> Iterator[str]:
    shown, figures = review.shown, review.measured or review.held_out
    if shown is None:
        yield f"The rules were not run on any parts for this sheet. {review.why_no_rows}"
        return
    if shown.label is None:
        yield "No --label was given, so the results on the rows shown were not checked."
    if figures and figures.get("good", "") is None:
        yield "No --good was given, so escapes and false rejects were not counted."
    if review.leading == "held_out":
        yield from _worse_than_estimated(review.measured or {}, review.held_out or {})
    pairs = zip(review.rules.rules, shown.contributions, strict=False)
    if idle := [rule.name for rule, contribution in pairs if not contribution.changed]:
        which = "this rule" if len(idle) == 1 else f"any one of these {len(idle):,} rules"
        yield f"No verdict on the rows shown depends on {which}: {listing(idle)}."


def _worse_than_estimated(measured: dict[str, Any], held_out: dict[str, Any]) -> Iterator[str]:
    """Held-out figures are of the folds' rules, and may hide a weakness of the final ones."""
    for key in ("escapes", "false_rejects"):
        own, estimate = measured.get(key), held_out.get(key)
        if own and estimate and own["total"] and own["rate"] > estimate["high"]:
            yield (
                f"On the rows shown, these rules have more {key.replace('_', ' ')} than the "
                f"held-out bounds allow: {own['count']:,} of {own['total']:,}."
            )


def _on_lint(review: Review) -> Iterator[str]:
    if findings := review.lint.findings:
        yield f"Lint has {counted(len(findings), 'finding')}; see “Lint” below."
    if review.lint.not_decided:
        yield "Lint left questions open in its short time here; run 'rulestand lint'."


def _on_artifacts(review: Review) -> Iterator[str]:
    artifacts = review.artifacts
    if artifacts is None:
        yield "No artifacts were run. This sheet says nothing of any C, Python or ONNX file."
        return
    if artifacts.absent:
        kinds = " or ".join(ARTIFACT_NAMES[kind] for kind in artifacts.absent)
        yield f"The folder holds no {kinds} artifact, so none was checked."
    if not all(verification.search_complete for verification in artifacts.verifications):
        yield "The search for test rows ran out of time, so some limits may be untested."
    if "c" not in artifacts.absent and all(v.target == "host" for v in artifacts.verifications):
        yield "The C was not run on a controller, and has no footprint here; --target does that."
