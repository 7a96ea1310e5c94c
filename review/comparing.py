"""Find the parts that two rule files judge differently, or prove that there are none."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..rulelang import UNDECIDED, RuleSet, parse_file
from ..rulelang.printer import format_meaning
from ..runtime import Model, Results
from ..runtime.algebra import OnColumns
from ..runtime.columns import read_categories, read_numbers
from . import TIME_LIMIT
from .deadline import Deadline, OutOfTime
from .examples import Example
from .interfaces import interface_changes, obstacle
from .parts import Parts
from .questions import question
from .search import Search
from .views import NUMBER, View, outcomes

Source: TypeAlias = RuleSet | str | os.PathLike[str]
Move: TypeAlias = tuple[str, str]
"""The old outcome and the new."""

# Once the files are known to differ, further kinds of change get this share of the time limit.
_SHARE_FOR_THE_REST = 0.2
_FEW_OUTCOMES = 16


class Ruling(NamedTuple):
    """What one file makes of an example."""

    outcome: str
    """A verdict or "undecided". A regression model gives "a number" in place of a verdict."""
    rule: str | None
    fault: str | None
    output: float | None


@dataclass
class Change:
    """One kind of change, from one outcome to another, shown on one part."""

    old: Ruling
    new: Ruling
    example: Example
    count: int = 0
    """Of the rows of a table."""
    passes_more: bool = False

    @property
    def move(self) -> Move:
        return self.old.outcome, self.new.outcome


@dataclass
class Diff:
    interface: list[str]
    changes: list[Change] = field(default_factory=list)
    """Those that pass more parts come first."""
    not_decided: list[Move] = field(default_factory=list)
    obstacle: str | None = None
    """Why no search was made."""
    rows: int | None = None
    """Of the table that the changes were counted in."""

    @property
    def differs(self) -> bool:
        return bool(self.interface or self.changes)

    @property
    def is_same(self) -> bool:
        """Proved so. Where this and `differs` are both false, it is not decided."""
        return not (self.differs or self.not_decided or self.obstacle)


def diff(old: Source, new: Source, time_limit: float = TIME_LIMIT) -> Diff:
    """Compare what two rule files do on every input. Each is a path or a `RuleSet`."""
    deadline = Deadline(time_limit)
    old, new = (rules if isinstance(rules, RuleSet) else parse_file(rules) for rules in (old, new))
    return compare(old, new, deadline)


def compare(
    old: RuleSet,
    new: RuleSet,
    deadline: Deadline,
    known: Iterable[Change] = (),
    seen: Mapping[str, Sequence[Any]] | None = None,
) -> Diff:
    """`known` changes were found in a table, and `seen` has some of its cells, by column."""
    result = Diff(interface_changes(old, new), list(known), obstacle=obstacle(old, new))
    if not result.obstacle and format_meaning(old) != format_meaning(new):
        parts = Parts([old, new], attrgetter("column"))
        search = Search(parts, deadline, _as_readings(parts, seen or {}))
        with search.working():
            _Comparison(search, result).run()
    ranks = _Ranks(old, new)
    for change in result.changes:
        change.passes_more = ranks.passes_more(change.move)
    result.changes.sort(key=lambda change: ranks.urgency(change.move))
    return result


def _moves(old: View, new: View, moves: tuple[Move, ...]) -> Any:
    """Whether the part makes one of these moves."""
    if old.rules.output:
        return old.any_of(_output_moves(old, new, move) for move in moves)
    afters: dict[str, dict[str, None]] = defaultdict(dict)
    for before, after in moves:
        afters[before][after] = None
    # That the new verdict is not the old one follows, but z3 would have to work that out.
    return old.any_of(
        old.gives(before) & ~new.gives(before) & _gives_any(new, own)
        for before, own in afters.items()
    )


def _gives_any(view: View, wanted: Collection[str]) -> Any:
    """A part has exactly one outcome, so of many it is shorter to name the others."""
    if 2 * len(wanted) <= max(len(outcomes(view.rules)), _FEW_OUTCOMES):
        return view.any_of(map(view.gives, wanted))
    return ~view.any_of(view.gives(other) for other in outcomes(view.rules) if other not in wanted)


def _output_moves(old: View, new: View, move: Move) -> Any:
    moves = old.gives(move[0]) & new.gives(move[1])
    if move != (NUMBER, NUMBER):
        return moves
    finer: Any = max(old, new, key=lambda view: view.rules.precision == "float64").judge.algebra
    return moves & ~(finer.convert(old.output) == finer.convert(new.output))


class _Comparison:
    def __init__(self, search: Search, result: Diff) -> None:
        self._search, self._result = search, result
        old, new = search.parts.files
        self._models = Model(old), Model(new)
        moves = ((a, b) for a in outcomes(old) for b in outcomes(new) if a != b or old.output)
        settled = {(UNDECIDED, UNDECIDED), *(change.move for change in result.changes)}
        self._open = dict.fromkeys(sorted(set(moves) - settled, key=_Ranks(old, new).urgency))

    def run(self) -> None:
        """All moves are asked about at once, since one proof for all is hardly dearer."""
        for _ in self._search.rounds():
            self._settle_those_seen()
            self._pursue([*self._open])
            for group in self._groups():
                self._pursue(group)
            for move in [*self._open]:
                self._pursue([move])
        self._result.not_decided = [*self._open]

    def _settle_those_seen(self) -> None:
        """The moves that the rows at hand make, also the rows that each find adds."""
        search = self._search
        old, new = map(outcomes, search.parts.files)
        with suppress(OutOfTime):
            for batch in search.trials.pool():
                places = np.broadcast_arrays(*(view.outcome_of_each() for view in batch.views))
                seen = {(old[a], new[b]) for a, b in zip(*map(np.ravel, places), strict=True)}
                for move in [move for move in self._open if move in seen]:
                    if search.glance(question(_moves, (move,))).exists:
                        self._settle((move,))
                if not self._open:
                    return

    def _pursue(self, moves: Sequence[Move]) -> None:
        """Until those of them that are still open cannot be told to happen, or not to."""
        deadline = self._search.deadline
        while deadline.left > 0 and (left := tuple(move for move in moves if move in self._open)):
            if self._result.changes:
                deadline.shorten(_SHARE_FOR_THE_REST * deadline.seconds)
            if not self._settle(left):
                return

    def _groups(self) -> list[tuple[Move, ...]]:
        """One edit mostly moves parts to or from one verdict. The other moves fall together."""
        involved = Counter(end for change in self._result.changes for end in change.move)
        hub = max(involved, key=involved.__getitem__, default=None)
        groups: dict[tuple[bool, ...], list[Move]] = defaultdict(list)
        for move in self._open:
            is_fault = UNDECIDED in move
            groups[(True,) if is_fault else (move[0] == hub, move[1] == hub)].append(move)
        return sorted(map(tuple, groups.values()), key=len, reverse=True)

    def _settle(self, moves: tuple[Move, ...]) -> bool:
        """Whether that ruled them all out, or found one of them."""
        search, asked = self._search, question(_moves, moves)
        answer = search.ask(asked)
        if answer.is_impossible:
            for move in moves:
                del self._open[move]
        if answer.row is None:
            return answer.is_impossible
        example = search.example(asked)
        before, after = (_ruling_on(model, example) for model in self._models)
        move = before.outcome, after.outcome
        if move not in moves or (move[0] == move[1] and before.output == after.output):
            return False
        search.trials.add_rows_around(answer.row)
        del self._open[move]
        self._result.changes.append(Change(before, after, example))
        return True


def _ruling_on(model: Model, example: Example) -> Ruling:
    """The example has as many earlier readings as either file wants."""
    cells: list[Any] = []
    for item in model.rules.inputs:
        cell = example.readings[item.column]
        cells += cell[: item.width] if isinstance(cell, list) else [cell]
    # As a row, since one file may read a column both with and without its history.
    return ruling_at(model.rules, model.evaluate(np.array([cells], object)), 0)


def outcome_indices(rules: RuleSet, results: Results) -> np.ndarray:
    """Each row's place among the `outcomes`."""
    if rules.output:
        return np.isnan(results.scores[:, 0]).astype(int)
    return np.where(results.verdict < 0, len(rules.verdicts), results.verdict)


