"""The commands `lint` and `diff`, and their results as text."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..rulelang import parse_file
from ..rulelang.visible import visible
from ..workflows.phrases import counted
from .arguments import FAILED_CHECK
from .printing import progress, show

if TYPE_CHECKING:
    from ..review.comparing import Change, Diff, Ruling
    from ..review.examples import Example
    from ..review.findings import Finding, Lint

_MOST_OPEN = 10
_MORE_TIME = "A higher --time-limit may settle more."


def lint(arguments: Namespace) -> int:
    from ..review import linting

    progress("Checking")
    result = linting.lint(arguments.rules, arguments.time_limit)
    facts = {
        "ok": result.is_clean,
        "file": str(arguments.rules),
        "findings": list(map(_finding_facts, result.findings)),
        "notes": list(map(_finding_facts, result.notes)),
        "not_decided": [item._asdict() for item in result.not_decided],
    }
    show(arguments, facts, visible("\n".join(_lint_lines(arguments.rules, result))))
    return 0 if result.is_clean else FAILED_CHECK


def diff(arguments: Namespace) -> int:
    from ..review import comparing

    progress("Comparing")
    if arguments.data:
        from ..workflows.comparing import diff_on_table

        old, new = parse_file(arguments.old), parse_file(arguments.new)
        result = diff_on_table(old, new, arguments.data, arguments.time_limit)
    else:
        result = comparing.diff(arguments.old, arguments.new, arguments.time_limit)
    facts = {
        "result": "same" if result.is_same else "different" if result.differs else "not decided",
        "interface": result.interface,
        "changes": [_change_facts(change, result) for change in result.changes],
        "not_decided": [{"old": old, "new": new} for old, new in result.not_decided],
        "not_compared": result.obstacle,
        "rows": result.rows,
    }
    show(arguments, facts, visible("\n".join(_diff_lines(result))))
    return 0 if result.is_same else FAILED_CHECK


def _example_facts(example: "Example | None") -> dict[str, Any]:
    return {"example": example and example.readings}


def _finding_facts(finding: "Finding") -> dict[str, Any]:
    facts = {"line": finding.line, "kind": finding.kind, "message": finding.message}
    return facts | _example_facts(finding.example) | {"accepted": finding.is_accepted}


def _change_facts(change: "Change", result: "Diff") -> dict[str, Any]:
    return {
        "old": change.old._asdict(),
        "new": change.new._asdict(),
        "passes_more": change.passes_more,
        "count": None if result.rows is None else change.count,
        "row": change.example.row,
        **_example_facts(change.example),
    }


def _lint_lines(path: Path, result: "Lint") -> Iterator[str]:
    for finding in sorted([*result.findings, *result.notes], key=lambda finding: finding.line):
        label = "accepted: " if finding.is_accepted else "note: " * finding.is_note
        yield f"{path}:{finding.line}: {label}{finding.message} [{finding.kind}]"
        if finding.example:
            yield f"    for example {finding.example}"
    for item in result.not_decided[:_MOST_OPEN]:
        yield f"{path}:{item.line}: not decided: {item.question}"
    summary = counted(len(result.findings), "finding") if result.findings else "No findings"
    summary += f", {counted(len(result.notes), 'note')}" if result.notes else ""
    if result.not_decided:
        advice = f" {_MORE_TIME}" * any(not item.is_minor for item in result.not_decided)
        yield f"{summary}, {counted(len(result.not_decided), 'check')} not decided.{advice}"
    else:
        yield f"{summary}."


def _diff_lines(result: "Diff") -> Iterator[str]:
    if result.interface:
        yield "The interface changes, so calling code or tables must change too:"
        yield from (f"  {change}" for change in result.interface)
        yield ""
    for change in result.changes:
        yield from _change_lines(change, result.rows)
    if result.rows is not None:
        changed = sum(change.count for change in result.changes)
        yield f"{changed:,} of {counted(result.rows, 'row')} of the table changed."
    if result.obstacle:
        yield f"Not decided: no search for changes was made, since {result.obstacle}."
    elif result.not_decided:
        moves = [f"{old} -> {new}" for old, new in result.not_decided]
        more = f" and {len(moves) - _MOST_OPEN} more" * (len(moves) > _MOST_OPEN)
        yield f"Not decided, neither found nor ruled out: {', '.join(moves[:_MOST_OPEN])}{more}."
        yield _MORE_TIME
    elif result.changes:
        yield "Proved: there is no other kind of change."
    else:
        inputs = "the same cells in the same columns" if result.interface else "every input"
        yield f"Proved: both files give the same result for {inputs}."


def _change_lines(change: "Change", rows: int | None) -> Iterator[str]:
    old, new = change.move
    heading = "The output changes" if old == new else f"{old} -> {new}"
    heading += " (more lenient)" * change.passes_more
    yield heading if rows is None else f"{heading}: {change.count:,} of {counted(rows, 'row')}"
    yield f"  for example {change.example}"
    digits = next((n for n in range(7, 17) if _ruling(change.old, n) != _ruling(change.new, n)), 17)
    yield f"  old: {_ruling(change.old, digits)}"
    yield f"  new: {_ruling(change.new, digits)}"
    yield ""


def _ruling(ruling: "Ruling", digits: int) -> str:
    if ruling.output is not None:
        return f"{ruling.output:.{digits}g}"
    if ruling.fault:
        return f"{ruling.outcome}, since {ruling.fault} is at fault"
    return f"{ruling.outcome}, by rule {ruling.rule}" if ruling.rule else ruling.outcome
