"""The operators of the searches for weights, for a structure, and for both at once."""

import numpy as np

from ..evolution import Operators
from .genes import Networks
from .polish import FAINT, Polisher
from .problem import FIGURES, Problem
from .sweep import ACTIVATIONS

# A reading that says nothing alone may still matter together with another.
_LEAST_MERIT = 0.2
# Steps of descent: at birth, with added connections, half pruned and fully pruned.
_STEPS = (3, 5, 2, 4)
# Chances for each member, at the usual mutation rate.
_NEW_NEURON, _LOST_NEURON, _NEW_ACTIVATION = 0.5, 0.25, 0.2


class Parametric(Operators):
    """The genes are the weights of one dense layer of tanh neurons."""

    figures = FIGURES

    def __init__(self, problem: Problem, polisher: Polisher, budget: int) -> None:
        self.problem, self.polisher, self.budget = problem, polisher, budget
        self.layout, self.random = problem.layout, problem.random
        self.merits = np.maximum(problem.merits, _LEAST_MERIT)

    def first(self, count: int) -> np.ndarray:
        layout, networks = self.layout, self.layout.empty(count)
        outputs = len(layout.free_outputs)
        inputs = min(layout.inputs, self.budget // 3 - outputs)
        neurons = min(self.budget // (inputs + outputs), layout.neurons) if inputs > 0 else 0
        for weights in networks.weights:
            for unit in range(neurons):
                self._start_neuron(weights, unit, 1 + np.arange(inputs), layout.free_outputs)
            # With no room for neurons, the outputs read the best inputs directly.
            for link in range(0 if neurons else min(self.budget, layout.inputs * outputs)):
                weights[layout.free_outputs[link % outputs], 1 + link // outputs] = FAINT
        return networks.genes()

    def _start_neuron(
        self, weights: np.ndarray, unit: int, sources: np.ndarray, readers: np.ndarray
    ) -> None:
        """Its active range lies somewhere within the range of its inputs."""
        merits = np.concatenate([[0], self.merits, np.ones(self.layout.neurons)])[sources]
        drawn = self.random.uniform(-merits, merits)
        weights[unit, sources] = drawn / np.linalg.norm(drawn)
        weights[unit, 0] = self.random.uniform(-1, 1)
        weights[readers, self.layout.first_neuron + unit] = self.random.normal(
            0, 0.05, len(readers)
        )

    def assess(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        networks = self.layout.networks(genes)
        fit = self.polisher.descend(networks, sum(_STEPS))
        return networks.genes(), self.problem.figures(networks, fit)

    def cross(self, mothers: np.ndarray, fathers: np.ndarray) -> np.ndarray:
        """Each neuron comes whole from one parent, with its weights in the outputs."""
        child, father = self.layout.networks(mothers), self.layout.networks(fathers)
        members, units = np.nonzero(self.random.random(child.kinds.shape) < 0.3)
        for place in ((members, slice(None), self.layout.first_neuron + units), (members, units)):
            child.weights[place] = father.weights[place]
        child.kinds[members, units] = father.kinds[members, units]
        return child.genes()

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        """The weights of above-average inputs change less often."""
        networks = self.layout.networks(genes)
        weights, is_strong = networks.weights, self.merits > self.merits.mean()
        chances = np.full(weights.shape[2], 0.1 * rate)
        chances[1 : self.layout.first_neuron][is_strong] /= 2
        changes = (self.random.random(weights.shape) < chances) & (weights != 0)
        weights[changes] += self.random.normal(0, 0.7, changes.sum())
        return networks.genes()

    def pattern(self, genes: np.ndarray) -> np.ndarray:
        return self.layout.networks(genes).weights[:, :, 1:].reshape(len(genes), -1) > 0


class Rewiring(Parametric):
    """What the searches that change the structure have in common."""

    def first(self, count: int) -> np.ndarray:
        """Sparse networks of all sizes, from a plain weighted sum upwards."""
        layout, networks = self.layout, self.layout.empty(count)
        for member, share in enumerate(np.linspace(0, 1, count)):
            neurons = round(share**0.5 * layout.neurons * 0.6)
            for _ in range(neurons):
                self._add_neuron(networks, member, self.budget // neurons)
            direct = max(self.budget // (1 + 4 * neurons) // len(layout.free_outputs), 1)
            networks.weights[member, layout.free_outputs, 1 : 1 + min(direct, layout.inputs)] = (
                FAINT
            )
        return networks.genes()

    def assess(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        networks, polisher, price = self.layout.networks(genes), self.polisher, self.problem.price
        polisher.descend(networks, _STEPS[0])
        polisher.grow(networks, max(self.budget // 3, 2), self.random)
        fit = polisher.descend(networks, _STEPS[1])
        # In two stages, since the curvature says little about large changes.
        polisher.prune(networks, fit, (networks.connections() + self.budget) // 2, price / 3)
        fit = polisher.descend(networks, _STEPS[2])
        polisher.prune(networks, fit, np.full(len(genes), self.budget), price)
        fit = polisher.descend(networks, _STEPS[3])
        return networks.genes(), self.problem.figures(networks, fit)

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        networks, random = self.layout.networks(genes), self.random
        self.layout.tidy(networks)
        for member, alive in enumerate(map(np.flatnonzero, networks.alive())):
            if len(alive) and random.random() < _LOST_NEURON * rate:
                networks.weights[member, random.choice(alive), 1:] = 0
            if random.random() < _NEW_NEURON * rate:
                self._add_neuron(networks, member, int(random.integers(1, 5)))
        return networks.genes()

    def _about(self, count: float, among: np.ndarray) -> np.ndarray:
        """About this many of each member's true places."""
        sizes = among.sum(axis=tuple(range(1, among.ndim)), keepdims=True)
        return among & (self.random.random(among.shape) * sizes < count)

    def _add_neuron(self, networks: Networks, member: int, fan_in: int) -> None:
        layout, random, weights = self.layout, self.random, networks.weights[member]
        alive = weights[: layout.neurons, 1:].any(axis=1)
        if alive.all():
            return
        unit = random.choice(np.flatnonzero(~alive))
        weights[:, layout.first_neuron + unit] = 0
        in_use = weights[:, 1 : layout.first_neuron].any(axis=0)
        chances = self.merits / self.merits.sum() + in_use / max(in_use.sum(), 1)
        chances = np.concatenate([chances, alive[:unit] * 0.5 / max(alive.sum(), 1)])
        fan_in = min(fan_in, int(np.count_nonzero(chances)))
        sources = 1 + random.choice(len(chances), fan_in, False, chances / chances.sum())
        self._start_neuron(weights, unit, sources, random.permutation(layout.free_outputs)[:2])
        networks.kinds[member, unit] = random.integers(len(ACTIVATIONS))

    def pattern(self, genes: np.ndarray) -> np.ndarray:
        return self.layout.networks(genes).weights[:, :, 1:].reshape(len(genes), -1) != 0


class StructuralParametric(Rewiring):
    """The genes are weights and activations, and both operators remove connections."""

    def cross(self, mothers: np.ndarray, fathers: np.ndarray) -> np.ndarray:
        child, father = self.layout.networks(mothers), self.layout.networks(fathers)
        share = self.random.random((len(mothers), 1, 1))
        blend = share * child.weights + (1 - share) * father.weights
        child.weights[:] = np.where(child.weights * father.weights > 0, blend, 0)
        return child.genes()

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        networks, random = self.layout.networks(genes), self.random
        weights, kinds = networks
        changes = self._about(rate, weights != 0)
        # The weight h gets a draw from -h to h, and is gone if that leaves less than half.
        factors = random.uniform(0, 2, changes.sum())
        weights[changes] *= factors * (factors > 0.5)
        changes = self._about(_NEW_ACTIVATION * rate, networks.alive())
        kinds[changes] = random.integers(len(ACTIVATIONS), size=changes.sum())
        return super().mutate(networks.genes(), rate)
