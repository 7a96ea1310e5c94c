"""A question is "is there a part for which this holds?", whichever algebra it is asked on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .views import View


class Question(NamedTuple):
    function: Callable[..., Any]
    """Takes a view of each file and then the arguments, and gives a truth."""
    arguments: tuple[Any, ...]

    def on(self, views: Sequence[View]) -> Any:
        return self.function(*views, *self.arguments)


class Answer(NamedTuple):
    row: np.ndarray | None = None
    """One that the reference has confirmed."""
    is_impossible: bool = False
    """Proved so. With neither, the question is not decided."""

    @property
    def exists(self) -> bool:
        return self.row is not None

    @property
    def is_decided(self) -> bool:
        return self.exists or self.is_impossible


def question(function: Callable[..., Any], *arguments: Any) -> Question:
    return Question(function, arguments)
