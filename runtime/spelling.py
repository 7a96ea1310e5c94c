"""Turn a reading back into the cell that a person would write."""

from typing import Any

import numpy as np

from ..rulelang.model import Input


def shortest(value: Any) -> float | None:
    """The number with the fewest digits that rounds to this one in its own precision."""
    value = np.asarray(value)[()]
    if np.isnan(value):
        return None
    # A shortest decimal could, rarely, round to a neighbour on its way through binary64.
    short = float(str(value))
    return (short if type(value)(short) == value else float(value)) + 0.0


def as_cell(item: Input, value: Any) -> float | str | None:
    """A listed category by its name, and anything else as a number. None is a missing reading."""
    is_listed = 0 <= value < len(item.categories) and value == int(value)
    return str(item.categories[int(value)]) if is_listed else shortest(value)
