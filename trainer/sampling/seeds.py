"""A few rows of each class, drawn at random from a stream, to get to know the table by."""

import numpy as np

from .draws import Draw

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 8_000, 200, 2_000_000


class Seeds(Draw):
    def __init__(self, width: int, random: np.random.Generator) -> None:
        most = int(np.clip(_MOST_CELLS // max(width, 1), _FEWEST_ROWS, _MOST_ROWS))
        super().__init__(most, random, width)
