"""One number that is made from several readings of one input."""

from collections.abc import Collection
from typing import Protocol

import numpy as np

from ...rulelang.model import Expression

# A window is of little use with fewer conditions on it than this.
_USES = 2


class Window(Protocol):
    @property
    def subject(self) -> str:
        """The input that it reads."""
        ...

    @property
    def name(self) -> str: ...

    @property
    def cost(self) -> int:
        """In conditions."""
        ...

    @property
    def expression(self) -> Expression: ...

    def values(self, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """The number in each row, and the size at which it is rounded. A bad reading is NaN."""
        ...


def room_beside(windows: Collection[Window], budget: int) -> int:
    """What one more may cost, so that the rules keep a third of the budget and some for each."""
    spent = sum(window.cost for window in windows)
    return min(2 * budget // 3, budget - 1 - _USES * len(windows)) - spent


def largest(values: np.ndarray) -> float:
    return float(np.max(abs(values), where=np.isfinite(values), initial=0))