def ruling_at(rules: RuleSet, results: Results, row: int) -> Ruling:
    outcome = outcomes(rules)[outcome_indices(rules, results)[row]]
    rule, fault = results.rule[row], results.fault[row]
    return Ruling(
        str(outcome),
        str(rules.rules[rule].name) if rule >= 0 else None,
        str(rules.values[fault].name) if fault >= 0 else None,
        float(results.scores[row, 0]) if rules.output and outcome == NUMBER else None,
    )


class _Ranks:
    """Of each file's outcomes, from the best on."""

    def __init__(self, old: RuleSet, new: RuleSet) -> None:
        self._has_output = bool(old.output)
        self._old, self._new = (
            {outcome: rank for rank, outcome in enumerate(outcomes(rules))} for rules in (old, new)
        )

    def passes_more(self, move: Move) -> bool:
        """Whether the part gets a better verdict, or passes where it was undecided."""
        before, after = move
        ranks = self._new if before in self._new else self._old
        if self._has_output:
            return False
        if UNDECIDED in move or after not in ranks:
            return before == UNDECIDED and self._new[after] == 0
        return ranks[after] < ranks[before]

    def urgency(self, move: Move) -> tuple[bool, int, int]:
        before, after = move
        worst_first = 1 if before == UNDECIDED else -self._old[before]
        return not self.passes_more(move), self._new[after], worst_first


@np.errstate(all="ignore")
def _as_readings(parts: Parts, seen: Mapping[str, Sequence[Any]]) -> dict[str, np.ndarray]:
    algebra, readings = OnColumns(parts.layout.precision), {}
    for column, cells in seen.items():
        labels = parts.inputs[column].categories
        numbers = read_categories(cells, labels) if labels else read_numbers(cells)
        readings[column] = algebra.convert(numbers)
    return readings
