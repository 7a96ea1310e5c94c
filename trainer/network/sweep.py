"""A population's losses, with their slopes and curvatures.

A network is a matrix of weights, in which zero means no connection. Its rows are the units: first
the neurons, then the outputs. Its columns are what they read: a constant 1 for the bias, the
inputs, and the neurons. A neuron reads only those before it.

Each row of the table is reduced to one number, its margin: a regression's residual, or by how much
the row's own class leads the others. One backward pass then serves any number of classes.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel, vectorised

TANH, RELU, ABS = range(3)
ACTIVATIONS = ("tanh", "relu", "abs")
_BLOCK = 256

_kernel, _part = vectorised("arcp"), vectorised("arcp", inline="always")
_ZERO, _ONE, _HALF = np.float32(0), np.float32(1), np.float32(0.5)


class Rows(NamedTuple):
    inputs: np.ndarray
    """Standardised, with one row for the constant 1 and one for each input."""
    targets: np.ndarray
    """A class's index, or a standardised number."""
    weights: np.ndarray


@_part
def _forward(values: np.ndarray, weights: np.ndarray, kinds: np.ndarray, sums: np.ndarray) -> None:
    """Fills in each unit's sum, and the neurons' rows of `values`."""
    first_neuron = len(values) - len(kinds)
    for unit in range(len(weights)):
        if unit < len(kinds) and not weights[unit].any():
            continue
        total = sums[unit]
        total[:] = 0
        for source in range(len(values)):
            if weights[unit, source] != 0:
                weight, read = weights[unit, source], values[source]
                for row in range(len(total)):
                    total[row] += weight * read[row]
        if unit >= len(kinds):
            continue
        out = values[first_neuron + unit]
        if kinds[unit] == TANH:
            for row in range(len(total)):
                small = _exp(np.float32(-2) * abs(total[row]))
                out[row] = np.copysign((_ONE - small) / (_ONE + small), total[row])
        else:
            left = _ZERO if kinds[unit] == RELU else -_ONE
            for row in range(len(total)):
                out[row] = max(total[row], left * total[row])


@_part
def _margins(
    scores: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    pulls: np.ndarray,
    bends: np.ndarray,
) -> np.float32:
    """The loss. Each score becomes the margin's slope in it; `pulls` is the loss's slope in the
    margin, and `bends` the root of its curvature."""
    loss = _ZERO
    if len(scores) == 1:
        for row in range(len(targets)):
            residual = scores[0, row] - targets[row]
            loss += _HALF * weights[row] * residual * residual
            pulls[row], bends[row] = weights[row] * residual, np.sqrt(weights[row])
        scores[:] = 1
        return loss
    own, top, rivals = np.zeros_like(pulls), np.full_like(pulls, -np.inf), np.zeros_like(pulls)
    for label in range(len(scores)):
        score = scores[label]
        for row in range(len(targets)):
            is_own = targets[row] == np.float32(label)
            own[row] = score[row] if is_own else own[row]
            top[row] = top[row] if is_own else max(top[row], score[row])
    for label in range(len(scores)):
        score = scores[label]
        for row in range(len(targets)):
            odds = _exp(min(score[row] - top[row], _ZERO))
            score[row] = _ZERO if targets[row] == np.float32(label) else odds
            rivals[row] += score[row]
    for label in range(len(scores)):
        score = scores[label]
        for row in range(len(targets)):
            score[row] = _ONE if targets[row] == np.float32(label) else -score[row] / rivals[row]
    for row in range(len(targets)):
        lead = own[row] - top[row]
        against = rivals[row] * _exp(min(-lead, _ZERO))
        whole = against + _exp(min(lead, _ZERO))
        doubt = against / whole
        loss += weights[row] * (_log(whole) - min(lead, _ZERO))
        pulls[row] = -weights[row] * doubt
        bends[row] = np.sqrt(weights[row] * doubt * max(_ONE - doubt, _ZERO))
    return loss


