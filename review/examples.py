"""A row that a search has found, made easy to read and to replay."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from ..rulelang.model import Input
from ..rulelang.numbers import format_number
from ..rulelang.printer import format_label
from ..runtime.spelling import as_cell
from .deadline import OutOfTime
from .parts import Parts
from .questions import Question
from .trials import Trials

Cell: TypeAlias = float | str | None

_SWEEPS, _NEAREST_MARKS, _MARK_DIGITS = 2, 12, 4
_STREAK = 3


@dataclass(frozen=True)
class Example:
    """One part. `readings` go to `Model.decide`; None is a missing one."""

    readings: dict[str, Any]
    names: dict[str, str]
    """What to call each reading."""
    row: int | None = None
    """For a real part, its row in the table, counted from 1."""

    def __str__(self) -> str:
        shown = ", ".join(_shown(self.names[key], cell) for key, cell in self.readings.items())
        return shown if self.row is None else f"row {self.row}: {shown}".removesuffix(": ")


def as_example(parts: Parts, row: np.ndarray) -> Example:
    stretches, readings = parts.stretches, {}
    cells = [replayable(item, value) for item, value in zip(stretches.inputs, row, strict=True)]
    for key, item in parts.inputs.items():
        span = parts.layout.span_of(item)
        own = [cells[index] for index in stretches.by_position[span.start : span.stop]]
        readings[str(key)] = own if item.is_window else own[0]
    readers = ((parts.key(item), item) for rules in parts.files for item in rules.inputs)
    return Example(readings, display_names(readers))


def display_names(readers: Iterable[tuple[str, Input]]) -> dict[str, str]:
    """For each key, its newest name, or the key itself where that name would be unclear."""
    owners = dict.fromkeys((str(key), str(item.name)) for key, item in readers)
    uses = Counter(name for _, name in owners)
    return {key: name if uses[name] == 1 else format_label(key) for key, name in owners}


def replayable(item: Input, value: Any) -> Cell:
    """Faults become text, since JSON has no infinity and a number could name a category."""
    cell = as_cell(item, value)
    if not isinstance(cell, float):
        return cell
    if item.categories:
        return max(item.categories, key=len) + "?" if "other" in item.categories else "other"
    return str(cell) if math.isinf(cell) else cell


def _shown(name: str, cell: Any) -> str:
    if not isinstance(cell, list):
        return f"{name} = {_spelt(cell)}"
    runs = ((value, len(list(run))) for value, run in groupby(cell))
    pieces = (f"{_spelt(value)} ({n} times)" if n > 1 else _spelt(value) for value, n in runs)
    return f"{name} = [{', '.join(pieces)}]"


def _spelt(cell: Cell) -> str:
    if cell is None:
        return "missing"
    return format_label(cell) if isinstance(cell, str) else format_number(cell)


def rounded(trials: Trials, question: Question, row: np.ndarray) -> np.ndarray:
    """Each reading in turn becomes the plainest that keeps the answer, as far as time allows."""
    with suppress(OutOfTime):
        for _ in range(_SWEEPS):
            before, index, streak = row, 0, 0
            while index < len(row):
                rows = _with_each_choice(trials.parts, row, index)
                holds = trials.batch(rows).holds(question)
                row, index = rows[holds.argmax()] if holds.any() else row, index + 1
                streak = streak + 1 if holds[0] else 0
                # Most readings of a wide row do not matter, so after a few, many are tried at once.
                if streak >= _STREAK and index < len(row):
                    rows = _with_first_choices(trials.parts, row, range(len(row))[index:][:streak])
                    kept = [*trials.batch(rows).holds(question), False].index(False)
                    row, index, streak = [row, *rows][kept], index + kept, streak + kept
            if np.array_equal(row, before, equal_nan=True):
                break
    return row.copy()


def _with_each_choice(parts: Parts, row: np.ndarray, index: int) -> np.ndarray:
    choices = _choices(parts, row, index)
    rows = np.tile(row, (len(choices), 1))
    rows[:, index] = choices
    return rows


def _with_first_choices(parts: Parts, row: np.ndarray, indices: range) -> np.ndarray:
    """Each row has one more of these readings at its plainest."""
    rows = np.tile(row, (len(indices), 1))
    for at, index in enumerate(indices):
        rows[at:, index] = _choices(parts, rows[at], index)[0]
    return rows


def _choices(parts: Parts, row: np.ndarray, index: int) -> np.ndarray:
    """From the plainest on. The last is the reading as it is."""
    inputs, value = parts.stretches.inputs, float(row[index])
    item = inputs[index]
    if item.categories:
        return np.array([*range(len(item.categories)), -1, value], row.dtype)
    marks = parts.marks[item.name]
    ends = [end for reader in parts.readers[item.name] for end in reader.valid or ()]
    usual = float(np.median(marks or ends or [1]))
    nearest = sorted({*marks, *ends}, key=lambda mark: abs(mark - value))[:_NEAREST_MARKS]
    numbers = {n for mark in (usual, *nearest) for n in _beside(mark, _MARK_DIGITS)}
    numbers |= {0.0, 1.0, *_beside(value, np.finfo(row.dtype).precision + 2)}

    def plainness(number: float) -> tuple[Any, ...]:
        is_extreme = number != 0 and not 1e-6 < abs(number) / (abs(usual) or 1) < 1e6
        is_odd = (number < 0) != (usual < 0) or number in ends
        return is_extreme, _digits(number) + 2 * is_odd, abs(number - usual), number

    # An array reads best in long runs.
    same = [row[index - 1]] if index and inputs[index - 1] is item else []
    return np.array([*same, *sorted(numbers, key=plainness), math.nan, value], row.dtype)


def _beside(number: float, most_digits: int) -> Iterator[float]:
    """The numbers of few digits at it and on either side."""
    if not math.isfinite(number):
        return
    exact = Decimal(repr(number))
    for digits in range(most_digits):
        place = (exact.adjusted() if number else 0) - digits
        whole = round(exact.scaleb(-place))
        yield from (float(f"{whole + step}e{place}") for step in (-1, 0, 1))


def _digits(number: float) -> int:
    return len(Decimal(repr(number)).normalize().as_tuple().digits)
