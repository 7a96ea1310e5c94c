"""The rows that every artifact is run on."""

from typing import Any, NamedTuple

import numpy as np

from ..codegen.samples import random_rows, with_neighbours
from ..rulelang import RuleSet
from ..rulelang.model import Input
from ..runtime import Model
from ..runtime.blocks import blocks
from ..runtime.evaluator import input_range
from .boundaries import straddle
from .witnesses import Witnesses, find_witnesses

_RANDOM_ROWS = 4096
_BOUNDARY_ROWS = 512
_ROWS_PER_FAULT = 4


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
    chance = random_rows(rules, _RANDOM_ROWS, random)
    data = chance[:0] if table is None else np.concatenate([b.T for b in blocks(rules, table)])
    pool = np.concatenate([chance, data[random.permutation(len(data))[:_RANDOM_ROWS]]])
    witnesses = find_witnesses(model, pool, random)
    pool = np.concatenate([witnesses.rows, pool])
    bases = _sound_rows(model, pool)
    made = [
        witnesses.rows,
        *_verdict_boundaries(model, pool, random),
        *(_faulty_rows(rules, index, bases) for index in range(len(rules.inputs))),
        _extreme_rows(rules, chance, random),
        chance,
    ]
    return Rows(np.concatenate([*made, data]), len(data), witnesses, data if len(data) else chance)


def _sound_rows(model: Model, pool: np.ndarray) -> np.ndarray:
    """A few rows with different verdicts, on which a missed fault would show."""
    results = model.evaluate(pool)
    sound = np.flatnonzero(results.fault < 0)
    decided = sound[results.verdict[sound] >= 0]
    distinct = decided[np.unique(results.verdict[decided], return_index=True)[1]]
    return pool[np.concatenate([distinct, decided, sound, [0]])[:_ROWS_PER_FAULT]]


def _hostile_values(rules: RuleSet, item: Input) -> np.ndarray:
    limits = np.finfo(rules.precision)
    edges = np.array([*input_range(rules, item), item.default_reading or 0], rules.precision)
    others = [np.nan, -np.nan, np.inf, -np.inf, limits.max, limits.min, limits.tiny, 0, -0.0, -1]
    others += [0.5, 1, len(item.categories)]
    return np.concatenate([with_neighbours(edges), np.array(others, rules.precision)])


def _faulty_rows(rules: RuleSet, index: int, bases: np.ndarray) -> np.ndarray:
    values = _hostile_values(rules, rules.inputs[index])
    rows = bases.repeat(len(values), axis=0)
    rows[:, index] = np.tile(values, len(bases))
    return rows


def _extreme_rows(rules: RuleSet, chance: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """About two hostile values a row: these overflow `let`s and show which fault is named."""
    rows = chance[: len(chance) // 2].copy()
    for item, column in zip(rules.inputs, rows.T, strict=True):
        hit = random.random(len(rows)) < min(0.5, 2 / len(rules.inputs))
        column[hit] = random.choice(_hostile_values(rules, item), hit.sum())
    return rows


def _verdict_boundaries(
    model: Model, pool: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Adjacent rows with different verdicts, where one wrong rounding changes the verdict."""
    rows = pool[random.integers(len(pool), size=16 * _BOUNDARY_ROWS)]
    moved = random.integers(pool.shape[1], size=len(rows))
    far = pool[random.integers(len(pool), size=len(rows)), moved]
    ends = rows.copy()
    ends[np.arange(len(rows)), moved] = far

    def verdicts(table: np.ndarray) -> np.ndarray:
        return model.evaluate(table).verdict

    crossing = np.flatnonzero(verdicts(rows) != verdicts(ends))[:_BOUNDARY_ROWS]
    return straddle(rows[crossing], moved[crossing], far[crossing], verdicts)
