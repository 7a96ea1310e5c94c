"""Turn what the search finds into changes, each confirmed by deciding the changed part."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...rulelang.model import Input
from ...rulelang.numbers import format_number
from ...rulelang.printer import format_label
from ..spelling import as_cell, shortest
from .evidence import Evidence
from .facts import Change, Move
from .levers import Lever
from .lines import Stretch
from .search import Found, Search
from .trials import Trials

if TYPE_CHECKING:
    from ..model import Decision


class Changes(NamedTuple):
    smallest: Change | None = None
    to_best: Change | None = None
    alternatives: tuple[Change, ...] = ()
    is_fixed: bool = False


def find_changes(
    trials: Trials, evidence: Evidence, verdict: int, decide: Callable[[list[Any]], "Decision"]
) -> Changes:
    rules, search = trials.rules, Search(trials)

    def confirmed(found: Found) -> Change:
        row = trials.changed_row(found.settings)
        cells = [
            _cell(item, row[rules.positions[item.name] :][: item.width]) for item in rules.inputs
        ]
        decision = decide(cells)
        assert decision.verdict and not decision.fault
        assert rules.verdict_index(decision.verdict) != verdict
        part = {str(item.column): cell for item, cell in zip(rules.inputs, cells, strict=True)}
        moves = tuple(_move(evidence, *pair) for pair in found.moves.items())
        return Change(
            decision.verdict, decision.rule, moves, found.is_fewest, found.is_smallest, part
        )

    others = np.array([other for other in range(-1, len(rules.verdicts)) if other != verdict])
    found = search.smallest(others)
    if not found.moves:
        return Changes(is_fixed=found.is_smallest)
    smallest, to_best, shown = confirmed(found), None, [found.settings]
    if verdict != 0 and smallest.verdict != rules.verdicts[0]:
        passing = search.smallest(np.array([0]))
        to_best = confirmed(passing) if passing.moves else None
        shown.append(passing.settings)
    singles = (single for single in search.singles(others) if single.settings not in shown)
    return Changes(smallest, to_best, tuple(map(confirmed, singles)))


def _cell(item: Input, readings: np.ndarray) -> Any:
    return readings if item.is_window else as_cell(item, readings[0])


def _move(evidence: Evidence, lever: Lever, stretch: Stretch) -> Move:
    reading, to = evidence.reading(lever.subject), as_cell(lever.item, stretch.to)
    share, unit = float(lever.share(stretch.to)), f" {reading.unit}" if reading.unit else ""
    assert to is not None
    if isinstance(to, str):
        return Move(reading, to, None, None, share, False, f"{reading.label}: {format_label(to)}")
    label = evidence.label(lever.subject)
    if lever.is_shift:
        is_down = to < 0
        sizes = [None if end is None else abs(end) for end in stretch[1:]][:: -1 if is_down else 1]
        amount = _span(*sizes, unit=unit, words=("more than", "less than"))
        text = f"all of {label}: {'lower' if is_down else 'higher'} by {amount}"
    else:
        text = f"{label}: {_span(stretch.low, stretch.high, unit)}"
    low, high = (None if end is None else shortest(end) for end in stretch[1:])
    return Move(reading, to, low, high, share, lever.is_shift, text)


def _span(low: Any, high: Any, unit: str, words: tuple[str, str] = ("above", "below")) -> str:
    """The floats from `low` to `high`, with each end said in the way that takes fewer digits."""
    if low is None and high is None:
        return "any valid reading"
    first, before = _spelt(low, -np.inf)
    last, after = _spelt(high, np.inf)
    if low == high:
        # A saving of a digit or two is chance, and does not mark a limit.
        for word, neighbour in zip(words, (before, after), strict=True):
            if len(neighbour) < len(first) - 2 and "inf" not in neighbour:
                return f"just {word} {neighbour}{unit}"
        return f"{first}{unit}"
    above = f"{words[0]} {before}" if len(before) < len(first) else None
    below = f"{words[1]} {after}" if len(after) < len(last) else None
    if high is None:
        return f"{above}{unit}" if above else f"{first}{unit} or more"
    if low is None:
        return f"{below}{unit}" if below else f"{last}{unit} or less"
    return f"{above or f'at least {first}'} and {below or f'at most {last}'}{unit}"


def _spelt(end: Any, outwards: float) -> tuple[str, str]:
    """The end, and the float just outside it."""
    if end is None:
        return "", ""
    outside = np.nextafter(end, type(end)(outwards))
    return format_number(shortest(end) or 0), format_number(shortest(outside) or 0)
