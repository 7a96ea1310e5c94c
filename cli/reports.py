"""Results as text for a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..rulelang import count_conditions
from ..rulelang.printer import format_label
from ..rulelang.visible import visible
from ..workflows.phrases import ARTIFACT_NAMES, counted, percent
from .printing import rule_text

if TYPE_CHECKING:
    from ..targets import Footprint, Verification
    from ..workflows.training import Training

_MOST_UNREACHED = 10
_NOT_MEASURED = "The run was interrupted, so nothing was measured on held-out rows."
_DEPENDENT = "The bounds assume independent parts; if {} rows are alike, they are too tight."


def training(result: "Training") -> str:
    rules, notes = result.learned.rules, result.learned.notes
    size = counted(count_conditions(rules), "condition")
    lines = [
        f"{size}." if rules.output else f"{counted(len(rules.rules), 'rule')} with {size}.",
        "",
        *_tried(result.learned.curves.get("tried")),
    ]
    if result.held_out:
        figures = result.held_out.as_json()
        unit = "row" if result.task.group is None else "group"
        which = f"each {unit}" if figures["folds"] > 1 else f"a fifth of the {unit}s"
        how = f"with {which} judged by rules learned without it"
        if figures["forward"]:
            how = "the later ones, each judged by rules learned from earlier rows"
        if result.sample:
            which = "the last rows" if figures["forward"] else f"about a fifth of the {unit}s"
            how = f"{which}, set aside before the sample was drawn"
        lines += _figures(figures, f"held-out rows, {how}")
        lines += _cost(figures, result.settings.costs)
        lines += _kept_apart(result.task.group, figures["groups"])
        if (unit == "group" or figures["forward"]) and figures.get("good") is not None:
            lines.append(_DEPENDENT.format("neighbouring" if figures["forward"] else "a group's"))
    else:
        lines.append(_NOT_MEASURED)
    return f"{rule_text(str(rules))}\n{_with_notes(lines, notes)}"


def _tried(entries: Sequence[dict[str, Any]] | None) -> list[str]:
    if not entries:
        return []
    rows = [["method", "limit", "conditions", "folds", "score"]]
    for entry in entries:
        counts = (
            _figure(entry[key], "d", "-") for key in ("max_conditions", "conditions", "folds")
        )
        rows.append([entry["method"], *counts, _figure(entry["score"], unknown="-")])
    outcomes = ["", *(entry["outcome"] for entry in entries)]
    lines = [
        f"{row}  {outcome}".rstrip() for row, outcome in zip(_aligned(rows), outcomes, strict=True)
    ]
    return ["Tried, with scores on inner folds that served only to choose:", *lines, ""]


def _cost(figures: dict[str, Any], costs: tuple[float, float] | None) -> list[str]:
    if not costs:
        return []
    bad, good = figures["escapes"], figures["false_rejects"]
    total = costs[0] * bad["count"] + costs[1] * (good["count"] + good["undecided"])
    prices = "{:g} for an escape and {:g} for a good part not passed".format(*costs)
    return [f"At {prices}, the errors cost {total / figures['rows']:.3g} a part."]


def evaluation(facts: dict[str, Any], data: object) -> str:
    lines = _figures(facts, f"{counted(facts['rows'], 'row')} of {data}")
    if "confusion" in facts:
        rows = [["label", *map(format_label, facts["verdicts"]), "undecided"]]
        for label, counts in zip(facts["labels"], facts["confusion"], strict=True):
            rows.append([format_label(label), *(f"{count:,}" for count in counts)])
        lines += ["", "The verdicts given to each label:", *_aligned(rows)]
    if causes := facts["undecided_by"]:
        named = [
            f"{c['cause']} {format_label(c['name'])}" if c["name"] else c["cause"] for c in causes
        ]
        rows = [[name, f"{cause['rows']:,}"] for name, cause in zip(named, causes, strict=True)]
        lines += ["", "Undecided rows, by their first cause:", *_aligned(rows)]
    return _with_notes(lines, facts["notes"])


def sample(facts: dict[str, Any]) -> str:
    rows = [["label", "rows", "kept"]]
    rows += [
        [format_label(c["label"]), f"{c['rows']:,}", f"{c['kept']:,}"] for c in facts["classes"]
    ]
    share = percent(facts["kept"] / facts["rows"])
    lines = [
        f"Kept {facts['kept']:,} of {counted(facts['rows'], 'row')} ({share}):",
        *_aligned(rows),
    ]
    if facts["unlabelled"]:
        lines.append(f"Rows without a label went to the rest: {facts['unlabelled']:,}.")
    if not facts["ranges"]:
        lines += ["", "No column of readings varies, so each class was sampled at random."]
    elif facts["passes"] > 2:
        lines += ["", "Rows were compared by these columns. Naming them saves a pass:"]
        lines += [
            f'  --range "{name}={low}:{high}"' for name, (low, high) in facts["ranges"].items()
        ]
    caution = "The rest holds the easier rows, so a score on it flatters."
    return visible("\n".join([*lines, "", caution, "", written(facts["files"])]))


def _with_notes(lines: Sequence[str], notes: Sequence[str]) -> str:
    return visible("\n".join([*lines, "", *notes] if notes else lines))


def _kept_apart(column: str | None, groups: int | None) -> list[str]:
    return (
        [f"The {groups:,} groups of {column!r} were kept apart in every split."] if groups else []
    )


def _figures(figures: dict[str, Any], rows: str) -> list[str]:
    if "confusion" in figures:
        return [f"Error rates on {rows}:", *_error_rates(figures), *_pass_and_fail(figures)]
    return [f"Errors on {rows}:", *_errors(figures)]


def _error_rates(figures: dict[str, Any]) -> list[str]:
    rows: list[Sequence[str]] = [("label", "rows", "wrong", "undecided", "error rate")]
    for entry in figures["classes"]:
        counts = (f"{entry[key]:,}" for key in ("rows", "wrong", "undecided"))
        rows.append((format_label(entry["label"]), *counts, f"{entry['error_rate']:.1%}"))
    overall = "Balanced accuracy {balanced_accuracy:.3f}, accuracy {accuracy:.3f}."
    return _aligned(rows) + [overall.format_map(figures)] * (len(figures["classes"]) > 1)


def _pass_and_fail(figures: dict[str, Any]) -> list[str]:
    if figures["good"] is None:
        return []
    bad, good = figures["escapes"], figures["false_rejects"]
    lines = [
        f"Bad parts passed as good: {_rate(bad, 'an escape')}."
        if bad["total"]
        else "There are no bad parts here, so how many would pass is not known.",
        f"Good parts rejected: {_rate(good, 'a false-reject')}."
        if good["total"]
        else "There are no good parts here, so how many would be rejected is not known.",
    ]
    if figures["undecided"]:
        counts = "{undecided:,} of {total:,}".format_map
        lines.append(f"Undecided, and in neither count: {counts(bad)} bad, {counts(good)} good.")
    return lines


def _rate(entry: dict[str, Any], name: str) -> str:
    rate, low, high = (percent(entry[key]) for key in ("rate", "low", "high"))
    bounds = f"95% bounds {low} to {high}"
    return f"{entry['count']:,} of {entry['total']:,}, {name} rate of {rate} ({bounds})"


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
        f"Kept {len(kept)} of {counted(facts['columns'], 'column')}{price.format_map(facts)}:",
        *(f"  {format_label(column)}" for column in kept),
        "",
        "Near-duplicates, the most informative first:" if groups else "No near-duplicates.",
        *(f"  {_columns(group, 20)}" for group in groups),
        "",
        *([_NOT_MEASURED] if facts["interrupted"] else _curve(facts)),
        *_kept_apart(facts["group"], facts["groups"]),
    ]
    return _with_notes(lines, facts["notes"])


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


def _figure(value: float | None, form: str = ".3f", unknown: str = "unknown") -> str:
    return unknown if value is None else format(value, form)


def flaw(result: "Training") -> str:
    """It comes last, where no good news can hide it."""
    return f"\n\nFAILED  {result.learned.flaw}" if result.learned.flaw else ""


def written(files: Iterable[Path]) -> str:
    return visible("\n".join(["Wrote", *(f"  {path}" for path in files)]))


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
        name = f"{ARTIFACT_NAMES[check.artifact]:<6}"
        if check.agrees:
            lines.append(f"  {name}  agrees  ({', '.join(check.files)}; {check.ran_with})")
        for problem in filter(None, [*check.problems, check.difference]):
            lines.append(f"  {name}  FAILED  {problem}")
    lines += [f"  FAILED  {problem}" for problem in result.problems]
    if result.footprint:
        lines += _footprint(result.target, result.footprint)
    lines += _proofs(result)
    passed = "All artifacts agree with the reference, bit for bit."
    return visible("\n".join([*lines, passed if result.ok else "Verification failed."]))


def _proofs(result: "Verification") -> list[str]:
    proofs = {ARTIFACT_NAMES[c.artifact]: c.proof for c in result.artifacts if c.proof}
    lines = ["Proof:"] if proofs else []
    for name, proof in proofs.items():
        status = proof.status if proof.status == "proved" else proof.status.upper()
        lines.append(f"  {name:<6}  {status}  {proof.summary}")
    if assumed := dict.fromkeys(line for proof in proofs.values() for line in proof.assumptions):
        tested = [call for proof in proofs.values() for call in proof.tested_only]
        tested += [c.files[0] for c in result.artifacts if c.artifact == "python"]
        lines += [f"Tested only: {', '.join(tested)}."] * bool(tested)
        lines += ["The proof assumes:", *(f"  {line}" for line in assumed)]
    return lines


def _footprint(target: str, figures: "Footprint") -> list[str]:
    remarks = {
        "flash_bytes": f"helpers included; {figures.flash_bytes_all_calls:,} with all calls",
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
    return visible("\n".join(lines))


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join(["", row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]
