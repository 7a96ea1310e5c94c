"""What a reader of an artifact hands to the prover."""

from typing import Any, NamedTuple

from ...review.wholes import Truth


class Unreadable(Exception):
    """The artifact does something that the proof has no meaning for. The message says what."""


class Behaviour(NamedTuple):
    calls: dict[str, dict[str, list[Any]]]
    """For each call, the symbols that it gives for each field of the result."""
    hazards: tuple[Truth, ...] = ()
    """Where one holds, the artifact's language leaves the result undefined."""
    assumptions: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    """The artifact's other calls."""
