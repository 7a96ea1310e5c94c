"""The rows that every artifact is run on."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..review.boundaries import crossings
from ..rulelang import RuleSet
from ..rulelang.layout import checked_spans
from ..runtime import Model, Results
from ..runtime.blocks import blocks
from ..runtime.samples import hostile_values, random_rows
from ..runtime.stretches import Stretches
from .lines import single_line_rows
from .witnesses import Witnesses, find_witnesses

_RANDOM_ROWS = 4096
_BOUNDARY_ROWS = 512
_ROWS_PER_FAULT = 4
# Wider rows than this are tried in smaller numbers.
_FULL_WIDTH = 512


class Rows(NamedTuple):
    readings: np.ndarray
    """Those made here come first, and the user's last."""
    from_data: int
    witnesses: Witnesses
    typical: np.ndarray
    """The user's rows or, without any, the random ones."""


@np.errstate(all="ignore")
def verification_rows(model: Model, table: Any = None) -> Rows:
    rules, random = model.rules, np.random.default_rng(0)
    stretches = Stretches(rules)
    share = 1 if stretches.are_single else min(_FULL_WIDTH / rules.width, 1)
    count, spread = max(int(share * _RANDOM_ROWS), 16), stretches.spread
    chance = random_rows(rules, count, random)
    data = spread(chance[:0])
    if table is not None:
        data = np.concatenate([block.T for block in blocks(rules, table)])
    pool = np.concatenate([chance, stretches.means(data[random.permutation(len(data))[:count]])])
    witnesses = find_witnesses(model, stretches, pool, random)
    pool = np.concatenate([witnesses.rows, pool])
    bases = _sound_rows(model.evaluate(spread(pool)), pool)
    faulty = _faulty_rows(rules, stretches, bases)
    made = [
        witnesses.rows,
        *_verdict_boundaries(model, stretches, pool, max(int(share * _BOUNDARY_ROWS), 4), random),
        *faulty,
        _extreme_rows(rules, stretches, chance, random),
        chance,
    ]
    witnesses, chance = witnesses._replace(rows=spread(witnesses.rows)), spread(chance)
    lines = single_line_rows(model, spread(bases), witnesses.rows, chance, random)
    readings = np.concatenate([*map(spread, made), *lines, data])
    return Rows(readings, len(data), witnesses, data if len(data) else chance)


def _sound_rows(results: Results, pool: np.ndarray) -> np.ndarray:
    """A few rows with different verdicts, on which a missed fault would show."""
    sound = np.flatnonzero(results.fault < 0)
    decided = sound[results.verdict[sound] >= 0]
    distinct = decided[np.unique(results.verdict[decided], return_index=True)[1]]
    return pool[np.concatenate([distinct, decided, sound, [0]])[:_ROWS_PER_FAULT]]


def _faulty_rows(rules: RuleSet, stretches: Stretches, bases: np.ndarray) -> Iterator[np.ndarray]:
    """Each input gets each hostile value. Very many inputs take the bases in turn, not all each."""
    spans, count = checked_spans(rules), len(bases) if len(rules.inputs) <= _FULL_WIDTH else 1
    for number, item in enumerate(rules.inputs):
        values = hostile_values(rules, item)
        values = np.unique(values.view(f"u{values.itemsize}")).view(values.dtype)
        in_use = spans.get(item.name) or [rules.span_of(item)]
        rows = np.roll(bases, number, axis=0)[:count].repeat(len(values), axis=0)
        rows[:, stretches.within(in_use[0])[0]] = np.tile(values, count)
        yield rows


def _extreme_rows(
    rules: RuleSet, stretches: Stretches, chance: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """About two hostile values a row: these overflow `let`s and show which fault is named."""
    rows = chance[: len(chance) // 2].copy()
    for item, column in zip(stretches.inputs, rows.T, strict=True):
        hit = random.random(len(rows)) < min(0.5, 2 / len(stretches.inputs))
        column[hit] = random.choice(hostile_values(rules, item), hit.sum())
    return rows


def _verdict_boundaries(
    model: Model, stretches: Stretches, pool: np.ndarray, most: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Adjacent rows with different verdicts, where one wrong rounding changes the verdict."""

    def verdicts(table: np.ndarray) -> np.ndarray:
        return model.evaluate(stretches.spread(table)).verdict

    return crossings(pool, most, random, verdicts)
