"""The parts of an explanation. Numbers are those that the rules saw, in their shortest digits."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Reading:
    """An input, a `let`, or what a `let` takes from an array or a history."""

    name: str
    """As the rules write it."""
    label: str
    """As the user's table names it."""
    value: float | str | None
    """None if it is missing."""
    unit: str | None = None
    is_default: bool = False


@dataclass(frozen=True)
class Check:
    """One condition beside the reading that it tests."""

    condition: str
    holds: bool
    reading: Reading
    limit: float | None = None
    """The nearer one, where there are two."""
    limit_name: str | None = None
    """If the limit is another value."""
    margin: float | None = None
    """The reading less the limit."""
    term: str | None = None
    degree: float | None = None
    """Under `strongest`; None where a missing reading makes the condition drop out."""


@dataclass(frozen=True)
class Finding:
    """A rule that bears on the verdict."""

    rule: str
    role: Literal["decided", "later", "earlier", "weaker", "scored", "nearest"]
    text: str
    checks: tuple[Check, ...]
    points: dict[str, int]
    strength: float | None


@dataclass(frozen=True)
class Step:
    """A `let` or the output, and what it was computed from."""

    result: Reading
    text: str
    operands: tuple[Reading, ...]
    checks: tuple[Check, ...]
    """The conditions that it counts."""


@dataclass(frozen=True)
class Move:
    """One reading's part in a change."""

    reading: Reading
    to: float | str
    low: float | None
    high: float | None
    """Anything between these will do, both included; None is as far as readings are valid."""
    share: float
    """Its size, by which moves in different units are compared."""
    is_shift: bool
    """Whether the numbers are added to every element of a slice, as far as `valid` allows."""
    text: str


@dataclass(frozen=True)
class Change:
    """Readings that give another verdict."""

    verdict: str
    rule: str | None
    moves: tuple[Move, ...]
    is_fewest: bool
    """Whether it is proved that fewer readings would not do."""
    is_smallest: bool
    """Whether it is also proved that no change to as many has a smaller sum of shares."""
    part: dict[str, Any] = field(repr=False, compare=False)
    """The changed part, as `decide` takes it."""
