"""One population's way from one migration to the next, which needs nothing of the others."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from .operators import Cache, Operators, Population, assessed

# A generation without progress raises the mutation rate by this factor, and one with lowers it.
_ADAPTATION = 1.15
_LEAST_MUTATION, _MOST_MUTATION = 0.7, 2.0
_CROSSOVER = 0.6


class Island(NamedTuple):
    number: int
    places: int
    random: np.random.Generator
    members: Population
    """The best first."""
    record: float = np.inf
    """The best fitness met here."""
    improved: bool = True
    mutation: float = 1.0

    def joined_by(
        self, operators: Operators, newcomers: Population, *others: Population
    ) -> "Island":
        """All compete for the places."""
        rivals = Population.joined([self.members, newcomers, *others])
        order = np.argsort(operators.handicapped(*rivals, self.number), kind="stable")
        patterns, firsts = operators.pattern(rivals.genes), {}
        is_repeat = [firsts.setdefault(patterns[i].tobytes(), i) != i for i in order]
        members = rivals.only(order[np.argsort(is_repeat, kind="stable")[: self.places]])
        fitness = newcomers.figures[:, 0].min()
        improved = fitness < self.record or not len(self.members.genes)
        record = fitness if improved else self.record
        return self._replace(members=members, record=record, improved=improved)


class Stage(NamedTuple):
    """An island's task."""

    island: Island
    migrants: Population
    generations: int
    cache: Cache


class Step(NamedTuple):
    """An island after one more generation."""

    island: Island
    newcomers: Population
    added: Cache


def evolve(operators: Operators, stage: Stage) -> Iterator[Step]:
    island, migrants, cache = stage.island, [stage.migrants], dict(stage.cache)
    operators = copy(operators)
    operators.random = island.random
    for _ in range(stage.generations):
        mutation = island.mutation * _ADAPTATION ** (-1 if island.improved else 1)
        # If large changes bring nothing either, small ones get another turn.
        mutation = mutation if _LEAST_MUTATION < mutation < _MOST_MUTATION else _LEAST_MUTATION
        children = _children(operators, island.members.genes, mutation)
        newcomers, added = assessed(operators, children, cache)
        island = island._replace(mutation=mutation).joined_by(operators, newcomers, *migrants)
        migrants = []
        yield Step(island, newcomers, added)


def _children(operators: Operators, parents: np.ndarray, mutation: float) -> np.ndarray:
    """The parents are sorted, so the lower of two places drawn wins a tournament."""
    count, random = len(parents), operators.random
    mothers, fathers = parents[random.integers(count, size=(2, 2, count)).min(axis=0)]
    # When progress stalls the members are alike, and crossing them gives little that is new.
    crossed = random.random(count) < _CROSSOVER / mutation
    mothers[crossed] = operators.cross(mothers[crossed], fathers[crossed])
    return operators.mutate(mothers, mutation)
