"""The outcome of trying to prove one artifact."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .differences import Difference

_TOOLS = "z3 is right, and so is rulestand's translation of the files for it."


@dataclass(frozen=True)
class Proof:
    status: Literal["proved", "refuted", "not proved"]
    summary: str
    difference: Difference | None = None
    """The row that refutes it, as the real artifact judged it."""
    assumptions: tuple[str, ...] = ()
    tested_only: tuple[str, ...] = ()
    """The calls of a proved artifact that the proof says nothing about."""

    @classmethod
    def proved(
        cls, calls: Sequence[str], assumptions: tuple[str, ...], others: tuple[str, ...]
    ) -> "Proof":
        subject = " and ".join(calls) + (" give" if len(calls) > 1 else " gives")
        summary = f"{subject} the reference's result for every bit pattern"
        return cls("proved", summary, None, (_TOOLS, *assumptions), others)

    @classmethod
    def refuted(cls, difference: Difference) -> "Proof":
        call = difference.call
        subject = call if call.isidentifier() else f"with {call}, it"
        return cls("refuted", f"{subject} {difference.example}", difference)

    @classmethod
    def not_proved(cls, reason: str) -> "Proof":
        return cls("not proved", reason)
