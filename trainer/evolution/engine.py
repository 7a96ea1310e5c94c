"""The search itself. It knows nothing of what the genes mean."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from ..parallel import fitting
from ..settings import Settings
from .history import diversity, summarise
from .watch import watching

_MIGRATION_PERIOD = 5
# A generation without progress raises the mutation rate by this factor, and one with lowers it.
_ADAPTATION = 1.15
_LEAST_MUTATION, _MOST_MUTATION = 0.7, 2.0
_CROSSOVER = 0.6


class Operators(ABC):
    """What a method supplies. Every call takes a whole population, with one row to a member."""

    figures: tuple[str, ...]
    """What `assess` measures. The first is the fitness, which is minimised."""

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


class Plan(NamedTuple):
    title: str
    members: int
    """On each island."""
    generations: int
    patience: int
    """The search ends after this many generations without progress."""
    seconds: float = math.inf
    islands: int = 1
    migration: bool = True

    def within(self, settings: Settings, share: float = 1.0) -> "Plan":
        """With this share of the user's limits. Generations that are asked for are all run."""
        generations = math.ceil((settings.generations or self.generations) * share)
        patience = generations if settings.generations else self.patience
        seconds = (settings.time_limit or math.inf) * share
        return self._replace(generations=generations, patience=patience, seconds=seconds)


class Population(NamedTuple):
    genes: np.ndarray
    figures: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Population"]) -> "Population":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, members: Any) -> "Population":
        return Population(self.genes[members], self.figures[members])


class Search:
    def __init__(self, operators: Operators, random: np.random.Generator) -> None:
        self.operators, self._random = operators, random
        self.cache: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}
        """For all genes met so far, what `assess` made of them."""
        self._history: list[dict[str, float]] = []
        self._endings: list[str] = []

    def assess(self, genes: np.ndarray) -> Population:
        keys = [member.tobytes() for member in genes]
        if new := {key: index for index, key in enumerate(keys) if key not in self.cache}:
            results = zip(*self.operators.assess(genes[list(new.values())]), strict=True)
            self.cache.update(zip(new, results, strict=True))
        return Population(*map(np.array, zip(*map(self.cache.get, keys), strict=True)))

    def record(self) -> dict[str, Any]:
        cut_short = (ending for ending in ("interrupted", "time limit") if ending in self._endings)
        return summarise(self._history, next(cut_short, self._endings[-1]))

    def run(self, plan: Plan, start: np.ndarray | None = None) -> Population:
        """The last generation of all islands, led by the fittest member ever met.

        A second run continues the first one's history.
        """
        genes = self.operators.first(plan.members * plan.islands) if start is None else start
        # Kernels may have to be compiled, which must not eat up the time limit.
        self.assess(genes[:1])
        with watching() as watch, watch.bar(plan.title, plan.generations) as bar, fitting():
            began, spent = perf_counter(), self._history[-1]["seconds"] if self._history else 0
            for generation, (everyone, mutation, idle) in enumerate(self._generations(genes, plan)):
                seconds = perf_counter() - began
                self._log(everyone, mutation, spent + seconds)
                bar.set_postfix_str(f"fitness {everyone.figures[0, 0]:.4g}", refresh=False)
                bar.update(generation > 0)
                endings = {
                    "interrupted": watch.interrupted,
                    "generations": generation == plan.generations,
                    "no progress": idle >= plan.patience,
                    "time limit": seconds >= plan.seconds,
                }
                if ending := next(filter(endings.get, endings), None):
                    self._endings.append(ending)
                    return everyone
        raise AssertionError("there is always another generation")

    def _generations(
        self, genes: np.ndarray, plan: Plan
    ) -> Iterator[tuple[Population, float, int]]:
        """Each with its mutation rate, and the number of generations since the last progress."""
        newcomers, mutation, idle = self.assess(genes), 1.0, 0
        islands, best = [newcomers.only(slice(0))] * plan.islands, newcomers.only([0])
        for generation in itertools.count():
            leader = newcomers.only([newcomers.figures[:, 0].argmin()])
            improved = leader.figures[0, 0] < best.figures[0, 0] or not generation
            best, idle = (leader, 0) if improved else (best, idle + 1)
            islands = self._next_islands(islands, newcomers, plan, generation)
            yield Population.joined([best, *islands]), mutation, idle
            mutation *= _ADAPTATION ** (-1 if improved else 1)
            # If large changes bring nothing either, small ones get another turn.
            mutation = mutation if _LEAST_MUTATION < mutation < _MOST_MUTATION else _LEAST_MUTATION
            children = [self._children(island, mutation) for island in islands]
            newcomers = self.assess(np.concatenate(children))

    def _children(self, island: Population, mutation: float) -> np.ndarray:
        """An island is sorted, so the lower of two places drawn wins a tournament."""
        count, random = len(island.genes), self._random
        mothers, fathers = island.genes[random.integers(count, size=(2, 2, count)).min(axis=0)]
        # When progress stalls the members are alike, and crossing them gives little that is new.
        crossed = random.random(count) < _CROSSOVER / mutation
        mothers[crossed] = self.operators.cross(mothers[crossed], fathers[crossed])
        return self.operators.mutate(mothers, mutation)

    def _next_islands(
        self, islands: list[Population], newcomers: Population, plan: Plan, generation: int
    ) -> list[Population]:
        places = np.array_split(np.arange(len(newcomers.genes)), len(islands))
        migrants = int(plan.migration and generation % _MIGRATION_PERIOD == 0)
        return [
            self._survivors(
                [island, newcomers.only(places[index]), islands[index - 1].only(slice(migrants))],
                index,
                plan.members,
            )
            for index, island in enumerate(islands)
        ]

    def _survivors(self, parts: list[Population], island: int, count: int) -> Population:
        rivals = Population.joined(parts)
        order = np.argsort(self.operators.handicapped(*rivals, island), kind="stable")
        patterns, firsts = self.operators.pattern(rivals.genes), {}
        is_repeat = [firsts.setdefault(patterns[i].tobytes(), i) != i for i in order]
        return rivals.only(order[np.argsort(is_repeat, kind="stable")[:count]])

    def _log(self, everyone: Population, mutation: float, seconds: float) -> None:
        entry = dict(zip(self.operators.figures, everyone.figures[0], strict=True)) | {
            "mean_fitness": everyone.figures[1:, 0].mean(),
            "diversity": diversity(self.operators.pattern(everyone.genes[1:])),
            "mutation_rate": mutation,
            "seconds": seconds,
        }
        counts = {"generation": len(self._history), "evaluations": len(self.cache)}
        self._history.append(counts | {name: float(f"{x:.6g}") for name, x in entry.items()})
