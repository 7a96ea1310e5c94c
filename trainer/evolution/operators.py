"""What the search asks of a method, and the populations that pass between them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Cache = dict[bytes, tuple[np.ndarray, np.ndarray]]
"""For genes, what `assess` made of them."""


class Operators(ABC):
    """What a method supplies. Every call takes a whole population, with one row to a member."""

    figures: tuple[str, ...]
    """What `assess` measures. The first is the fitness, which is minimised."""
    random: np.random.Generator
    """The source of all their luck. Each island works with a copy that has its own."""

    @abstractmethod
    def first(self, count: int) -> np.ndarray: ...

    @abstractmethod
    def assess(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The genes, which it may improve, and their figures."""

    @abstractmethod
    def cross(self, mothers: np.ndarray, fathers: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def mutate(self, genes: np.ndarray, rate: float) -> np.ndarray:
        """A rate of 1 is the method's usual amount of change."""

    def pattern(self, genes: np.ndarray) -> np.ndarray:
        """Bits. Of members with the same bits, only the best is sure of a place."""
        return genes != 0

    def handicapped(self, genes: np.ndarray, figures: np.ndarray, island: int) -> np.ndarray:
        """What members compete by, if that is more than their fitness."""
        return figures[:, 0]


class Population(NamedTuple):
    genes: np.ndarray
    figures: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Population"]) -> "Population":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, members: Any) -> "Population":
        return Population(self.genes[members], self.figures[members])


def assessed(operators: Operators, genes: np.ndarray, cache: Cache) -> tuple[Population, Cache]:
    """With the entries that this has added to the cache."""
    keys, added = [member.tobytes() for member in genes], {}
    if new := {key: index for index, key in enumerate(keys) if key not in cache}:
        results = zip(*operators.assess(genes[list(new.values())]), strict=True)
        added = dict(zip(new, results, strict=True))
        cache.update(added)
    return Population(*map(np.array, zip(*map(cache.get, keys), strict=True))), added
