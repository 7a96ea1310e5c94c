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
_NOT_MEASURED = "The run was interrupted, so nothing was measured on held-out rows."


def training(result: "Training") -> str:
    rules, notes = result.learned.rules, result.learned.notes
    size = _count(count_conditions(rules), "condition")
    lines = [
        f"{rules}",
        f"{size}." if rules.output else f"{_count(len(rules.rules), 'rule')} with {size}.",
        "",
    ]
    if result.held_out:
        figures = result.held_out.as_json()
        which = "each row" if figures["folds"] > 1 else "a fifth of the rows"
        what = "Errors" if rules.output else "Error rates"
        lines.append(f"{what} on held-out rows, with {which} judged by rules learned without it:")
        lines += _errors(figures) if rules.output else _error_rates(figures, result.task.good)
    else:
        lines.append(_NOT_MEASURED)
    return "\n".join(lines + (["", *notes] if notes else []))


def _error_rates(figures: dict[str, Any], good: str | None) -> list[str]:
    rows: list[Sequence[str]] = [("label", "rows", "wrong", "undecided", "error rate")]
    for entry in figures["classes"]:
        counts = (f"{entry[key]:,}" for key in ("rows", "wrong", "undecided"))
        rows.append((format_label(entry["label"]), *counts, f"{entry['error_rate']:.1%}"))
    lines = _aligned(rows)
    if len(figures["classes"]) == 1:
        return [*lines, "There are no bad parts here, so how many would pass is not known."]
    lines.append(
        "Balanced accuracy {balanced_accuracy:.3f}, accuracy {accuracy:.3f}.".format_map(figures)
    )
    if good is not None:
        bad = figures["confusion"][1:]
        passed = sum(verdicts[0] for verdicts in bad)
        lines.append(f"Bad parts passed as good: {passed:,} of {sum(map(sum, bad)):,}.")
    return lines


def _errors(figures: dict[str, Any]) -> list[str]:
    names = {"rms_error": "root mean square", "mean_error": "mean", "largest_error": "largest"}
    return [
        *_aligned([(name, _figure(figures[key], ".4g")) for key, name in names.items()]),
        f"R² {_figure(figures['r2'])}. Undecided rows, which these figures leave out: "
        f"{figures['undecided']:,} of {figures['rows']:,}.",
    ]


def selection(facts: dict[str, Any]) -> str:
    kept, groups = facts["kept"], facts["near_duplicates"]
    price = ", at a price of {price:g} out of {whole_price:g}" * (facts["price"] is not None)
    lines = [
        f"Kept {len(kept)} of {_count(facts['columns'], 'column')}{price.format_map(facts)}:",
        *(f"  {format_label(column)}" for column in kept),
        "",
        "Near-duplicates, the most informative first:" if groups else "No near-duplicates.",
        *(f"  {_columns(group, 20)}" for group in groups),
        "",
        *([_NOT_MEASURED] if facts["interrupted"] else _curve(facts)),
    ]
    return "\n".join(lines + (["", *facts["notes"]] if facts["notes"] else []))


def _curve(facts: dict[str, Any]) -> list[str]:
    """Each set is shown by how it differs from the one above."""
    measure: str = facts["measure"].replace("r2", "R²").replace("_", " ")
    rows, changes, before = [["columns", measure, "undecided", "price"]], ["best set found"], []
    for entry in facts["curve"]:
        columns, price = entry["columns"], _figure(entry["price"], "g")
        rows.append([str(len(columns)), _figure(entry["score"]), f"{entry['undecided']:,}", price])
        added = [column for column in columns if column not in before]
        dropped = [column for column in before if column not in columns]
        change = f"+ {_columns(added, 3)}" + f"; - {_columns(dropped, 3)}" * bool(dropped)
        changes.append(change + " (kept)" * (columns == facts["kept"]))
        before = columns
    table = _aligned([row[:3] for row in rows] if facts["price"] is None else rows)
    heading = "On held-out rows, with the selection repeated in each fold:"
    return [heading, *map("  ".join, zip(table, changes, strict=True))]


def _columns(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most} more" * (len(names) > most)
    return ", ".join(map(format_label, names[:most])) + rest


def _figure(value: float | None, form: str = ".3f") -> str:
    return "unknown" if value is None else format(value, form)


def flaw(result: "Training") -> str:
    """It comes last, where no good news can hide it."""
    return f"\n\nFAILED  {result.learned.flaw}" if result.learned.flaw else ""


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
