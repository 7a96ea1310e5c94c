"""Shrink a model until its compiled C fits in so many bytes."""

from collections.abc import Callable
from dataclasses import replace

from ..rulelang import count_conditions
from .lessons import FlashLimit, NothingToLearn, Proposal
from .settings import Settings


def within_flash(
    attempt: Callable[[Settings], Proposal], settings: Settings, flash: FlashLimit | None
) -> tuple[Settings, Proposal]:
    """The first settings whose rules fit. If none do, the smallest rules have a flaw."""
    proposal = attempt(settings)
    while (
        flash and not proposal.flaw and (size := flash.measure(proposal.rules)) > flash.most_bytes
    ):
        # Some bytes are needed at any size, so this never shrinks more than it must.
        conditions = min(count_conditions(proposal.rules), settings.max_conditions)
        smaller = replace(settings, max_conditions=max(conditions * flash.most_bytes // size, 1))
        if proposal.rules.lets and settings.max_derived:
            # Arithmetic may bring in a library that is larger than all the rules.
            smaller = replace(settings, max_derived=0)
        try:
            if smaller == settings:
                raise NothingToLearn
            settings, proposal = smaller, attempt(smaller)
        except NothingToLearn:
            flaw = f"The smallest rules found take {flash.excess(size)}."
            return settings, proposal._replace(flaw=flaw)
    return settings, proposal
