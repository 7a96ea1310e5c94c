"""Checks of an input's clauses."""

from ..errors import Mistake, listing
from ..limits import MAX_READINGS
from ..model import Input, RuleSet
from .literals import check_ascending, check_known, check_labels, check_number


def check_input(rules: RuleSet, item: Input) -> None:
    check_labels("category", item.categories)
    if item.valid and item.categories:
        raise Mistake("a category has no 'valid' range; remove it", item.valid[0])
    if item.valid:
        check_ascending(rules, item.valid)
    for end in item.ends:
        if not item.length:
            raise Mistake(f"'columns' is for an array, such as '{item.name}[64]'", end)
        if not end.startswith(item.column):
            message = f"the array's columns start with {item.column!r}"
            raise Mistake(f"{message}; give their common start with 'from'", end)
    if item.is_window:
        _check_window(rules, item)
    if item.default is None:
        return
    if item.optional:
        message = "an input with a default is never missing; keep 'default' or 'optional'"
        raise Mistake(message, item.default)
    if isinstance(item.default, str) != bool(item.categories):
        kind = f"one of {listing(item.categories)}" if item.categories else "a number"
        raise Mistake(f"the default of {item.name!r} must be {kind}", item.default)
    if isinstance(item.default, str):
        check_known("category", item.default, item.categories)
        return
    check_number(rules, item.default)
    if item.valid and not item.valid[0] <= item.default <= item.valid[1]:
        raise Mistake("the default is outside 'valid'; change one of them", item.default)


def _check_window(rules: RuleSet, item: Input) -> None:
    kind = "an array" if item.length else "an input with a history"
    if item.length and item.history:
        raise Mistake("an array cannot have a history; remove it", item.name)
    if item.categories:
        raise Mistake(f"{kind} holds numbers, not categories", item.categories[0])
    if item.optional or item.default is not None:
        message = f"a gap in {kind} always leaves the part undecided"
        clause = "optional" if item.optional else "default"
        raise Mistake(f"{message}; remove {clause!r}", item.name)
    if rules.span_of(item).stop > MAX_READINGS:
        raise Mistake(f"the inputs hold more than {MAX_READINGS:,} readings in all", item.name)
