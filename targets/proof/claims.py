"""What a reader of an artifact hands to the prover."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...review.wholes import Truth


class Suspect(NamedTuple):
    """A reading that a loop over these positions may treat wrongly."""

    positions: range
    reading: Any


class Unreadable(Exception):
    """The artifact does something that the proof has no meaning for. The message says what."""

    def __init__(self, message: str, suspects: Sequence[Suspect] = ()) -> None:
        super().__init__(message)
        self.suspects = suspects


class Behaviour(NamedTuple):
    calls: dict[str, dict[str, list[Any]]]
    """For each call, the symbols that it gives for each field of the result."""
    hazards: tuple[Truth, ...] = ()
    """Where one holds, the artifact's language leaves the result undefined."""
    assumptions: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    """The artifact's other calls."""
