"""The network's loss, its gradient, and descent along it.

The strengths are those of `decide strongest`, with one extension: a flank goes on falling below
zero, down to -1. A rule with a negative strength does not fire, so every verdict is the same, but
a row that just misses a rule can now pull it closer.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel, vectorised

# A row has no loss once its own class leads every other by this much strength.
MARGIN = 0.5
# Beyond this shortfall the loss grows only in proportion, so that wrong labels do little harm.
_KNEE = 1.0
BLOCK = 256
_RATE = 0.05
# Flanks wider than this many spreads are hardly charged for their steepness.
_WIDE = 4.0

_kernel, _part = vectorised(), vectorised(inline="always")
_ZERO, _ONE, _HALF = np.float32(0), np.float32(1), np.float32(0.5)


class Rows(NamedTuple):
    columns: np.ndarray
    """Standardised readings, one row of float32 for each column. NaN is missing."""
    classes: np.ndarray
    weights: np.ndarray
    floors: np.ndarray
    """Each class's score if none of its rules fires: 0 for `otherwise`, and -1 for the rest."""


class Wiring(NamedTuple):
    """Where each part of the network finds its numbers in one vector of parameters."""

    flanks: np.ndarray
    """For each flank: its column, foot and top."""
    entries: np.ndarray
    """For each flank of each rule: the flank, and its condition's weight or else -1."""
    units: np.ndarray
    """For each rule: its first entry, the one after its last, its class and its certainty."""


class Bounds(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    pairs: np.ndarray
    """Parameters of which the first must not pass the second."""


@kernel(inline="always")
def _shortfall_loss(lead: np.float32) -> tuple[np.float32, np.float32]:
    """Huber's loss of what a lead lacks of the margin, and its slope."""
    lack = np.float32(MARGIN) - lead
    lack = lack if lack > _ZERO else _ZERO
    slope = lack if lack < np.float32(_KNEE) else np.float32(_KNEE)
    return slope * (lack - _HALF * slope), slope


@_part
def _work_space(rows: Rows, wiring: Wiring) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        np.empty((len(wiring.flanks), BLOCK), np.float32),
        np.empty((4, max(len(wiring.units), 2), BLOCK), np.float32),
        np.empty((2, len(rows.floors), BLOCK), np.float32),
    )


@_part
def _forward(
    rows: Rows, wiring: Wiring, parameters: np.ndarray, start: int, count: int, space: tuple
) -> float:
    """The loss of a block of rows. Leaves every degree, strength and score in `space`."""
    degrees, by_rule, by_class = space
    for flank in range(len(wiring.flanks)):
        column, foot, top = wiring.flanks[flank]
        x, degree = rows.columns[column, start : start + count], degrees[flank]
        origin = np.float32(parameters[foot])
        slope = np.float32(1 / (parameters[top] - parameters[foot]))
        for row in range(count):
            value = (x[row] - origin) * slope
            value = _ONE if value > _ONE else value
            degree[row] = -_ONE if value < -_ONE else value
    for verdict in range(len(rows.floors)):
        by_class[0, verdict, :] = rows.floors[verdict]
    for unit in range(len(wiring.units)):
        first, last, verdict, certainty = wiring.units[unit]
        least, share, strength = by_rule[0, unit], by_rule[1, unit], by_rule[2, unit]
        least[:], share[:], all_weights = _ONE, _ZERO, 0.0
        for entry in range(first, last):
            degree, index = degrees[wiring.entries[entry, 0]], wiring.entries[entry, 1]
            weight = np.float32(parameters[index] if index >= 0 else 0.0)
            all_weights += weight
            for row in range(count):
                value = degree[row]
                least[row] = value if value < least[row] else least[row]
                share[row] += weight if value == value else _ZERO
        whole, sureness = np.float32(1 / all_weights), np.float32(parameters[certainty])
        score = by_class[0, verdict]
        for row in range(count):
            share[row] *= whole
            value = least[row] * share[row] * sureness
            value = value if share[row] > _ZERO else -_ONE
            strength[row] = value
            score[row] = value if value > score[row] else score[row]
    return _class_losses(rows, start, count, by_class[0], by_class[1], by_rule[3])


