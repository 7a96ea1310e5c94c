"""Write a scorecard as a rule file, with each verdict's rules together and the weightiest first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...rulelang.model import Rule
from ..drafts import OPPOSITES, Limit
from ..lessons import Lesson, NothingToLearn, Proposal
from ..limits import conjunction, too_fine_for_float32
from ..names import Names
from .points import with_most_zeros


def write_rules(
    lesson: Lesson, rules: Sequence[Sequence[Limit]], points: np.ndarray, verdicts: Sequence[str]
) -> Proposal:
    """`points` has a row for the start and one for each rule, and a column for each verdict."""
    start, kept = _merged(rules, points)
    if not kept:
        raise NothingToLearn
    if len(verdicts) < len(lesson.verdicts):
        # A verdict that no row has stays at 0, so the others must always be above that.
        start = start + 1 - (start + sum(award.clip(max=0) for _, award in kept)).min()
    kept.sort(key=lambda pair: (abs(pair[1]).argmax(), -abs(pair[1]).max()))
    limits = [limit for rule, _ in kept for limit in rule]
    too_fine = too_fine_for_float32(limits)
    declared = lesson.declare({limit.feature for limit in limits}, lesson.precision(too_fine))

    def listed(award: np.ndarray) -> tuple[tuple[str, int], ...]:
        order = np.argsort(-abs(award), kind="stable")[: np.count_nonzero(award)]
        return tuple((verdicts[int(index)], award.item(index)) for index in order)

    names, written = Names(), []
    for rule, award in kept:
        (verdict, most), *_ = listed(award)
        name = names.numbered(verdict if most > 0 else f"not {verdict}")
        written.append(Rule(name, conjunction(rule, declared.precision), points=listed(award)))
    scorecard = replace(declared, policy="score", rules=tuple(written), start=listed(start))
    return Proposal(scorecard, too_fine)


def _merged(
    rules: Sequence[Sequence[Limit]], points: np.ndarray
) -> tuple[np.ndarray, list[tuple[tuple[Limit, ...], np.ndarray]]]:
    """The start and the rules that give points, once equal and opposite rules are one."""
    start, awards = points[0], {}
    for rule, award in zip(rules, points[1:], strict=True):
        limits, (first, *others) = tuple(rule), rule
        opposite = (first._replace(kind=OPPOSITES[first.kind]),)
        if not others and not first.feature.optional and opposite in awards:
            start, limits, award = start + award, opposite, -award
        awards[limits] = with_most_zeros(awards.get(limits, 0) + award)
    return start, [(limits, award) for limits, award in awards.items() if award.any()]
