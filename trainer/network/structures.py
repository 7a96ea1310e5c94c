"""The search for several distinct structures."""

import numpy as np

from .operators import Rewiring

# Two networks are of one group if fewer than this share of their connections differ.
_GROUP_REACH = 0.3
# In prices of a connection: what it costs to be all but equal to the centre of a group.
_CROWDING = 8


class Structural(Rewiring):
    """The genes are the connections. Weights ride along only as a start for their training."""

    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        networks = self.layout.networks(genes)
        connections = networks.weights[:, :, 1:]
        connections[self._about(rate, connections != 0)] = 0
        return super().mutate(networks.genes(), rate)

    def handicapped(self, genes: np.ndarray, figures: np.ndarray, island: int) -> np.ndarray:
        """The nearer a member is to the centre of its group, the worse."""
        nearness = self.groups(genes, figures[:, 0])[1]
        return figures[:, 0] + _CROWDING * self.problem.price * nearness

    def groups(self, genes: np.ndarray, fitness: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The centres, fittest first, and each other member's nearness to its own, up to 1."""
        from scipy.optimize import linear_sum_assignment  # Only this synthesis pays for the import.

        layout, connected = self.layout, self.layout.networks(genes).weights != 0
        reads = connected[:, :, 1 : layout.first_neuron]
        feeds = connected[:, layout.neurons :, layout.first_neuron :].transpose(0, 2, 1)
        neurons = np.concatenate([reads[:, : layout.neurons], feeds], axis=2).astype(np.float32)
        direct = reads[:, layout.neurons :]
        sizes = neurons.sum(axis=(1, 2)) + direct.sum(axis=(1, 2))

        def distance(one: int, other: int) -> float:
            """Hamming's, once each neuron is paired with the one most like it."""
            common = neurons[one] @ neurons[other].T
            shared = (
                common[linear_sum_assignment(-common)].sum() + (direct[one] & direct[other]).sum()
            )
            return 1 - 2 * shared / max(sizes[one] + sizes[other], 1)

        centres, nearness = [], np.zeros(len(genes))
        for member in np.argsort(fitness, kind="stable").tolist():
            nearest = min([_GROUP_REACH, *(distance(member, centre) for centre in centres)])
            nearness[member] = 1 - nearest / _GROUP_REACH
            if not nearness[member]:
                centres.append(member)
        return centres, nearness
