"""The rows that verification wants for each condition, and the best that were found so far."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import names_in
from ..rulelang.model import Band, Comparison, Is
from ..runtime.stretches import Stretches
from .probes import CHANGES_RESULT, CHANGES_VERDICT, Probe, probes_of

BELOW, AT, ABOVE, MISSING = SIDES = range(4)


class Goal(NamedTuple):
    """A probe's value is to meet a mark, or the value in slot `other`. A term has several."""

    probe: int
    slot: int
    mark: float = 0.0
    other: int = -1
    is_threshold: bool = False
    true_side: int = AT


class Goals:
    """Goals go by their index. Each field of theirs is also an array here."""

    def __init__(self, rules: RuleSet, stretches: Stretches) -> None:
        self.rules, self.probes, self._width = rules, probes_of(rules), len(stretches.starts)
        slots = {value.name: slot for slot, value in enumerate(rules.values)}
        self.each = [g for i, p in enumerate(self.probes) for g in _goals(rules, slots, i, p)]
        self.probe, self.slot, self.other = (
            np.array([getattr(goal, field) for goal in self.each], np.int32)
            for field in ("probe", "slot", "other")
        )
        self.owner = np.array([probe.rule for probe in self.probes], int)[self.probe]
        self.mark = np.array([goal.mark for goal in self.each], rules.precision)
        is_category = np.isin(self.slot, [slots[name] for name in rules.categories])
        self.targets = [
            np.where(is_category, self.mark + (side - AT), _beside(self.mark, side))
            for side in (BELOW, AT, ABOVE)
        ]
        """For each side, the reading of each goal that lies nearest to its mark."""
        self.sources = stretches.sources()
        # A goal is direct if it sets an input against a number, so that it can simply be assigned.
        is_input = np.isin(self.slot, [slots[item.name] for item in rules.inputs])
        self.is_direct = is_input & (self.other < 0)
        self._source = np.array([(own or [0])[0] for own in self.sources])[self.slot]
        self._last_below, self._first_above = np.full((2, len(self.each)), np.nan, rules.precision)
        """The readings of that first source which were seen to put the value below and above."""
        # (goal, side, effect) -> the distance from the mark of the nearest such row, and the row.
        self.best: dict[tuple[int, int, int], tuple[float, np.ndarray]] = {}

    def note(
        self, rows: np.ndarray, goals: np.ndarray, effects: np.ndarray, gaps: np.ndarray
    ) -> None:
        """For each row: its goal, what forcing the probe changes, and its value less the mark."""
        sides = np.where(np.isnan(gaps), MISSING, np.sign(gaps) + AT).astype(int)
        distances, readings = (
            np.nan_to_num(abs(gaps)),
            rows[np.arange(len(rows)), self._source[goals]],
        )
        np.fmax.at(self._last_below, goals[gaps < 0], readings[gaps < 0])
        np.fmin.at(self._first_above, goals[gaps > 0], readings[gaps > 0])
        for effect in (CHANGES_RESULT, CHANGES_VERDICT):
            hits = np.flatnonzero(effects >= effect)
            hits = hits[np.argsort(distances[hits], kind="stable")]
            _, nearest = np.unique(goals[hits] * len(SIDES) + sides[hits], return_index=True)
            for hit in hits[nearest]:
                key = (int(goals[hit]), int(sides[hit]), effect)
                if key not in self.best or distances[hit] < self.best[key][0]:
                    self.best[key] = (float(distances[hit]), rows[hit].copy())

    def reached(self) -> set[int]:
        return {self.each[goal].probe for goal, _, _ in self.best}

    def rows(self) -> np.ndarray:
        found = {row.tobytes(): row for _, row in self.best.values()}
        return np.array([*found.values()], self.rules.precision).reshape(-1, self._width)

    def open_questions(self) -> Sequence[tuple[int, int | None]]:
        """Goals whose probe never decided, then each side of a threshold that lacks its row."""
        reached = self.reached()
        anywhere = {goal.probe: i for i, goal in enumerate(self.each) if goal.probe not in reached}
        return [(index, None) for index in anywhere.values()] + [
            (index, side)
            for side in (AT, ABOVE, BELOW)
            for index, goal in enumerate(self.each)
            if goal.is_threshold and not self.is_settled(index, side, CHANGES_VERDICT)
        ]

    def is_settled(self, goal: int, side: int, effect: int) -> bool:
        if (goal, side, effect) not in self.best:
            return side == AT and self._skips_mark(goal)
        step = abs(float(self.targets[side][goal]) - float(self.mark[goal]))
        return not self.is_direct[goal] or self.best[goal, side, effect][0] <= step

    def _skips_mark(self, goal: int) -> bool:
        """Whether a level band passes its mark in one step of its readings, so no row is on it."""
        slot = self.slot[goal]
        is_band = isinstance(getattr(self.rules.values[slot], "expression", None), Band)
        is_level = is_band and len(self.sources[slot]) == 1 and self.other[goal] < 0
        return is_level and _beside(self._last_below[goal], ABOVE) == self._first_above[goal]


def _beside(marks: Any, side: int) -> Any:
    return marks if side == AT else np.nextafter(marks, np.inf * (side - AT))


def _goals(rules: RuleSet, slots: dict[str, int], index: int, probe: Probe) -> list[Goal]:
    match probe.condition:
        case Comparison(str(name), _, str(other)):
            return [Goal(index, slots[name], other=slots[other], is_threshold=True)]
        case Comparison(str(name), sign, float(mark)):
            side = {"<": BELOW, ">": ABOVE}.get(sign, AT)
            return [Goal(index, slots[name], mark, is_threshold=True, true_side=side)]
        case Comparison(float(mark), sign, str(name)):
            side = {"<": ABOVE, ">": BELOW}.get(sign, AT)
            return [Goal(index, slots[name], mark, is_threshold=True, true_side=side)]
        case Is(name, (label,)) if name in rules.categories:
            mark = rules.categories[name].index(label)
            return [Goal(index, slots[name], mark, is_threshold=True)]
        case Is(name, (label,)):
            return [Goal(index, slots[name], c) for c in rules.term_by_name[name, label].corners]
        case test_for_absence:
            return [Goal(index, slots[names_in(test_for_absence)[0]])]
