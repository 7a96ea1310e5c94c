"""Checks of single words and numbers, wherever they stand."""

import math
from collections.abc import Collection, Iterable
from itertools import pairwise

from ..errors import Mistake, listing, suggest
from ..limits import MAX_ITEMS
from ..model import RuleSet
from ..numbers import round_to


def check_known(kind: str, word: str, known: Collection[str]) -> None:
    if word not in known:
        advice = suggest(word, known, f"choose from {listing(known)}")
        raise Mistake(f"unknown {kind} {word!r}; {advice}", word)


def check_distinct(kind: str, words: Iterable[str]) -> None:
    seen: set[str] = set()
    for word in words:
        if word in seen:
            raise Mistake(f"the {kind} {word!r} is given twice; rename or remove one", word)
        seen.add(word)


def check_labels(kind: str, labels: tuple[str, ...]) -> None:
    if len(labels) > MAX_ITEMS:
        message = f"this {kind} is one too many; a list holds at most {MAX_ITEMS:,}"
        raise Mistake(message, labels[MAX_ITEMS])
    check_distinct(kind, labels)
    for label in labels:
        # Cells are read without their outer spaces, so such a label could never be matched.
        if not label or label != label.strip():
            raise Mistake(f"a {kind} cannot be empty or have spaces at its ends", label)


def check_number(rules: RuleSet, value: float) -> None:
    precision = rules.precision
    rounded = round_to(precision, value)
    if math.isinf(rounded) or (rounded == 0 and value != 0):
        size = "small" if rounded == 0 else "large"
        advice = "change the unit" if math.isinf(value) else "add the line 'precision float64'"
        raise Mistake(f"this number is too {size} for {precision}; {advice}", value)


def check_ascending(rules: RuleSet, values: tuple[float, ...]) -> None:
    for value in values:
        check_number(rules, value)
    for lower, upper in pairwise(values):
        if upper < lower:
            raise Mistake("these numbers must not decrease; put the smaller first", upper)


def check_fraction(rules: RuleSet, keyword: str, value: float, allowed: bool) -> None:
    if not allowed:
        message = f"{keyword!r} belongs in a rule under 'decide strongest'; remove it"
        raise Mistake(message, value)
    if not 0 < value <= 1:
        raise Mistake(f"a {keyword} must be above 0 and at most 1", value)
    check_number(rules, value)
