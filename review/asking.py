"""Run z3 within a deadline."""

from typing import Any

import z3

from .deadline import Deadline
from .wholes import Truth

_LONGEST_MILLISECONDS = 2**31


class Unfinished(Exception):
    """The solver needs more time than it was given."""


def solver_for_floats(in_bits: bool) -> Any:
    """Left to itself, z3 would turn sums of points into bits too, and lose what two share.

    Without `in_bits` equal numbers stay equal terms, which suits two copies of one computation.
    """
    search = z3.Cond(z3.Probe("is-propositional"), z3.Tactic("sat"), z3.Tactic("smt"))
    blasting = ("bit-blast", "simplify") if in_bits else ()
    return z3.Then("simplify", "fpa2bv", "simplify", *blasting, search).solver()


def solve(
    solver: Any, deadline: Deadline, *assumed: Truth, seconds: float = float("inf")
) -> z3.ModelRef | None:
    """None if there is no solution."""
    deadline.check()
    milliseconds = min(1000 * min(seconds, deadline.left), _LONGEST_MILLISECONDS)
    solver.set(timeout=max(int(milliseconds), 1))
    answer = solver.check(*assumed)
    if answer != z3.unknown:
        return solver.model() if answer == z3.sat else None
    # While it works, z3 takes Ctrl-C for itself.
    raise KeyboardInterrupt if "keyboard" in solver.reason_unknown() else Unfinished
