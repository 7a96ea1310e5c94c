"""The outcome of trying to prove one artifact."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .differences import Difference


@dataclass(frozen=True)
class Proof:
    status: Literal["proved", "refuted", "not proved"]
    summary: str
    difference: Difference | None = None
    """The row that refutes it, as the real artifact judged it."""
    assumptions: tuple[str, ...] = ()

    @classmethod
    def proved(cls, calls: Sequence[str], assumptions: tuple[str, ...]) -> "Proof":
        summary = f"the result of {' and '.join(calls)} is the reference's for every bit pattern"
        return cls("proved", summary, assumptions=assumptions)

    @classmethod
    def refuted(cls, difference: Difference) -> "Proof":
        return cls("refuted", f"{difference.call} {difference.example}", difference)

    @classmethod
    def not_proved(cls, reason: str) -> "Proof":
        return cls("not proved", reason)
