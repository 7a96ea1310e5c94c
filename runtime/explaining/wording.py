"""An explanation as paragraphs, for a terminal and a notebook alike."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ...rulelang.numbers import format_number
from ...rulelang.printer import LINE_WIDTH, format_label
from .facts import Change, Check, Finding, Move, Reading, Step

if TYPE_CHECKING:
    from .explanation import Explanation

_MOST_ALTERNATIVES = 3
_HEADINGS = {
    "later": "Also true, but later in the file:",
    "earlier": "Of the earlier rules for other verdicts, these came nearest:",
    "weaker": "The strongest rule for each other verdict:",
    "nearest": "No rule fired. These came nearest:",
}
_MEASURE = (
    "Fewer readings count as smaller. After that, a move counts as its share of the reading's valid"
    " range, or of the reading itself where there is none."
)


class Rules(str):
    """A line in the rule language, which may be coloured."""


def paragraphs(facts: "Explanation") -> Iterator[list[str]]:
    yield _outcome(facts)
    if facts.findings and facts.findings[0].role == "scored":
        yield _scorecard(facts)
    else:
        for role, findings in groupby(facts.findings, lambda finding: finding.role):
            first, *others = map(_finding, findings)
            yield from [[_HEADINGS[role], *first] if role in _HEADINGS else first, *others]
    yield from map(_step, facts.steps)
    if facts.verdict and not facts.faults:
        yield from _changes(facts)


def _outcome(facts: "Explanation") -> list[str]:
    if facts.faults:
        opening = "Verdict: undecided" if facts.verdict else "No output"
        return [f"{opening}, because of a fault:", *(f"  {why}" for why in facts.faults.values())]
    if facts.verdict is None:
        if facts.output is None:
            return ["No output, because a reading that it needs is missing."]
        return [f"Output: {_named(facts.steps[-1].result)}"]
    how = "by 'otherwise'" if facts.otherwise else "for want of a rule"
    scores = ", ".join(f"{format_label(name)} {_number(n)}" for name, n in _ranking(facts))
    if facts.policy == "score":
        is_tie = list(facts.scores.values()).count(facts.scores[facts.verdict]) > 1
        how = "as the worse verdict in a tie" if is_tie else "with the highest total"
    lines = [f"Verdict: {format_label(facts.verdict)}, {_by(facts.rule) or how}."]
    if facts.policy == "score" or (scores and facts.rule):
        lines.append(f"{'Totals' if facts.policy == 'score' else 'Strengths'}: {scores}.")
    return lines


def _by(rule: str | None) -> str:
    return f"by rule {rule}" if rule else ""


def _ranking(facts: "Explanation") -> list[tuple[str, float | None]]:
    return sorted(
        facts.scores.items(), key=lambda each: (each[0] != facts.verdict, -(each[1] or 0))
    )


def _scorecard(facts: "Explanation") -> list[str]:
    """With many verdicts, the points of the two in the lead are those worth reading."""
    leaders = [name for name, _ in _ranking(facts)[:2]]

    def points(award: dict[str, int]) -> list[str]:
        return [f"{award[name]:+d}" if name in award else "" for name in leaders]

    rows = [["rule", *map(format_label, leaders)]]
    rows += [["start", *points(facts.start)]] * bool(facts.start)
    for finding in facts.findings:
        for index, check in enumerate(finding.checks):
            first = ["", *points({})] if index else [finding.rule, *points(finding.points)]
            rows.append(first + _check(check))
    rows.append(["total", *(_number(facts.scores[name]) for name in leaders)])
    return ["The rules that fired, with their points:", *_table(rows, range(1, 1 + len(leaders)))]


def _finding(finding: Finding) -> list[str]:
    lines = [Rules(finding.text), *_table([_check(check) for check in finding.checks])]
    return lines + [f"  strength {_number(finding.strength)}"] * bool(finding.strength)


def _check(check: Check) -> list[str]:
    state, remark = "yes" if check.holds else "no", ""
    if check.term:
        state = "-" if check.degree is None else f"{check.degree:.3g}"
        remark = "drops out" if check.degree is None else check.term
    elif check.margin is not None:
        side = f"{_number(abs(check.margin))} {'above' if check.margin > 0 else 'below'}"
        limit = f"{check.limit_name} = " * bool(check.limit_name) + _exact(check.limit)
        remark = f"{side if check.margin else 'exactly at'} {limit}"
    elif check.limit_name and check.limit is None:
        remark = f"{check.limit_name} is missing"
    reading = check.reading
    # Learned names are long, and the condition has just said this one.
    is_plain = reading.label == reading.name and not check.limit_name
    return [
        state,
        check.condition,
        f"is {_value(reading)}" if is_plain else _named(reading),
        remark,
    ]


def _step(step: Step) -> list[str]:
    # The table lists a count's conditions anyway.
    head, bracket, _ = step.text.partition("count(\n")
    text = f"{head}count(...)" if bracket else step.text
    lines = _table([_check(check) for check in step.checks])
    lines += _wrapped([_named(reading) for reading in step.operands], "  from ")
    return [Rules(text), *lines, f"  gives {_value(step.result)}"]


def _changes(facts: "Explanation") -> Iterator[list[str]]:
    if facts.smallest is None:
        none = (
            "No change of the readings gives"
            if facts.is_fixed
            else "No change was found that gives"
        )
        yield [f"{none} another verdict."]
        return
    yield _change(facts.smallest, "another verdict")
    best = facts.verdicts[0]
    if facts.to_best:
        yield _change(facts.to_best, format_label(best))
    elif best not in (facts.verdict, facts.smallest.verdict):
        yield [f"No change was found that gives {format_label(best)}."]
    if others := facts.alternatives:
        rows = [[*_move(c.moves[0]), _gives(c)] for c in others[:_MOST_ALTERNATIVES]]
        more = [f"  and {len(others) - len(rows)} more"] * (len(others) > len(rows))
        yield ["Other readings that would do it alone:", *_table(rows), *more]
    yield textwrap.wrap(_MEASURE, LINE_WIDTH)


def _change(change: Change, aim: str) -> list[str]:
    count = len(change.moves)
    heading = f"The smallest change {'that gives' if change.is_smallest else 'found to give'} {aim}"
    if count > 1:
        heading += f" takes {count} readings together" + "; fewer cannot do it" * change.is_fewest
    return [f"{heading}:", *_table([_move(move) for move in change.moves]), f"  {_gives(change)}"]


def _gives(change: Change) -> str:
    return f"gives {format_label(change.verdict)} {_by(change.rule)}".rstrip()


def _move(move: Move) -> list[str]:
    now = "" if move.is_shift else f"now {_value(move.reading)}"
    is_measured = move.reading.value is not None and not isinstance(move.to, str)
    size = "under 0.01" if move.share < 1e-4 else format_number(float(f"{move.share * 100:.2g}"))
    return [move.text, now, f"a move of {size}%" * is_measured]


def _named(reading: Reading) -> str:
    return f"{reading.label} {'is' if reading.value is None else '='} {_value(reading)}"


def _value(reading: Reading) -> str:
    if reading.value is None:
        return "missing"
    text = format_label(reading.value) if isinstance(reading.value, str) else _exact(reading.value)
    return " ".join(filter(None, [text, reading.unit, "(the default)" * reading.is_default]))


def _exact(value: float | None) -> str:
    return "missing" if value is None else format_number(value)


def _number(value: float | None) -> str:
    return str(value) if isinstance(value, int) else _exact(value and float(f"{value:.6g}"))


def _wrapped(pieces: Sequence[str], opening: str) -> list[str]:
    lines = [opening + piece for piece in pieces[:1]]
    for piece in pieces[1:]:
        fits = len(lines[-1]) + len(piece) + 3 <= LINE_WIDTH
        more = [f"{lines[-1]}, {piece}"] if fits else [f"{lines[-1]},", " " * len(opening) + piece]
        lines[-1:] = more
    return lines


def _table(rows: Sequence[Sequence[str]], numbers: Sequence[int] = ()) -> list[str]:
    count = max(map(len, rows), default=0)
    widths = [max(len(row[at]) for row in rows if at < len(row)) for at in range(count)]
    padded = (
        [
            cell.rjust(widths[at]) if at in numbers else cell.ljust(widths[at])
            for at, cell in enumerate(row)
            if widths[at]
        ]
        for row in rows
    )
    return ["  ".join(["", *cells]).rstrip() for cells in padded]