@kernel(inline="always")
def _exp(x: np.float32) -> np.float32:
    """For x <= 0. The library's is not vectorised, and would take most of the time."""
    x = max(x, np.float32(-20)) * np.float32(1 / 32)
    y = _ONE + x * (_ONE + x * (_HALF + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@kernel(inline="always")
def _log(x: np.float32) -> np.float32:
    """For x from 1 up to the number of classes."""
    root = np.sqrt(np.sqrt(x))
    t = (root - _ONE) / (root + _ONE)
    s = t * t
    return np.float32(8) * t * (_ONE + s * (np.float32(1 / 3) + s * np.float32(1 / 5)))


@_part
def _backward(values: np.ndarray, weights: np.ndarray, kinds: np.ndarray, sums: np.ndarray) -> None:
    """Each neuron's sum becomes the margin's slope in it, as the outputs' already have."""
    first_neuron, reaching = len(values) - len(kinds), np.empty_like(sums[0])
    for unit in range(len(kinds) - 1, -1, -1):
        if not weights[unit].any():
            continue
        reaching[:] = 0
        for reader in range(unit + 1, len(weights)):
            if weights[reader, first_neuron + unit] != 0:
                weight, slope = weights[reader, first_neuron + unit], sums[reader]
                for row in range(len(slope)):
                    reaching[row] += weight * slope[row]
        total, out = sums[unit], values[first_neuron + unit]
        if kinds[unit] == TANH:
            for row in range(len(total)):
                total[row] = reaching[row] * (_ONE - out[row] * out[row])
        else:
            left = _ZERO if kinds[unit] == RELU else -_ONE
            for row in range(len(total)):
                total[row] = reaching[row] * (_ONE if total[row] > 0 else left)


@_kernel
def sweep(
    rows: Rows,
    weights: np.ndarray,
    kinds: np.ndarray,
    links: np.ndarray,
    curved_rows: int,
    coupled: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each member: the loss, its slope in each link, and the Gauss-Newton curvature.

    A link is a position in the flattened matrix, or -1 for none. The curvature is estimated from
    the first `curved_rows`; unless `coupled`, it is only each link's own, in one row.
    """
    members, units, sources = weights.shape
    inputs, size, width = len(rows.inputs), len(rows.targets), links.shape[1]
    losses, slopes = np.zeros(members), np.zeros((members, width))
    curvatures = np.zeros((members, width if coupled else 1, width))
    share = rows.weights.sum() / rows.weights[:curved_rows].sum()
    for start in range(0, size, _BLOCK):
        stop = min(start + _BLOCK, size)
        values = np.zeros((sources, stop - start), np.float32)
        for source in range(inputs):
            for row in range(start, stop):
                values[source, row - start] = rows.inputs[source, row]
        sums = np.zeros((units, stop - start), np.float32)
        pulls, bends = np.empty_like(sums[0]), np.empty_like(sums[0])
        bent = np.empty((width if coupled else 1, stop - start), np.float32)
        for member in range(members):
            _forward(values, weights[member], kinds[member], sums)
            losses[member] += _margins(
                sums[kinds.shape[1] :], rows.targets[start:stop], rows.weights[start:stop],
                pulls, bends,
            )  # fmt: skip
            _backward(values, weights[member], kinds[member], sums)
            used = 0
            while used < width and links[member, used] >= 0:
                unit, source = divmod(links[member, used], sources)
                slope, read, out = sums[unit], values[source], bent[used * coupled]
                pull, bend = _ZERO, _ZERO
                for row in range(len(read)):
                    pull += pulls[row] * slope[row] * read[row]
                slopes[member, used] += pull
                if start < curved_rows:
                    for row in range(len(read)):
                        out[row] = bends[row] * slope[row] * read[row]
                        bend += out[row] * out[row]
                    curvatures[member, 0, used] += 0.0 if coupled else share * bend
                used += 1
            if coupled and start < curved_rows:
                products = np.dot(bent[:used], bent[:used].T)
                for one in range(used):
                    for other in range(used):
                        curvatures[member, one, other] += share * products[one, other]
    return losses, slopes, curvatures
