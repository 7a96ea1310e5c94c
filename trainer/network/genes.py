"""Populations of networks, as matrices and as the flat genes that the search holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .sweep import ABS, RELU, TANH

# Arithmetic operations in the generated code. A connection is a product and a sum.
_OPERATIONS = {TANH: 23, RELU: 1, ABS: 1}


class Networks(NamedTuple):
    weights: np.ndarray
    """Member, unit and source, as `sweep` describes them."""
    kinds: np.ndarray
    """Each neuron's activation."""

    def genes(self) -> np.ndarray:
        flat = self.weights.reshape(len(self.kinds), np.prod(self.weights.shape[1:]))
        return np.concatenate([flat, self.kinds], axis=1, dtype=np.float32)

    def connections(self) -> np.ndarray:
        return np.count_nonzero(self.weights[:, :, 1:], axis=(1, 2))

    def alive(self) -> np.ndarray:
        """For each member, the neurons that read something."""
        return np.count_nonzero(self.weights[:, : self.kinds.shape[1], 1:], axis=2) > 0

    def operations(self) -> np.ndarray:
        costs = np.array(list(_OPERATIONS.values()))[self.kinds]
        return 2 * self.connections() + (costs * self.alive()).sum(axis=1)


@dataclass(frozen=True)
class Layout:
    inputs: int
    neurons: int
    outputs: int
    """One for a number, or one for each class. Of two, the first stays at zero."""

    @property
    def first_neuron(self) -> int:
        """Among the sources."""
        return 1 + self.inputs

    @property
    def free_outputs(self) -> np.ndarray:
        """Among the units."""
        return self.neurons + np.arange(self.outputs == 2, self.outputs)

    @cached_property
    def possible(self) -> np.ndarray:
        """For each unit, the sources that it may read."""
        units, sources = self.neurons + self.outputs, self.first_neuron + self.neurons
        possible = np.tri(units, sources, self.inputs, bool)
        possible[self.neurons] &= self.outputs != 2
        return possible

    def empty(self, count: int) -> Networks:
        weights = np.zeros((count, *self.possible.shape), np.float32)
        return Networks(weights, np.full((count, self.neurons), TANH))

    def networks(self, genes: np.ndarray) -> Networks:
        """A copy, which may be changed in place."""
        flat, kinds = np.split(genes, [self.possible.size], axis=1)
        return Networks(flat.reshape(-1, *self.possible.shape).copy(), kinds.astype(np.int64))

    def open_links(self, networks: Networks) -> np.ndarray:
        """Where living units have a weight or could have one, biases included."""
        alive = networks.alive()
        readers = np.hstack([alive, np.ones((len(alive), self.outputs), bool)])
        read = np.hstack([np.ones((len(alive), self.first_neuron), bool), alive])
        return self.possible & readers[:, :, None] & read[:, None, :]

    def links(self, networks: Networks) -> np.ndarray:
        """Where there is a weight to train."""
        links = networks.weights != 0
        links[:, :, 0] = True
        return links & self.open_links(networks)

    def tidy(self, networks: Networks) -> None:
        """Remove the neurons that read nothing or that nothing reads. No output changes."""
        weights, kinds = networks
        # For each member and neuron: its own weights, and those with which it is read.
        own, readers = weights[:, : self.neurons], weights[:, :, self.first_neuron :].mT
        for unit in range(self.neurons if readers[~networks.alive()].any() else 0):
            is_constant, bias = ~own[:, unit, 1:].any(axis=1), own[:, unit, 0]
            value = np.choose(kinds[:, unit], [np.tanh(bias), bias.clip(0), abs(bias)])
            weights[:, :, 0] += readers[:, unit] * (value * is_constant)[:, None]
            readers[is_constant, unit] = 0
        # No -0 is left in these, so that equal networks have the same bytes.
        readers[~networks.alive()] = 0
        weights[:, :, 0] += 0
        while own[is_unread := ~readers.any(axis=2)].any():
            own[is_unread] = 0
        own[is_unread], kinds[is_unread] = 0, TANH
