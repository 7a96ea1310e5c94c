"""The cells of an array or a history. Generated Python that has either carries a copy of these."""

import re
from collections.abc import Iterable
from typing import Any

from .cells import read_number


def numbered_keys(prefix: str, keys: Iterable[Any], length: int = 0) -> list[str]:
    """Such as s_1, s_2 or s47Hz, s141Hz, in the order of their numbers. There may be none.

    Of several such families, the largest is meant. With a `length`, it must have that many.
    """
    pattern = re.compile(re.escape(prefix) + r"([ _.\-\[(]*)([0-9]+(?:\.[0-9]+)?)([^0-9]*)")
    families: dict[tuple[str, str], list[tuple[float, str]]] = {}
    for key in keys:
        if isinstance(key, str) and (match := pattern.fullmatch(key)):
            families.setdefault((match[1], match[3]), []).append((float(match[2]), key))
    found, rival, *_ = [*sorted(map(sorted, families.values()), key=len, reverse=True), [], []]
    if rival and len(rival) == len(found):
        both = f"{found[0][1]!r} or {rival[0][1]!r}"
        raise ValueError(f"the array {prefix!r} could start at {both}; rename one set of columns")
    steps = [found[at][0] - found[at - 1][0] for at in range(1, len(found))]
    usual = sorted(steps)[(len(steps) - 1) // 2] if steps else 0
    for at, step in enumerate(steps):
        # Rounded frequencies, and bands that widen, step unevenly. A lost column leaves a hole.
        is_hole = step > 1.9 * usual and steps.count(usual) > len(steps) / 2
        if not step or (is_hole and (usual == 1 or steps.count(usual) == len(steps) - 1)):
            cause = "a column is missing between" if step else "the same number is in"
            pair = f"{found[at][1]!r} and {found[at + 1][1]!r}"
            raise ValueError(f"the array {prefix!r} is ragged: {cause} {pair}")
    if found and length and len(found) != length:
        ends = f"{found[0][1]!r} to {found[-1][1]!r}"
        raise ValueError(f"the array {prefix!r} has {len(found)} columns, {ends}, not {length}")
    return [key for _, key in found]


def with_arrays(part: Any, arrays: Iterable[tuple[str, int]]) -> dict[Any, Any]:
    """A copy, in which each array that is given by numbered keys is a list under their prefix."""
    gathered = dict(part)
    for prefix, length in arrays:
        if keys := numbered_keys(prefix, gathered, length):
            gathered[prefix] = [gathered[key] for key in keys]
    return gathered


def window_cells(name: str, given: Any, length: int, history: int) -> list[Any]:
    """An array's elements, or a reading and its earlier ones, with None for those not given."""
    given = given.tolist() if hasattr(given, "tolist") else given
    is_single = isinstance(given, (str, bytes)) or not hasattr(given, "__len__")
    cells = [given] if is_single else list(given)
    if length and len(cells) != length:
        raise ValueError(f"the array {name!r} has {len(cells)} elements, not {length}")
    return cells if length else (cells + [None] * (1 + history))[: 1 + history]


def read_window(name: str, given: Any, length: int, history: int) -> list[float]:
    cells = window_cells(name, given, length, history)
    return [cell if type(cell) is float else read_number(cell) for cell in cells]
