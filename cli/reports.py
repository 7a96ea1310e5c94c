"""Results as text for a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..rulelang import count_conditions
from ..rulelang.printer import format_label

if TYPE_CHECKING:
    from ..targets import Footprint, Verification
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


def flaw(result: "Training") -> str:
    """It comes last, where no good news can hide it."""
    return f"\n\nFAILED  {result.flaw}" if result.flaw else ""


def written(files: Iterable[Path]) -> str:
    return "\n".join(["Wrote", *(f"  {path}" for path in files)])


def verification(result: "Verification") -> str:
    where = "" if result.target == "host" else f", with the C on {result.target}"
    own = f", {result.data_rows:,} of them yours" if result.data_rows else ""
    lines = [
        f"Verification on {result.rows:,} rows{own}{where}.",
        f"Conditions reached: {result.conditions_reached} of {result.conditions_total}.",
    ]
    lines += [f"  decided no row: {probe}" for probe in result.unreached[:_MOST_UNREACHED]]
    if len(result.unreached) > _MOST_UNREACHED:
        lines.append(f"  and {len(result.unreached) - _MOST_UNREACHED} more; --json lists them all")
    if not result.search_complete:
        lines.append("  The search for rows ran out of time, so some thresholds may be untested.")
    for check in result.artifacts:
        name = f"{_ARTIFACT_NAMES[check.artifact]:<6}"
        if check.ok:
            lines.append(f"  {name}  agrees  ({', '.join(check.files)}; {check.ran_with})")
        for problem in filter(None, [*check.problems, check.difference]):
            lines.append(f"  {name}  FAILED  {problem}")
    lines += [f"  FAILED  {problem}" for problem in result.problems]
    if result.footprint:
        lines += _footprint(result.target, result.footprint)
    passed = "All artifacts agree with the reference, bit for bit."
    return "\n".join([*lines, passed if result.ok else "Verification failed."])


def _footprint(target: str, figures: "Footprint") -> list[str]:
    remarks = {
        "flash_bytes": f"helpers included; {figures.flash_bytes_all_calls:,} with all four calls",
        "ram_bytes": "static, beside the stack",
        "stack_bytes": "the largest observed",
        "instructions_mean": f"{figures.unit}, on {figures.mean_of}",
        "instructions_max": f"{figures.unit}; the largest observed, not a proven bound",
    }
    lines = _aligned([(name, f"{getattr(figures, name):,}") for name in remarks])
    with_remarks = map("  ".join, zip(lines, remarks.values(), strict=True))
    return [f"The predict call on {target}:", *with_remarks]


def targets(entries: Sequence[dict[str, Any]]) -> str:
    lines = []
    for entry in entries:
        memory = "; {flash_bytes:,} bytes of flash, {ram_bytes:,} of RAM" * bool(entry["emulator"])
        state = "ready" if entry["ready"] else "NOT READY"
        lines.append(f"{entry['name']}: {state}. {entry['description']}{memory.format(**entry)}")
        for tool in filter(None, [*entry["compilers"], entry["emulator"]]):
            state = "installed" if tool["installed"] else f"missing    {tool['install']}"
            lines.append(f"  {tool['name']:<18} {state}".rstrip())
    return "\n".join(lines)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join(["", row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
