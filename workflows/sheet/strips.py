"""The data along one value, a lane for each label, with a condition's limits drawn on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...rulelang.analysis import names_in, single_tests
from ...rulelang.model import (
    Chain,
    Comparison,
    Condition,
    Count,
    Is,
    IsMissing,
    Junction,
    Let,
    Outside,
    Rule,
    Weighted,
    join,
    spelled_out,
)
from ...rulelang.numbers import format_number
from .axes import Axis, dots, line
from .charts import FULL_WIDTH
from .contributions import RuleEvaluator, favoured
from .rows import Shown
from .words import Wording

DOTS_A_LANE = 300
_LEFT, _RIGHT, _TOP, _LANE_HEIGHT = 112, FULL_WIDTH - 14, 28, 20
_MOST_LANES, _MOST_CELLS, _MOST_COUNTED = 4, 6, 24
_OUTLYING, _SKEWED = 0.01, 25
_PIXELS_A_LETTER, _MOST_SPREAD = 6.5, 16


class Lane(NamedTuple):
    name: str
    middle: float
    caught: str
    others: str


@dataclass(frozen=True)
class Strip:
    title: str
    axis: Axis
    lanes: list[Lane]
    zone: str
    """The outline of where the condition holds. For a fuzzy one, its height is the degree."""
    limits: list[tuple[float, str]]
    top: int
    bottom: int


class Strips:
    def __init__(self, shown: Shown, wording: Wording) -> None:
        self._shown, self._draw, self._wording = shown, shown.draw, wording
        self._rules, self._evaluator = shown.draw.rules, RuleEvaluator(shown.draw.rules)
        self._jitter = np.random.default_rng(0).uniform(-1, 1, (2, len(self._draw.answers)))

    def of_rule(self, index: int) -> list[Strip]:
        rule: Rule = self._rules.rules[index]
        caught = self._draw.results.rule == index
        if self._rules.policy == "score":
            caught = self._evaluator.firing(rule)(self._draw.values)[0]
        return list(self._strips(rule.condition, caught, favoured(self._rules, rule)))

    def of_count(self, condition: Condition) -> list[Strip]:
        holds = self._evaluator.degree(condition)(self._draw.values) > 0
        return list(self._strips(condition, holds, self._rules.verdicts[:1]))

    def _strips(
        self, condition: Condition, caught: np.ndarray, verdicts: Sequence[str]
    ) -> Iterator[Strip]:
        lanes, title = self._lanes(verdicts), self._wording.title
        for name in names_in(condition):
            if own := _on_value(condition, name):
                yield self._of_value(name, own, lanes, caught)
        for test in single_tests(condition):
            match test:
                case Comparison(str(left), sign, str(right)):
                    lead = self._readings(left) - self._readings(right)
                    axis = _axis(lead, [0.0], lanes)
                    grid = np.array([axis.low, -1e-300, 0, 1e-300, axis.high])
                    degrees = [sign.startswith("<")] * 2 + ["=" in sign] + [sign[0] == ">"] * 2
                    name = f"{title(left)} minus {title(right)}"
                    yield self._strip(name, axis, lead, lanes, caught, grid, degrees, [0.0])

    def _lanes(self, verdicts: Sequence[str]) -> dict[str, np.ndarray]:
        """Each lane's rows. Of many labels, those that are not in question share the last."""
        figures, answers = self._shown.verdict_figures, self._draw.answers
        lanes, sound = {"all parts": np.ones(len(answers), bool)}, self._draw.results.fault < 0
        if figures:
            labels = list(figures.labels)
            if len(labels) > _MOST_LANES:
                wanted = [*map(self._rules.verdict_index, verdicts), figures.good]
                labels = [n for n, own in zip(labels, figures.right, strict=True) if own in wanted]
                labels = labels[: _MOST_LANES - 1]
            lanes = {name: answers == self._shown.labels.index(name) for name in labels}
            rest = ~np.any([np.zeros(len(answers), bool), *lanes.values()], axis=0)
            lanes |= {"(other labels)": rest} if rest.any() else {}
        return {name: np.flatnonzero(rows & sound)[:DOTS_A_LANE] for name, rows in lanes.items()}

    def _of_value(
        self, name: str, condition: Condition, lanes: dict[str, np.ndarray], caught: np.ndarray
    ) -> Strip:
        readings, limits = self._readings(name), self._limits(condition)
        title, unit = self._wording.title(name), self._wording.unit(name)
        title += f" ({unit})" if unit and unit not in title else ""
        if cells := self._cells(name, condition):
            indices = np.array(list(cells))
            places = np.full(len(readings), len(cells) - 1.0)
            for place, index in enumerate(indices):
                places[readings == index] = place
            places = np.where(np.isnan(readings), np.nan, places + 0.4 * self._jitter[0])
            ticks = [(float(place), text) for place, text in enumerate(cells.values())]
            axis = Axis(-0.5, len(cells) - 0.5, _LEFT, _RIGHT, ticks, has_names=True)
            edges = np.add.outer(np.arange(len(cells)), [-0.5, 0.5]).ravel()
            degrees = self._degrees(name, condition, indices).repeat(2)
            return self._strip(title, axis, places, lanes, caught, edges, degrees, [])
        axis = _axis(readings, limits, lanes)
        near = np.array(limits, self._rules.precision)
        spaced = np.geomspace if axis.is_logarithmic else np.linspace
        beside = [np.nextafter(near, way) for way in np.array([-np.inf, np.inf], near.dtype)]
        grid = np.sort(np.hstack([spaced(axis.low, axis.high, 60), near, *beside]))
        degrees = self._degrees(name, condition, grid)
        return self._strip(title, axis, readings, lanes, caught, grid, degrees, limits)

    def _cells(self, name: str, condition: Condition) -> dict[int, str]:
        """For categories and small counts. One category stands for all that find no room."""
        match self._rules.values[self._evaluator.slots[name]]:
            case Let(_, Count(tests)) if len(tests) <= _MOST_COUNTED and not self._rules.terms:
                return {count: str(count) for count in range(len(tests) + 1)}
        cells = dict(enumerate(self._rules.categories.get(name, ())))
        if len(cells) <= _MOST_CELLS:
            return cells
        labels = {test.labels[0] for test in single_tests(condition) if isinstance(test, Is)}
        own = {index: label for index, label in cells.items() if label in labels}
        return own | dict.fromkeys(sorted(cells.keys() - own.keys())[:1], "(any other)")

    def _readings(self, name: str) -> np.ndarray:
        return self._draw.values[self._evaluator.slots[name]].astype(float)

    def _limits(self, condition: Condition) -> list[float]:
        limits = set()
        for test in single_tests(condition):
            if isinstance(test, Comparison):
                limits |= {side for side in (test.left, test.right) if not isinstance(side, str)}
            elif term := self._rules.term_of(test):
                limits.update(term.corners)
        return sorted(limits)

    def _degrees(self, name: str, condition: Condition, grid: np.ndarray) -> np.ndarray:
        values = [grid.astype(self._rules.precision)] * (self._evaluator.slots[name] + 1)
        if self._rules.policy == "strongest":
            return self._evaluator.firing(Rule("", condition))(values)[1]
        return self._evaluator.degree(condition)(values)

    def _strip(
        self,
        title: str,
        axis: Axis,
        readings: np.ndarray,
        lanes: dict[str, np.ndarray],
        caught: np.ndarray,
        grid: np.ndarray,
        degrees: np.ndarray | list[bool],
        limits: list[float],
    ) -> Strip:
        drawn, bottom = [], _TOP + _LANE_HEIGHT * len(lanes)
        every = axis.place(readings[np.concatenate(list(lanes.values()))])
        distinct = np.unique(every[(axis.start < every) & (every < axis.stop)])
        step = np.diff(distinct).min() if len(distinct) > 1 else axis.stop
        for place, (name, rows) in enumerate(lanes.items()):
            rows, middle = rows[~np.isnan(readings[rows])], _TOP + _LANE_HEIGHT * (place + 0.5)
            x, y = axis.place(readings[rows]), middle + self._jitter[1, rows] * _LANE_HEIGHT * 0.35
            if not axis.has_names:
                x = x + self._jitter[0, rows] * _leeway(x, step, axis.place(limits))
            paths = (dots(x[side], y[side]) for side in (caught[rows], ~caught[rows]))
            drawn.append(Lane(name, middle, *paths))
        heights = np.round(bottom - np.array([0, *degrees, 0], float) * (bottom - _TOP), 1)
        zone = line([axis.start, *axis.place(grid), axis.stop], heights)
        return Strip(title, axis, drawn, zone, _spaced(axis, limits), _TOP, bottom)


