"""Hold the escape rate under a bound, by the order statistic of bad parts that were set aside.

This is the umbrella algorithm of Tong, Feng and Li (2018), with a ladder in place of a score.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .confidence import upper_bound
from .features import Feature
from .judging import readings
from .labels import Labels
from .lessons import Proposal
from .settings import Settings
from .strictness import STEPS, Ladder

CONFIDENCE = 0.95
UNPROMISED = "WARNING: No escape rate is promised."
_FEWEST_TO_LEARN_FROM = 20
# With this many times the parts that a bound needs, the limit is already near its best place.
_PLENTY = 20
_GOOD_SHARE = 0.2


class _Aside(NamedTuple):
    held: np.ndarray
    """Whether each row is set aside. Groups stay whole."""
    witnesses: int
    """How many independent bad parts those are worth, or 0 if too few for a promise."""
    available: int
    """How many all rows are worth."""


def parts_needed(max_escape: float) -> int:
    """The fewest that show the rate, if none of them passes."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-max_escape))


def escapes_allowed(parts: int, max_escape: float) -> int:
    """The most that may pass; -1 if the parts are too few."""
    return int(np.sum(upper_bound(np.arange(parts), parts, CONFIDENCE) <= max_escape)) - 1


def under_bound(
    teach: Callable[[Sequence[Feature], Labels], Proposal],
    features: Sequence[Feature],
    labels: Labels,
    settings: Settings,
) -> Proposal:
    """The rules are not learned again from all rows, since the bound would not hold for those."""
    max_escape = float(settings.max_escape or 1)
    held, witnesses, available = _split(labels, max_escape, np.random.default_rng(settings.seed))
    known = [feature.rows(~held) for feature in features], labels.rows(~held)
    proposal, is_bad = teach(*known), labels.classes[held] > 0
    ladder = Ladder(proposal.rules, *known)
    aside = readings(proposal.rules, [feature.sampled(held) for feature in features])
    bad, good = int(is_bad.sum()), int(np.sum(~is_bad))
    allowed = escapes_allowed(witnesses, max_escape) * bad // witnesses if witnesses else 0
    step = operating_step(ladder, aside[:, is_bad], allowed)
    # Without a promise there is no ground for passing more parts than the learner did.
    step = step if witnesses else max(step, 0)
    passed, needed = ladder.passes(step, aside), parts_needed(max_escape)
    facts = {
        "max_escape": max_escape,
        "confidence": CONFIDENCE,
        "promised": True,
        "needed": needed + _FEWEST_TO_LEARN_FROM,
        "step": step,
        "bad": bad,
        "bad_passed": int(passed[is_bad].sum()),
        "good": good,
        "good_passed": int(passed[~is_bad].sum()),
    }
    counts = "{bad_passed:,} of {bad:,} bad ones and {good_passed:,} of {good:,} good ones"
    notes = [
        *proposal.notes,
        f"Of the parts set aside, these rules pass {counts.format_map(facts)}.",
    ]
    good_passed = ladder.good_passed(step)
    if 2 * good_passed < ladder.is_good.sum():
        notes.append("WARNING: To pass so few bad parts, the rules reject most good ones.")
    bounded = proposal._replace(
        rules=ladder.at(step),
        notes=[*notes, _promise(max_escape)],
        curves={**proposal.curves, "escape_bound": facts},
        alternatives=(),
    )
    if facts["bad_passed"] > allowed or not good_passed:
        flaw = f"These rules cannot keep escapes under {_percent(max_escape)} and still pass a part"
        failed = bounded._replace(flaw=f"{flaw}; allow more, or try another method.")
        return without_promise(failed, "The bound is out of reach.")
    if witnesses:
        return bounded
    need = f"{needed:,} independent bad parts set aside and {facts['needed']:,} in all"
    have = "there are" if labels.groups is None else "the groups here are worth"
    have = "the stretches of bad rows here are worth" if labels.goes_forward else have
    return without_promise(
        bounded, f"To show {_percent(max_escape)} takes {need}; {have} {available:,}."
    )


def without_promise(proposal: Proposal, cause: str) -> Proposal:
    """Take back the promise, if one was made."""
    facts = proposal.curves.get("escape_bound")
    if not facts or not facts["promised"]:
        return proposal
    promise = _promise(facts["max_escape"])
    return proposal._replace(
        notes=[f"{UNPROMISED} {cause}" if note == promise else note for note in proposal.notes],
        curves={**proposal.curves, "escape_bound": facts | {"promised": False}},
    )


def operating_step(ladder: Ladder, bad: np.ndarray, allowed: int) -> int:
    """The laxest step that passes no more of the bad rows, if being lax saves any good part."""
    steps = range(-STEPS, STEPS)
    step = bisect_left(steps, True, key=lambda s: ladder.passes(s, bad).sum() <= allowed) - STEPS
    if step >= 0:
        return step
    most = ladder.good_passed(step)
    return -bisect_left(range(-step), True, key=lambda s: ladder.good_passed(-s) >= most)


def _promise(max_escape: float) -> str:
    return f"The escape rate is at most {_percent(max_escape)}, with {CONFIDENCE:.0%} confidence."


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def _split(labels: Labels, max_escape: float, random: np.random.Generator) -> _Aside:
    """A group's rows may all pass or fail together, so groups count by Kish's effective number.

    So may a stretch of bad rows in time. The last ones are set aside, with all that follows them.
    """
    units = np.arange(len(labels.classes)) if labels.groups is None else labels.groups
    order = random.permutation(np.unique(units))
    if labels.goes_forward:
        units = np.cumsum(np.diff(labels.classes > 0, prepend=False))
        order = np.unique(units)[::-1]
    bad_rows = np.bincount(units, labels.classes > 0)[order]
    flawed, sound, sizes = order[bad_rows > 0], order[bad_rows == 0], bad_rows[bad_rows > 0]
    worths = sizes.cumsum() ** 2 // (sizes**2).cumsum()
    available, needed = int(worths[-1:].sum()), parts_needed(max_escape)
    wanted = min(available // 2, available - _FEWEST_TO_LEARN_FROM, _PLENTY * needed)
    count = 1 + int(np.argmax(np.append(worths, np.inf) >= max(wanted, needed)))
    is_enough = sizes[count:].sum() >= _FEWEST_TO_LEARN_FROM
    aside = (
        flawed[: count if is_enough else len(flawed) // 3],
        sound[: int(_GOOD_SHARE * len(sound))],
    )
    held = np.isin(units, np.concatenate(aside))
    if labels.goes_forward:
        held = units >= aside[0].min(initial=len(units) + 1)
    if labels.classes[~held].all():
        return _Aside(np.zeros_like(held), 0, available)
    return _Aside(held, int(worths[count - 1]) if is_enough else 0, available)
