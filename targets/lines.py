"""Rows in which single readings of an array or a history stand out from their neighbours."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..rulelang.layout import checked_spans, excerpts, span
from ..rulelang.model import Band
from ..runtime import Model
from ..runtime.evaluator import input_range
from .probes import same_bits

_INNER_FAULTS, _SPIKED_ROWS = 8, 3


def single_line_rows(
    model: Model,
    sound: np.ndarray,
    telling: np.ndarray,
    chance: np.ndarray,
    random: np.random.Generator,
) -> Iterator[np.ndarray]:
    """They show a loop that starts or ends one reading off, or adds in another order."""
    rules = model.rules
    ranges = {i.name: np.array(input_range(rules, i), rules.precision) for i in rules.inputs}
    for name, spans in checked_spans(rules).items():
        beyond = np.nextafter(ranges[name], np.array([-np.inf, np.inf], rules.precision))
        for read in spans:
            inner = random.choice(read, min(len(read), _INNER_FAULTS // len(spans)), replace=False)
            for fault in (np.nan, *beyond):
                yield _changed(sound[:1], [*_edges(read), *inner], fault)
    candidates = np.concatenate([telling, sound])
    for band in excerpts(rules):
        if isinstance(band, Band) and band.function in ("min", "max"):
            read, spike = span(rules, band), ranges[band.subject][int(band.function == "max")]
            moved = _differ(model, candidates, _changed(candidates, read[:1], spike))
            yield _changed(candidates[moved][:_SPIKED_ROWS], _edges(read), spike)
    if rules.arrays:
        rough = chance[: len(chance) // 2].copy()
        for item in rules.arrays:
            lines = rough[:, rules.positions[item.name] :][:, : item.length]
            lines *= 0.5 + random.random(lines.shape, np.float32)
            lines.clip(*ranges[item.name], out=lines)
        yield rough


def _edges(read: range) -> list[int]:
    return [read.start - 1, read.start, read.stop - 1, read.stop]


def _changed(rows: np.ndarray, positions: Sequence[int], value: float) -> np.ndarray:
    """Each row once for each position, with the value there."""
    positions = [position for position in positions if 0 <= position < rows.shape[1]]
    changed = rows.repeat(len(positions), axis=0)
    changed[np.arange(len(changed)), positions * len(rows)] = value
    return changed


def _differ(model: Model, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    one, other = (np.column_stack(model.evaluate(table)) for table in (rows, others))
    return ~same_bits(one, other).all(axis=1)
