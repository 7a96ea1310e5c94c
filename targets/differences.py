"""Compare what an artifact gave with the reference, bit for bit."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ..rulelang import UNDECIDED, RuleSet
from ..rulelang.layout import checked_spans
from ..runtime import Results
from .probes import same_bits
from .running import Calls, NotRun

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Difference:
    """The first row on which an artifact differs. All values are text, since JSON has no NaN."""

    call: str
    field: str
    expected: str
    got: str
    inputs: dict[str, str]
    data_row: int | None
    """Its number among the user's rows, from 1, if it is one of them."""
    differing_rows: int
    row: str
    """Every reading in the artifacts' order, also those of an array that `inputs` leaves out."""

    @property
    def example(self) -> str:
        readings = ", ".join(f"{name} = {value}" for name, value in self.inputs.items())
        place = f"data row {self.data_row}: " if self.data_row else ""
        return f"gives {self.field} {self.got}, not {self.expected}, for {place}{readings}" + (
            "; --json has the whole row" * any("[" in name for name in self.inputs)
        )

    def __str__(self) -> str:
        return (
            f"{self.call} differs on {self.differing_rows:,} of the rows; first it {self.example}"
        )


def first_difference(
    rules: RuleSet, rows: np.ndarray, reference: Results, calls: Calls, from_data: int = 0
) -> Difference | None:
    """The last `from_data` rows are the user's."""
    expected = reference._asdict() | {"output": reference.scores[:, :1].ravel()}
    for call, fields in calls.items():
        for field, got in fields.items():
            if field == "failures":
                if got.any():
                    raise NotRun(f"{call} reports {got[0]:.0f} failed")
                continue
            wanted = expected[field][: len(got)]
            if got.shape != wanted.shape:
                raise NotRun(f"{field} has shape {got.shape}, not {wanted.shape}")
            wrong = np.flatnonzero(~same_bits(got, wanted).reshape(len(got), -1).all(axis=1))
            if len(wrong):
                row = int(wrong[0])
                data_row = row - (len(rows) - from_data) + 1
                return Difference(
                    call,
                    field,
                    _describe(rules, field, wanted[row]),
                    _describe(rules, field, got[row]),
                    _describe_inputs(rules, rows[row]),
                    data_row if data_row > 0 else None,
                    len(wrong),
                    _in_runs(rows[row]),
                )
    return None


def _describe(rules: RuleSet, field: str, value: Any) -> str:
    names = {
        "verdict": [UNDECIDED, *rules.verdicts],
        "rule": ["none", *(rule.name for rule in rules.rules)],
        "fault": ["none", *(item.name for item in rules.values)],
    }.get(field, [])
    return _name_or_number(names, value, first=-1) if names else str(value.tolist())


def _describe_inputs(rules: RuleSet, row: np.ndarray) -> dict[str, str]:
    texts, in_use = {}, checked_spans(rules)
    for item in rules.inputs:
        if item.name not in in_use:
            texts[item.name] = _name_or_number(item.categories, row[rules.positions[item.name]], 0)
        for read in in_use.get(item.name, ()):
            start = read.start - rules.positions[item.name]
            place = f"[{start}:{start + len(read)}]" if item.length else " and earlier"
            texts[item.name + place] = _in_runs(row[read.start : read.stop], _MOST_SHOWN)
    return texts


def _in_runs(readings: np.ndarray, most: int | None = None) -> str:
    """With equal neighbours counted, as in (0.5 x 128, nan)."""
    repeats = [(text, len(list(equals))) for text, equals in groupby(map(str, readings))]
    parts = [f"{text} x {times}" if times > 1 else text for text, times in repeats]
    return f"({', '.join(parts[:most] + ['...'] * (parts[:most] != parts))})"


def _name_or_number(names: Any, value: Any, first: int) -> str:
    is_index = math.isfinite(value) and value == int(value) and 0 <= value - first < len(names)
    return repr(names[int(value) - first]) if is_index else str(value)
