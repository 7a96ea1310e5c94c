"""The rows that a network is trained on, and training on them."""

from collections.abc import Sequence

import numpy as np

from ..features import Feature
from ..lessons import Lesson
from .descent import Rows, descend, evaluate, steepness
from .network import Network

_MOST_ROWS = 16_000
# A small table is repeated up to this size, so that each row meets several patterns of gaps.
_ROWS_WITH_HIDING = 2_000
# Half of the rows stay whole. The others lose this share of their optional readings.
_HIDDEN_SHARE = 0.3

_NO_STRENGTHS, _NO_GRADIENT = np.empty((0, 0), np.float32), np.empty(0)


def draw_rows(lesson: Lesson) -> tuple[list[Feature], np.ndarray, np.ndarray]:
    """A sample's features, classes and weights, with optional readings hidden at random.

    The features are no longer marked optional, since a fuzzy rule cannot test for a gap.
    """
    rows, weights = lesson.sample(_MOST_ROWS)
    if any(feature.optional for feature in lesson.features):
        copies = max(_ROWS_WITH_HIDING // len(rows), 1)
        rows, weights = np.tile(rows, copies), np.tile(weights / copies, copies)
    chances = lesson.random.choice([0, _HIDDEN_SHARE], len(rows))
    features = []
    for feature in lesson.features:
        values = feature.values[rows]
        if feature.optional:
            values[lesson.random.random(len(rows)) < chances] = np.nan
        features.append(Feature(feature.column, feature.name, None, values, feature.categories))
    return features, lesson.labels.classes[rows], weights


def score_floors(classes: int, otherwise: int | None) -> np.ndarray:
    """With no class for `otherwise`, "no rule fires" is one more class, which has no rows."""
    floors = np.full(classes + (otherwise is None), -1)
    floors[-1 if otherwise is None else otherwise] = 0
    return floors


class Course:
    def __init__(
        self,
        columns: Sequence[np.ndarray],
        classes: np.ndarray,
        weights: np.ndarray,
        floors: np.ndarray,
        toll: float,
    ) -> None:
        """`toll` scales the charge for steep flanks."""
        numbers = (np.array(part, np.float32) for part in (columns, weights, floors))
        matrix, light_weights, light_floors = numbers
        self.rows = Rows(matrix, classes.astype(np.int32), light_weights, light_floors)
        self._toll = toll
        self._columns_in_use = len(columns)

    def add_column(self, values: np.ndarray) -> int:
        columns, index = self.rows.columns, self._columns_in_use
        if index == len(columns):
            spare = np.empty((max(index // 2, 16), columns.shape[1]), np.float32)
            self.rows = self.rows._replace(columns=np.concatenate([columns, spare]))
        self.rows.columns[index], self._columns_in_use = values, index + 1
        return index

    def loss(self, network: Network) -> float:
        """With the charge for steep flanks."""
        wiring, parameters = network.wiring, network.parameters
        charge = steepness(wiring, parameters, self._toll, np.zeros(len(parameters)))
        return evaluate(self.rows, wiring, parameters, _NO_STRENGTHS, _NO_GRADIENT) + charge

    def strengths(self, network: Network) -> np.ndarray:
        """For each rule and row."""
        strengths = np.empty((len(network.units), len(self.rows.classes)), np.float32)
        evaluate(self.rows, network.wiring, network.parameters, strengths, _NO_GRADIENT)
        return strengths

    def tune(self, network: Network, steps: int, blocks_per_step: int = 1) -> Network:
        parameters, wiring = network.parameters.copy(), network.wiring
        descend(self.rows, wiring, network.bounds(), parameters, self._toll, steps, blocks_per_step)
        return network.with_parameters(parameters)
