"""What gradients do for a population: train its weights, and add and remove connections."""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel
from .genes import Layout, Networks
from .sweep import Rows, sweep

_CURVED_ROWS = 1024
_FIRST_DAMPING = 0.01
# Added to the curvatures, as a share of their mean, so that no weight moves far to replace another.
_STIFFNESS = 0.02
# Of the output's variance. Below it, a closer fit is worth ever less.
_NEGLIGIBLE_ERROR = 1e-5
_ROUNDING_LOSS = 1e-4
# Too small to change an output, but not zero, which would mean no connection.
FAINT = 1e-6


class Fit(NamedTuple):
    """Each member's state. Its links come first in each vector, and the rest is padding."""

    links: np.ndarray
    numbers: np.ndarray
    error: np.ndarray
    """The mean cross-entropy, or the mean squared error of a standardised number."""
    aim: np.ndarray
    """The mean negative log-likelihood, with the charge for large weights."""
    slopes: np.ndarray
    curvatures: np.ndarray


class Polisher:
    def __init__(self, layout: Layout, rows: Rows, decay: float) -> None:
        self.layout, self.rows, self._decay = layout, rows, decay

    def measure(self, networks: Networks, links: np.ndarray, coupled: bool = True) -> Fit:
        loss, slopes, curvatures = sweep(self.rows, *networks, links, _CURVED_ROWS, coupled)
        error, aim = loss, loss
        if self.layout.outputs == 1:
            error, variance = 2 * loss, 2 * loss + _NEGLIGIBLE_ERROR
            aim = np.log(variance / _NEGLIGIBLE_ERROR) / 2
            slopes /= variance[:, None]
            curvatures /= variance[:, None, None]
        flat = networks.weights.reshape(len(links), -1)
        numbers = np.take_along_axis(flat, links, axis=1) * (links >= 0).astype(float)
        # Biases are charged only enough to keep them finite.
        decay = np.where(links % networks.weights.shape[2], self._decay, self._decay / 100)
        own = np.einsum("mii->mi", curvatures) if coupled else curvatures[:, 0]
        own += decay
        aim = np.nan_to_num(aim + (decay * numbers**2).sum(axis=1) / 2, nan=np.inf)
        return Fit(links, numbers, error, aim, slopes + decay * numbers, curvatures)

    def descend(self, networks: Networks, steps: int) -> Fit:
        """Levenberg-Marquardt, in place."""
        self.layout.tidy(networks)
        fit = self.measure(networks, positions(self.layout.links(networks)))
        damping, identity = np.full(len(fit.aim), _FIRST_DAMPING), np.eye(fit.links.shape[1])
        for _ in range(steps):
            own = np.einsum("mii->mi", fit.curvatures)
            extra = damping[:, None] * (own + own.mean(axis=1, keepdims=True))
            step = np.linalg.solve(
                fit.curvatures + extra[:, None] * identity, fit.slopes[:, :, None]
            )
            _put(networks, fit.links, fit.numbers - step[:, :, 0])
            trial = self.measure(networks, fit.links)
            is_better = trial.aim < fit.aim
            for kept, tried in zip(fit, trial, strict=True):
                kept[is_better] = tried[is_better]
            damping *= np.where(is_better, 1 / 4, 8)
        _put(networks, fit.links, fit.numbers)
        return fit

    def grow(self, networks: Networks, count: int, random: np.random.Generator) -> None:
        """Add the connections that promise most, with some luck in it."""
        self.layout.tidy(networks)
        absent = self.layout.open_links(networks) & ~self.layout.links(networks)
        fit = self.measure(networks, positions(absent), coupled=False)
        promise = fit.slopes**2 / fit.curvatures[:, 0] * random.lognormal(0, 0.7, fit.links.shape)
        chosen = np.argsort(-promise, axis=1, kind="stable")[:, :count]
        _put(networks, np.take_along_axis(fit.links, chosen, axis=1), np.full(chosen.shape, FAINT))

    def leeways(self, network: Networks) -> np.ndarray:
        """How far each weight of one network may move for next to no loss."""
        fit = self.measure(network, positions(self.layout.links(network)), coupled=False)
        leeways = self.layout.empty(1)
        _put(leeways, fit.links, np.minimum(np.sqrt(_ROUNDING_LOSS / fit.curvatures[:, 0]), 0.05))
        return leeways.weights[0].astype(float)

    def prune(self, networks: Networks, fit: Fit, most: np.ndarray, price: float) -> None:
        """Remove connections down to `most`, and any that win less than their price."""
        stiffness = _STIFFNESS * np.einsum("mii->mi", fit.curvatures).mean(axis=1)
        extra = stiffness[:, None, None] * np.eye(fit.links.shape[1])
        inverses, numbers = np.linalg.inv(fit.curvatures + extra), fit.numbers.copy()
        removable = (fit.links >= 0) & (fit.links % networks.weights.shape[2] > 0)
        _cut(numbers, inverses, stiffness, removable, most, price)
        _put(networks, fit.links, numbers)


def positions(chosen: np.ndarray) -> np.ndarray:
    """For each member, the flat positions that are true, padded with -1."""
    flat = chosen.reshape(len(chosen), -1)
    counts = flat.sum(axis=1)
    links = np.full((len(flat), max(counts.max(), 1)), -1)
    links[np.arange(links.shape[1]) < counts[:, None]] = np.nonzero(flat)[1]
    return links


def _put(networks: Networks, links: np.ndarray, numbers: np.ndarray) -> None:
    is_link = links >= 0
    flat = networks.weights.reshape(len(links), -1)
    flat[np.nonzero(is_link)[0], links[is_link]] = numbers[is_link]


@kernel(error_model="numpy")
def _cut(
    numbers: np.ndarray,
    inverses: np.ndarray,
    stiffness: np.ndarray,
    removable: np.ndarray,
    most: np.ndarray,
    price: float,
) -> None:
    """Optimal brain surgeon: the weight missed least goes, and the others make up for it."""
    for member in range(len(numbers)):
        weights, inverse, left = numbers[member], inverses[member], removable[member].copy()
        for remaining in range(left.sum(), 1, -1):
            least, cut = np.inf, -1
            for link in range(len(weights)):
                if left[link]:
                    harm = weights[link] ** 2 / inverse[link, link] / 2
                    if cut < 0 or harm < least:
                        least, cut = harm, link
            shares, row, gone = inverse[cut] / inverse[cut, cut], inverse[cut].copy(), weights[cut]
            true_harm = least - stiffness[member] * gone**2 * (shares * shares).sum() / 2
            if remaining <= most[member] and true_harm > price:
                break
            for one in range(len(weights)):
                weights[one] -= gone * shares[one]
                for other in range(len(weights)):
                    inverse[one, other] -= shares[one] * row[other]
            left[cut] = False
        for link in range(len(weights)):
            if removable[member, link] and not left[link]:
                weights[link] = 0
