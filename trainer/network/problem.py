"""A lesson as standardised numbers, and what a network is worth on them."""

import numpy as np

from ..gaps import Gaps
from ..lessons import Lesson, NothingToLearn
from ..numeric import Column, numeric_columns
from ..scales import Scale
from ..screening import best_first
from .genes import Layout, Networks
from .polish import Fit, Polisher
from .sweep import Rows

SEARCH_ROWS, FINAL_ROWS = 3_072, 32_768
_MOST_COLUMNS = 128
MOST_CONNECTIONS = 200
# In units of log-likelihood over the whole table.
_PRICE, _DECAY = 2.0, 0.5
# For each row: however many there are, a weight must be worth reading.
_LEAST_PRICE = 0.0005
_UNDECIDED_LOSS = 2.0
FIGURES = ("fitness", "error", "connections", "neurons", "operations")


class Problem:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson, self.random, labels = lesson, lesson.random, lesson.labels
        self.present = np.flatnonzero(np.bincount(labels.classes))
        outputs = 1 if labels.numbers is not None else len(self.present)
        self.budget = _budget(lesson.settings.max_conditions, outputs)
        self.columns, self.merits = _columns(lesson)
        """Merits are each column's own informativeness, with 1 for the best."""
        self.scales = [Scale.bounded(column.values) for column in self.columns]
        self.output_scale = None if labels.numbers is None else Scale.bounded(labels.numbers)
        self.layout = Layout(len(self.columns), min(self.budget // 3 + 2, 32), outputs)
        self._gaps = Gaps([column.feature for column in self.columns], lesson.weights)
        self.price = max(_PRICE * lesson.row_share, _LEAST_PRICE)

    def polisher(self, rows: np.ndarray, weights: np.ndarray) -> Polisher:
        labels, pairs = self.lesson.labels, zip(self.scales, self.columns, strict=True)
        inputs = [np.ones(len(rows)), *(scale.standard(c.at(rows)) for scale, c in pairs)]
        if self.output_scale and labels.numbers is not None:
            targets = self.output_scale.standard(labels.numbers[rows])
        else:
            targets = np.searchsorted(self.present, labels.classes[rows])
        parts = (np.array(part, np.float32) for part in (inputs, targets, weights / weights.sum()))
        return Polisher(self.layout, Rows(*parts), _DECAY * self.lesson.row_share)

    def gap_charge(self, networks: Networks) -> np.ndarray:
        """For the rows that the inputs in use leave undecided."""
        read = np.count_nonzero(networks.weights[:, :, 1 : self.layout.first_neuron], axis=1) > 0
        return _UNDECIDED_LOSS * self._gaps.lost(read)

    def figures(self, networks: Networks, fit: Fit) -> np.ndarray:
        """A network that reads nothing would pass anything, so it is unfit."""
        connections = networks.connections()
        charges = self.price * connections + self.gap_charge(networks) + 1e3 * (connections == 0)
        sizes = connections, networks.alive().sum(axis=1), networks.operations()
        return np.column_stack([fit.aim + charges, fit.error, *sizes])


def _budget(max_conditions: int, outputs: int) -> int:
    """What is left for connections once the scores have been compared."""
    comparisons = 1 if outputs == 2 else 2 * outputs - 2
    if max_conditions < (least := comparisons + max(outputs - 1, 1)):
        message = f"a network for {outputs} classes needs {least} conditions or more"
        raise NothingToLearn(f"{message}; raise --max-conditions")
    return min(max_conditions - comparisons, MOST_CONNECTIONS)


def _columns(lesson: Lesson) -> tuple[list[Column], np.ndarray]:
    """The most informative first."""
    columns = [c for c in numeric_columns(lesson.features) if np.ptp(c.values)]
    if not columns:
        raise NothingToLearn
    merits = lesson.merits(column.as_feature(slice(None)) for column in columns)
    ranked = best_first(merits, _MOST_COLUMNS)
    return [columns[index] for index in ranked], merits[ranked]
