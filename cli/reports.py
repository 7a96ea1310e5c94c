"""Results as text for a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..rulelang import count_conditions
from ..rulelang.printer import format_label

if TYPE_CHECKING:
    from ..targets import Verification
    from ..workflows.training import Training

_ARTIFACT_NAMES = {"c": "C", "python": "Python", "onnx": "ONNX"}
_MOST_UNREACHED = 10


def training(result: "Training") -> str:
    figures, rules = result.held_out.as_json(), result.rules
    rows: list[Sequence[str]] = [("label", "rows", "wrong", "undecided", "error rate")]
    for entry in figures["classes"]:
        counts = (f"{entry[key]:,}" for key in ("rows", "wrong", "undecided"))
        rows.append((format_label(entry["label"]), *counts, f"{entry['error_rate']:.1%}"))
    which = "each row" if figures["folds"] > 1 else "a fifth of the rows"
    lines = [
        f"{rules}",
        f"{_count(len(rules.rules), 'rule')} with {_count(count_conditions(rules), 'condition')}.",
        "",
        f"Error rates on held-out rows, with {which} judged by rules learned without it:",
        *_aligned(rows),
    ]
    if len(figures["classes"]) == 1:
        lines.append("There are no bad parts here, so how many would pass is not known.")
    else:
        scores = (f"{figures[key]:.3f}" for key in ("balanced_accuracy", "accuracy"))
        lines.append("Balanced accuracy {}, accuracy {}.".format(*scores))
        if result.task.good is not None:
            bad = result.held_out.confusion[1:]
            lines.append(f"Bad parts passed as good: {bad[:, 0].sum():,} of {bad.sum():,}.")
    return "\n".join(lines + (["", *result.notes] if result.notes else []))


def written(files: Iterable[Path]) -> str:
    return "\n".join(["Wrote", *(f"  {path}" for path in files)])


def verification(result: "Verification") -> str:
    own = f", {result.data_rows:,} of them yours" if result.data_rows else ""
    lines = [
        f"Verification on {result.rows:,} rows{own}.",
        f"Conditions reached: {result.conditions_reached} of {result.conditions_total}.",
    ]
    lines += [f"  decided no row: {probe}" for probe in result.unreached[:_MOST_UNREACHED]]
    if len(result.unreached) > _MOST_UNREACHED:
        lines.append(f"  and {len(result.unreached) - _MOST_UNREACHED} more; --json lists them all")
    for check in result.artifacts:
        name = f"{_ARTIFACT_NAMES[check.artifact]:<6}"
        if check.ok:
            lines.append(f"  {name}  agrees  ({', '.join(check.files)}; {check.ran_with})")
        for problem in filter(None, [*check.problems, check.difference]):
            lines.append(f"  {name}  FAILED  {problem}")
    lines += [f"  FAILED  {problem}" for problem in result.problems]
    passed = "All artifacts agree with the reference, bit for bit."
    return "\n".join([*lines, passed if result.ok else "Verification failed."])


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join(["", row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
