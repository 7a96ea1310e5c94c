"""What the C is tuned for. Every form gives the same results on every processor."""

from typing import Literal, NamedTuple


class Tuning(NamedTuple):
    target: str = "host"
    """A profile's name, for the record."""
    controller: bool = False
    """Compare bit patterns, and spend no stack or flash on a vectorised batch call."""
    optimize: Literal["speed", "size"] = "speed"
    fpu: bool = False
    """Whether the controller adds binary32 numbers in hardware."""