def _on_value(condition: Condition, name: str) -> Condition | None:
    """What a condition asks of this value alone."""
    match condition:
        case Weighted(inner):
            return _on_value(inner, name)
        case Chain() | Outside():
            return _on_value(spelled_out(condition), name)
        case Junction(word, parts):
            own = [found for part in parts if (found := _on_value(part, name))]
            return join(word, own) if own else None
        case IsMissing():
            return None
    return condition if names_in(condition) == [name] else None


def _axis(readings: np.ndarray, limits: list[float], lanes: dict[str, np.ndarray]) -> Axis:
    """It takes in the limits and the bulk of every lane, so that a stray cannot flatten it."""
    drawn = [
        own for rows in lanes.values() if len(own := readings[rows][np.isfinite(readings[rows])])
    ]
    ends = np.hstack([limits, *(np.quantile(own, [_OUTLYING, 1 - _OUTLYING]) for own in drawn)])
    if drawn and ends.min() > 0 and ends.max() > _SKEWED * min(map(np.median, drawn)):
        return Axis.logarithmic(ends, _LEFT, _RIGHT)
    return Axis.linear(ends, _LEFT, _RIGHT)


def _leeway(places: np.ndarray, step: float, limits: np.ndarray) -> np.ndarray:
    """How far equal readings may be spread without meeting their neighbours or crossing a limit."""
    to_limit = abs(np.subtract.outer(places, limits)).min(axis=1, initial=np.inf)
    return np.minimum(min(0.35 * step, _MOST_SPREAD), 0.7 * to_limit)


def _spaced(axis: Axis, limits: list[float]) -> list[tuple[float, str]]:
    """Each limit's place and text. Texts that would collide are joined at the first."""
    marks: list[tuple[float, str]] = []
    last = -1
    for limit in limits:
        place, text = float(axis.place(limit)), format_number(limit)
        if marks and place - marks[last][0] < _PIXELS_A_LETTER * (
            len(marks[last][1] + text) / 2 + 1
        ):
            marks[last] = marks[last][0], f"{marks[last][1]}, {text}"
            text = ""
        last = len(marks) if text else last
        marks.append((place, text))
    return marks