@_part
def _class_losses(
    rows: Rows, start: int, count: int, scores: np.ndarray, slopes: np.ndarray, spare: np.ndarray
) -> float:
    """Each rival of a row's class adds a loss. `slopes` gets its gradient by each score."""
    classes, weights = rows.classes[start : start + count], rows.weights[start : start + count]
    own, pull, loss = spare[0], spare[1], _ZERO
    for row in range(count):
        own[row], pull[row] = scores[classes[row], row], _ZERO
    for verdict in range(len(scores)):
        score, slope = scores[verdict], slopes[verdict]
        for row in range(count):
            weight = weights[row] if classes[row] != verdict else _ZERO
            value, steepness = _shortfall_loss(own[row] - score[row])
            loss += weight * value
            slope[row] = weight * steepness
            pull[row] += slope[row]
    for row in range(count):
        slopes[classes[row], row] = -pull[row]
    return float(loss)


@_part
def _backward(
    wiring: Wiring, parameters: np.ndarray, count: int, space: tuple, gradient: np.ndarray
) -> None:
    """Only a class's strongest rule, and only that rule's least degree, pass the gradient on."""
    degrees, by_rule, by_class = space
    passed = by_rule[3, 0]
    for unit in range(len(wiring.units)):
        first, last, verdict, certainty = wiring.units[unit]
        least, share, strength = by_rule[0, unit], by_rule[1, unit], by_rule[2, unit]
        score, slope = by_class[0, verdict], by_class[1, verdict]
        by_certainty = _ZERO
        for row in range(count):
            wins = (strength[row] == score[row]) & (share[row] > _ZERO)
            passed[row] = slope[row] if wins else _ZERO
            by_certainty += passed[row] * least[row] * share[row]
        gradient[certainty] += by_certainty
        sureness, all_weights = parameters[certainty], 0.0
        for entry in range(first, last):
            index = wiring.entries[entry, 1]
            all_weights += parameters[index] if index >= 0 else 0.0
        for entry in range(first, last):
            flank, weight = wiring.entries[entry]
            degree, by_degree, moment, by_known = degrees[flank], _ZERO, _ZERO, _ZERO
            for row in range(count):
                value, through = degree[row], passed[row] * share[row]
                decides = (value == least[row]) & (abs(value) < _ONE)
                through = through if decides else _ZERO
                by_degree += through
                moment += through * least[row]
                known = _ONE if value == value else _ZERO
                by_known += passed[row] * least[row] * (known - share[row])
            _, foot, top = wiring.flanks[flank]
            per_width = sureness / (parameters[top] - parameters[foot])
            gradient[foot] += (moment - by_degree) * per_width
            gradient[top] -= moment * per_width
            if weight >= 0:
                gradient[weight] += by_known * sureness / all_weights


@kernel()
def score_gains(
    classes: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    verdict: int,
    before: np.ndarray,
    after: np.ndarray,
) -> np.ndarray:
    """What each row's loss falls by if one class's score goes from `before` to `after`."""
    gains = np.zeros(len(classes))
    for row in np.flatnonzero(before != after):
        if classes[row] != verdict:
            own = scores[classes[row], row]
            gains[row] = (
                _shortfall_loss(own - before[row])[0] - _shortfall_loss(own - after[row])[0]
            )
            continue
        for rival in range(len(scores)):
            if rival != verdict:
                gains[row] += _shortfall_loss(before[row] - scores[rival, row])[0]
                gains[row] -= _shortfall_loss(after[row] - scores[rival, row])[0]
    return gains * weights


