"""Hold the escape rate under a bound, by the order statistic of bad parts that were set aside.

This is the umbrella algorithm of Tong, Feng and Li (2018), with a ladder in place of a score.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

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


class Split(NamedTuple):
    fitted: np.ndarray
    """The rows to learn from."""
    witnesses: np.ndarray
    """Bad rows that are not among them, nor in a group with any."""
    bad_units: int
    """How many bad parts there are, or groups with some."""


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
    fitted, witnesses, units = _split(labels, max_escape, np.random.default_rng(settings.seed))
    known = [feature.rows(fitted) for feature in features], labels.rows(fitted)
    proposal, needed = teach(*known), parts_needed(max_escape)
    ladder = Ladder(proposal.rules, *known)
    bad = readings(proposal.rules, [feature.sampled(witnesses) for feature in features])
    is_shown = _is_enough(units, max_escape)
    allowed = max(escapes_allowed(len(witnesses), max_escape), 0)
    step = operating_step(ladder, bad, allowed)
    # Without a promise there is no ground for passing more parts than the learner did.
    step = step if is_shown else max(step, 0)
    escaped = int(ladder.passes(step, bad).sum())
    facts: dict[str, Any] = {
        "max_escape": max_escape,
        "confidence": CONFIDENCE,
        "promised": is_shown and escaped <= allowed,
        "set_aside": len(witnesses),
        "escaped": escaped,
        "needed": needed + _FEWEST_TO_LEARN_FROM,
        "step": step,
    }
    unit = "bad parts" if labels.groups is None else "groups with bad parts"
    rate, flaw = f"{100 * max_escape:.6g}%", proposal.flaw
    counts = f"{escaped:,} of {len(witnesses):,} bad parts that were set aside"
    notes = [f"The escape rate is at most {rate}, with {CONFIDENCE:.0%} confidence: {counts} pass."]
    if not is_shown:
        need = f"To show {rate} takes {needed:,} {unit} set aside and {facts['needed']:,} in all"
        notes = [f"{UNPROMISED} {need}; there are {units:,}."]
        notes += [f"The limits were set so that {counts} pass."] * bool(len(witnesses))
    elif escaped > allowed:
        advice = "try --method scorecard"
        notes, flaw = [], f"At their strictest these rules pass {counts}, over {rate}; {advice}."
    if 2 * ladder.good_passed(step) < ladder.good_rows:
        notes.append("WARNING: To pass so few bad parts, the rules reject most good ones.")
    return proposal._replace(
        rules=ladder.at(step),
        notes=[*proposal.notes, *notes],
        curves={**proposal.curves, "escape_bound": facts},
        flaw=flaw,
        alternatives=(),
    )


def operating_step(ladder: Ladder, bad: np.ndarray, allowed: int) -> int:
    """The laxest step that passes no more of the bad rows, if being lax saves any good part."""
    steps = range(-STEPS, STEPS)
    step = bisect_left(steps, True, key=lambda s: ladder.passes(s, bad).sum() <= allowed) - STEPS
    if step >= 0:
        return step
    most = ladder.good_passed(step)
    return -bisect_left(range(-step), True, key=lambda s: ladder.good_passed(-s) >= most)


def _is_enough(units: int, max_escape: float) -> bool:
    return units >= parts_needed(max_escape) + _FEWEST_TO_LEARN_FROM


def _split(labels: Labels, max_escape: float, random: np.random.Generator) -> Split:
    """The rows of a group are not independent, so for a promise each group is one witness."""
    bad = random.permutation(np.flatnonzero(labels.classes > 0))
    units = np.arange(len(labels.classes)) if labels.groups is None else labels.groups
    singles = random.permutation(bad[np.unique(units[bad], return_index=True)[1]])
    needed, is_enough = parts_needed(max_escape), _is_enough(len(singles), max_escape)
    count = max(needed * is_enough, min(len(singles) // (2 if is_enough else 3), _PLENTY * needed))
    fitted = ~np.isin(units, units[singles[:count]])
    if not (fitted & (labels.classes == 0)).any():
        return Split(np.ones_like(fitted), singles[:0], 0)
    return Split(fitted, singles[:count] if is_enough else bad[~fitted[bad]], len(singles))
