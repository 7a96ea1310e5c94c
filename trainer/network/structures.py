"""The search for several distinct structures."""

import numpy as np

from .operators import Rewiring

# Two networks are of one group if fewer than this share of their connections differ.
_GROUP_REACH = 0.5
# In prices of a connection: what it costs to be all but equal to the centre of a group.
_CROWDING = 8


class Structural(Rewiring):
    """The genes are the connections. Weights ride along only as a start for their training."""

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        networks = self.layout.networks(genes)
        chances = rate / np.maximum(networks.connections(), 1)[:, None, None]
        cuts = self.random.random(networks.weights.shape) < chances
        networks.weights[:, :, 1:][cuts[:, :, 1:]] = 0
        return super().mutate(networks.genes(), rate)

    def handicapped(self, genes: np.ndarray, figures: np.ndarray, island: int) -> np.ndarray:
        """The nearer a member is to the centre of its group, the worse."""
        nearness = self.groups(genes, figures[:, 0])[1]
        return figures[:, 0] + _CROWDING * self.problem.price * nearness

    def groups(self, genes: np.ndarray, fitness: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The centres, fittest first, and each other member's nearness to its own, up to 1."""
        patterns, centres = self.pattern(genes), []
        sizes, nearness = patterns.sum(axis=1), np.zeros(len(genes))
        for member in np.argsort(fitness, kind="stable").tolist():
            hamming = (patterns[centres] != patterns[member]).sum(axis=1)
            distances = hamming / np.maximum(sizes[centres] + sizes[member], 1)
            nearness[member] = 1 - distances.min(initial=_GROUP_REACH) / _GROUP_REACH
            if not nearness[member]:
                centres.append(member)
        return centres, nearness