@_part
def steepness(wiring: Wiring, parameters: np.ndarray, toll: float, gradient: np.ndarray) -> float:
    """The charge for steep flanks, which keeps a boundary in the middle between the classes."""
    charge = 0.0
    for _, foot, top in wiring.flanks:
        width = parameters[top] - parameters[foot]
        charge += toll * np.log1p(_WIDE / abs(width))
        slope = -toll * _WIDE / (width * (abs(width) + _WIDE))
        gradient[top] += slope
        gradient[foot] -= slope
    return float(charge)


@_kernel
def evaluate(
    rows: Rows, wiring: Wiring, parameters: np.ndarray, strengths: np.ndarray, gradient: np.ndarray
) -> float:
    """The loss of all rows. Fills `strengths` and adds to `gradient`, unless they are empty."""
    space, loss = _work_space(rows, wiring), 0.0
    for start in range(0, len(rows.classes), BLOCK):
        count = min(BLOCK, len(rows.classes) - start)
        loss += _forward(rows, wiring, parameters, start, count, space)
        for unit in range(len(strengths)):
            for row in range(count):
                strengths[unit, start + row] = space[1][2, unit, row]
        if len(gradient):
            _backward(wiring, parameters, count, space, gradient)
    return loss


@_kernel
def descend(
    rows: Rows,
    wiring: Wiring,
    bounds: Bounds,
    parameters: np.ndarray,
    toll: float,
    steps: int,
    blocks_per_step: int,
) -> None:
    """Adam (Kingma and Ba 2015), in place. A corner's step is a share of its flank's width."""
    space, size = _work_space(rows, wiring), len(parameters)
    gradient, mean, square = np.zeros(size), np.zeros(size), np.zeros(size)
    reach, length = np.empty(size), len(rows.classes)
    blocks = -(-length // BLOCK)
    count, blocks_per_step = length // blocks, min(blocks_per_step, blocks)
    for step in range(steps):
        gradient[:] = 0
        for block in range(step * blocks_per_step, (step + 1) * blocks_per_step):
            _forward(rows, wiring, parameters, block % blocks * count, count, space)
            _backward(wiring, parameters, count, space, gradient)
        steepness(wiring, parameters, toll * blocks_per_step / blocks, gradient)
        reach[:] = _HALF
        for _, foot, top in wiring.flanks:
            reach[foot] = reach[top] = np.inf
        for _, foot, top in wiring.flanks:
            width = abs(parameters[top] - parameters[foot])
            reach[foot], reach[top] = min(reach[foot], width), min(reach[top], width)
        rate = _RATE * min(1.0, 2 * (1 - step / steps)) * np.sqrt(1 - 0.99 ** (step + 1))
        rate /= 1 - 0.8 ** (step + 1)
        for index in range(size):
            scaled = gradient[index] * reach[index]
            mean[index] += 0.2 * (scaled - mean[index])
            square[index] += 0.01 * (scaled * scaled - square[index])
            change = rate * mean[index] / (np.sqrt(square[index]) + 1e-9)
            gradient[index] = reach[index] * min(max(change, -0.2), 0.2)
        _move(parameters, gradient, bounds, wiring.flanks)


@_part
def _move(parameters: np.ndarray, change: np.ndarray, bounds: Bounds, flanks: np.ndarray) -> None:
    """Parameters that would pass each other move together, or failing that stay where they are."""
    moved = np.minimum(np.maximum(parameters - change, bounds.low), bounds.high)
    for first, second in bounds.pairs:
        if moved[first] > moved[second]:
            low = max(bounds.low[first], bounds.low[second])
            high = min(bounds.high[first], bounds.high[second])
            moved[first] = moved[second] = min(max((moved[first] + moved[second]) / 2, low), high)
    settled = False
    while not settled:
        settled = True
        for first, second in bounds.pairs:
            if moved[first] > moved[second] and parameters[first] <= parameters[second]:
                moved[first], moved[second], settled = parameters[first], parameters[second], False
        for _, foot, top in flanks:
            if (moved[top] - moved[foot]) / (parameters[top] - parameters[foot]) < 0.5:
                moved[foot], moved[top], settled = parameters[foot], parameters[top], False
    for index in range(len(parameters)):
        parameters[index] = moved[index]
