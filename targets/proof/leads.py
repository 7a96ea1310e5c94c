"""Turn the solver's solution into real rows.

The solver sets a `let` to any value that it likes. Real rows are sought by moving one of the
readings behind that `let` until it has the value.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ...review.boundaries import straddle
from ...review.deadline import Deadline
from ...rulelang import RuleSet
from ...rulelang.model import Let
from ...runtime.algebra import OnColumns
from ...runtime.evaluator import input_range
from ...runtime.samples import random_rows
from ...runtime.stretches import Stretches
from ..probes import ForcingEvaluator

_TRIES, _SPIKES, _MOST_READINGS = 256, 4096, 2_000_000


@np.errstate(all="ignore")
def rows_near(
    rules: RuleSet, lead: np.ndarray, wanted: Sequence[float], deadline: Deadline
) -> np.ndarray:
    """`wanted` has the solver's value for each input and `let`.

    The solver is fond of numbers like 1e-44, so rows with the fewest of its readings come first.
    """
    stretches, random = Stretches(rules), np.random.default_rng(0)
    drawn = _drawn(rules, _TRIES)
    is_kept = random.random((len(drawn), len(stretches.starts))) < random.random((len(drawn), 1))
    mixed = np.where(stretches.spread(is_kept[np.argsort(is_kept.sum(axis=1))]), lead, drawn)
    return np.concatenate([mixed, lead[None], *_aimed(rules, lead, wanted, deadline)])


@np.errstate(all="ignore")
def rows_at(rules: RuleSet, numbers: Collection[float]) -> np.ndarray:
    """Rows with one of the numbers, or an end of `valid`, on one line of an input or on all."""
    rows, random = _drawn(rules, _SPIKES), np.random.default_rng(0)
    for row, owner in zip(rows, random.integers(len(rules.inputs), size=len(rows)), strict=True):
        item, kind = rules.inputs[owner], random.random()
        span = rules.span_of(item)
        lines = span if kind < 0.25 else random.choice(span)
        row[lines] = random.choice(
            input_range(rules, item) if kind > 0.6 or not numbers else list(numbers)
        )
    return rows


def _drawn(rules: RuleSet, most: int) -> np.ndarray:
    count = int(np.clip(_MOST_READINGS // rules.width, 2, most))
    return Stretches(rules).spread(random_rows(rules, count, np.random.default_rng(0)))


def _aimed(
    rules: RuleSet, lead: np.ndarray, wanted: Sequence[float], deadline: Deadline
) -> Iterator[np.ndarray]:
    stretches, random = Stretches(rules), np.random.default_rng(0)
    evaluator = ForcingEvaluator(rules, OnColumns(rules.precision))
    tries = int(np.clip(_MOST_READINGS // (rules.width * max(len(rules.lets), 1)), 4, _TRIES))
    ends = np.array([input_range(rules, item) for item in stretches.inputs], rules.precision)
    each, so_far = np.arange(tries), lead[stretches.starts][None].repeat(tries, axis=0)
    for slot, sources in enumerate(stretches.sources()):
        if not (isinstance(rules.values[slot], Let) and sources and np.isfinite(wanted[slot])):
            continue

        def side(rows: np.ndarray, slot: int = slot) -> np.ndarray:
            deadline.check()
            values = evaluator.some_values(stretches.readings(rows.T), [slot])
            return np.broadcast_to(values[slot] < wanted[slot], tries)

        # A step of one reading often skips the value, so the others take many places too.
        rows, drawn = so_far.copy(), random_rows(rules, 2 * tries, random)
        redrawn = random.random((tries, len(sources))) < random.choice([0, 0.3, 1], (tries, 1))
        rows[:, sources] = np.where(redrawn, drawn[:tries, sources], rows[:, sources])
        moved = random.choice(sources, tries)
        far = np.where(each % 2, drawn[tries + each, moved], ends[moved, each // 2 % 2])
        before, after = straddle(rows, moved, far, side)
        crossed = side(before) != side(after)
        so_far = np.where(crossed[:, None], np.where(side(before)[:, None], after, before), so_far)
        yield stretches.spread(np.concatenate([before, after, so_far]))
