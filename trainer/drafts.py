"""Rules as a learner finds them, before their numbers are rounded and their inputs declared."""

from typing import NamedTuple

from .features import Feature

AT_MOST, ABOVE, AMONG, NOT_AMONG, ABSENT, PRESENT, OUTSIDE = range(7)
OPPOSITES = {AT_MOST: ABOVE, AMONG: NOT_AMONG, ABSENT: PRESENT}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}

# A threshold may lie anywhere from the first number up to, but not including, the second.
Gap = tuple[float, float]


class Limit(NamedTuple):
    feature: Feature
    kind: int
    gaps: tuple[Gap, ...] = ()
    """One for a bound, and two for `OUTSIDE`."""
    categories: tuple[int, ...] = ()
    or_missing: bool = False

    @property
    def cost(self) -> int:
        return max(len(self.gaps) + len(self.categories), 1) + self.or_missing


class DraftRule(NamedTuple):
    verdict: int
    limits: tuple[Limit, ...]

    @property
    def cost(self) -> int:
        return sum(limit.cost for limit in self.limits)


class Draft(NamedTuple):
    rules: list[DraftRule]
    otherwise: int
    checked: tuple[Feature, ...] = ()
    """Inputs in no rule, whose being listed or in range is the test."""

    def features(self) -> set[Feature]:
        return {limit.feature for rule in self.rules for limit in rule.limits} | set(self.checked)
