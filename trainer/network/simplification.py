"""The search that makes a trained network smaller, on several criteria at once."""

import numpy as np

from .operators import StructuralParametric

# Error, connections, neurons and operations, as they follow the fitness among the figures.
CRITERION_WEIGHTS = np.array([0.91, 0.03, 0.03, 0.03])


class Simplification(StructuralParametric):
    """Each island minds one criterion, until `merge` is called."""

    _extent: np.ndarray | None = None

    def thinned(self, dense: np.ndarray, count: int) -> np.ndarray:
        """Variants of a network, cut down a tenth at a time so that the rest can adapt."""
        networks = self.layout.networks(np.tile(dense, (count, 1)))
        changed = self.layout.networks(self.mutate(networks.genes()[1:], 1.0))
        networks.weights[1:], networks.kinds[1:] = changed
        while (sizes := networks.connections()).max() > self.budget:
            most = np.maximum(sizes * 9 // 10, self.budget)
            self.polisher.prune(networks, self.polisher.descend(networks, 3), most, 0.0)
        return networks.genes()

    def merge(self, figures: np.ndarray) -> None:
        """From now on all criteria count, each relative to its range among these members."""
        # A network that is worse than a guess must not make every other error look small.
        guess = np.log(self.layout.outputs) or 1.0
        self._extent = np.ptp(np.minimum(figures[:, 1:], [guess, np.inf, np.inf, np.inf]), axis=0)

    def handicapped(self, genes: np.ndarray, figures: np.ndarray, island: int) -> np.ndarray:
        fitness, connections = figures[:, 0], figures[:, 2]
        if self._extent is None:
            return np.lexsort([fitness, figures[:, 1 + island], connections == 0]).argsort()
        shares = np.divide(CRITERION_WEIGHTS, self._extent, where=self._extent > 0, out=np.zeros(4))
        # The criteria leave out gaps, and would favour a network that reads nothing.
        lost = self.problem.gap_charge(self.layout.networks(genes))
        return figures[:, 1:] @ shares + lost / max(self._extent[0], 0.1) + 1e3 * (connections == 0)
