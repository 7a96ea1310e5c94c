"""The cells of an array or a history. Generated Python that has either carries a copy of these."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from .cells import read_number


def numbered_families(prefix: str, keys: Iterable[Any]) -> list[tuple[bool, list[Any]]]:
    """The keys that differ only in a number after the prefix, each with it, in rising order.

    A family is plain if no more than a bracket follows the number.
    """
    number = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
    pattern = re.compile(rf"{re.escape(prefix)}([ _.\[(]*)({number})(.*)", re.DOTALL)
    found: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for key in keys:
        if isinstance(key, str) and (match := pattern.fullmatch(key)):
            found.setdefault((match[1], match[3]), []).append((match[2], key))
    families = []
    for (before, after), members in found.items():
        # In line-1, line-2 the dash is no sign.
        is_dash = (prefix + before)[-1:].isalnum() and all(text[0] == "-" for text, _ in members)
        numbered = sorted((float(text[is_dash:]), key) for text, key in members)
        families.append((after in ("", "]", ")"), numbered))
    return families


def ordered_keys(prefix: str, family: list[Any], may_have_holes: bool) -> list[str]:
    steps = [family[at][0] - family[at - 1][0] for at in range(1, len(family))]
    usual = sorted(steps)[(len(steps) - 1) // 2] if steps else 0
    holes = [at for at, step in enumerate(steps) if step > 1.5 * usual]
    even = sum(abs(step - usual) <= 0.1 * usual for step in steps)
    # Bands that widen step unevenly throughout. A lost column is a long step among even ones.
    lost = holes if may_have_holes and len(steps) - len(holes) == even > len(holes) else []
    for at in [steps.index(0)] if 0 in steps else lost:
        cause = "a column is missing between" if steps[at] else "the same number is in"
        pair = f"{family[at][1]!r} and {family[at + 1][1]!r}"
        raise ValueError(f"the array {prefix!r} is ragged: {cause} {pair}")
    return [key for _, key in family]


def array_keys(prefix: str, length: int, ends: Sequence[str], keys: Iterable[Any]) -> list[str]:
    """A declared array's numbered keys, or none. `ends` are the first and last, if declared."""
    families = numbered_families(prefix, keys)
    meant = [
        family
        for is_plain, family in families
        if (any(key in ends for _, key in family) if ends else is_plain)
    ]
    if len(meant) > 1:
        both = f"{meant[0][0][1]!r} or {meant[1][0][1]!r}"
        raise ValueError(f"the array {prefix!r} could start at {both}; rename one set of columns")
    if not families:
        return []
    family = meant[0] if meant else max((family for _, family in families), key=len)
    found = ordered_keys(prefix, family, not ends or len(family) < length)
    if meant and len(found) == length and (not ends or list(ends) == [found[0], found[-1]]):
        return found
    has = f"the array {prefix!r} has {len(found)} columns, {found[0]!r} to {found[-1]!r}"
    if not meant and not ends:
        raise ValueError(f"{has}; if those are meant, declare the first and last with 'columns'")
    wanted = ", {!r} to {!r}".format(*ends) if ends else ""
    raise ValueError(f"{has}, but the rules need {length}{wanted}")


def with_arrays(part: Any, arrays: Iterable[Any]) -> dict[Any, Any]:
    """A copy, in which each array that is given by numbered keys is a list under their prefix."""
    gathered = dict(part)
    for name, prefix, length, ends in arrays:
        if any(is_sequence(gathered.get(key)) for key in (prefix, name)):
            continue
        if keys := array_keys(prefix, length, ends, gathered):
            gathered[prefix] = [gathered[key] for key in keys]
    return gathered


def is_sequence(given: Any) -> bool:
    """Not text, and not a mapping or set, whose keys would pass for readings."""
    if hasattr(given, "ndim"):
        return given.ndim > 0
    is_indexed = hasattr(given, "__getitem__") and not hasattr(given, "keys")
    return is_indexed and not isinstance(given, (str, bytes))


def window_cells(name: str, given: Any, length: int, history: int) -> list[Any]:
    """An array's elements, or a reading and its earlier ones, with None for those not given."""
    if length and not is_sequence(given):
        raise ValueError(f"the array {name!r} must be a sequence, not {type(given).__name__}")
    cells = [given]
    if is_sequence(given):
        cells = given.tolist() if hasattr(given, "tolist") else list(given)
    if length and len(cells) != length:
        raise ValueError(f"the array {name!r} has {len(cells)} elements, not {length}")
    return cells if length else (cells + [None] * (1 + history))[: 1 + history]


def read_window(name: str, given: Any, length: int, history: int) -> list[float]:
    cells = window_cells(name, given, length, history)
    return [cell if type(cell) is float else read_number(cell) for cell in cells]
