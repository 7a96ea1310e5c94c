"""Say what is wrong with a value that left a part undecided."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.layout import checked_spans
from ..rulelang.model import Element, Excerpt, Input, Let, Previous
from ..rulelang.numbers import format_number
from ..rulelang.printer import format_expression
from .cells import read_number
from .evaluator import input_range
from .windows import window_cells


def describe_fault(
    rules: RuleSet,
    value: Input | Let,
    cells: list[Any],
    row: np.ndarray,
    label: Callable[[str | Excerpt], str] = format_expression,
) -> str:
    """`label` names the reading; by default, as a `let` would."""
    if isinstance(value, Let):
        return f"a step in computing {value.name} is not finite"
    name, cell, offset = value.name, cells[rules.inputs.index(value)], 0
    subject: str | Excerpt = name
    if value.is_window:
        low, high = np.array(input_range(rules, value), rules.precision)
        checked = np.concatenate([np.array(span) for span in checked_spans(rules)[name]])
        at = int(checked[np.argmin((row[checked] >= low) & (row[checked] <= high))])
        offset = at - rules.positions[name]
        if value.length or offset:
            subject = (Element if value.length else Previous)(name, offset)
        cell = window_cells(name, cell, value.length, value.history)[offset]
    name, number = label(subject), read_number(cell)
    if math.isnan(number):
        is_earlier = value.history and offset
        return f"{name} is missing" + ": the history has not filled, or has a gap" * bool(
            is_earlier
        )
    if value.categories:
        return f"{name} is {str(cell)!r}, which is not a listed category"
    if value.valid and math.isfinite(number):
        low, high = map(format_number, value.valid)
        return f"{name} is {format_number(number)}, outside its valid range {low} to {high}"
    return f"{name} is {str(cell)!r}, which is not a finite number"
