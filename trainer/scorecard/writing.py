"""Write a scorecard as a rule file, with each verdict's rules together and the weightiest first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...rulelang.model import Rule
from ..drafts import Limit
from ..lessons import Lesson, NothingToLearn, Proposal
from ..limits import conjunction, too_fine_for_float32
from ..names import Names


def write_rules(
    lesson: Lesson, rules: Sequence[Sequence[Limit]], points: np.ndarray, verdicts: Sequence[str]
) -> Proposal:
    """`points` has a row for the start and one for each rule, and a column for each verdict."""
    kept = [(rule, award) for rule, award in zip(rules, points[1:], strict=True) if award.any()]
    if not kept:
        raise NothingToLearn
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
    scorecard = replace(declared, policy="score", rules=tuple(written), start=listed(points[0]))
    return Proposal(scorecard, too_fine)
