"""The search itself. It knows nothing of what the genes mean."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..kernels import clock
from ..parallel import fitting, in_parallel, stays_here
from ..settings import Settings
from .history import diversity, summarise
from .islands import Island, Stage, Step, evolve
from .operators import Cache, Operators, Population, assessed
from .watch import watching

_MIGRATION_PERIOD = 5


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
    jobs: int = 1

    def within(self, settings: Settings, share: float = 1.0) -> "Plan":
        """With this share of the user's limits. Generations that are asked for are all run."""
        generations = math.ceil((settings.generations or self.generations) * share)
        patience = generations if settings.generations else self.patience
        seconds = (settings.time_limit or math.inf) * share
        return self._replace(
            generations=generations, patience=patience, seconds=seconds, jobs=settings.jobs
        )


class Search:
    def __init__(self, operators: Operators, random: np.random.Generator) -> None:
        self.operators, self._random = operators, random
        self.cache: Cache = {}
        """Of all genes met so far."""
        self._history: list[dict[str, float]] = []
        self._endings: list[str] = []

    def assess(self, genes: np.ndarray) -> Population:
        return assessed(self.operators, genes, self.cache)[0]

    def record(self) -> dict[str, Any]:
        cut_short = (ending for ending in ("interrupted", "time limit") if ending in self._endings)
        return summarise(self._history, next(cut_short, self._endings[-1]))

    def run(self, plan: Plan, start: np.ndarray | None = None) -> Population:
        """The last generation of all islands, led by the fittest member ever met.

        A second run continues the first one's history.
        """
        genes = self.operators.first(plan.members * plan.islands) if start is None else start
        # Kernels may have to be loaded, which must not eat up a short time limit.
        self.assess(genes[:1])
        with watching() as watch, watch.bar(plan.title, plan.generations) as bar, fitting():
            began, spent = clock(), self._history[-1]["seconds"] if self._history else 0
            for generation, (everyone, mutation, idle) in enumerate(self._generations(genes, plan)):
                seconds = clock() - began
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
        best, idle = None, 0
        for islands, newcomers in self._islands(genes, plan):
            leader = newcomers.only([newcomers.figures[:, 0].argmin()])
            if best is None or leader.figures[0, 0] < best.figures[0, 0]:
                best, idle = leader, 0
            else:
                idle += 1
            everyone = Population.joined([best, *(island.members for island in islands)])
            yield everyone, sum(island.mutation for island in islands) / len(islands), idle

    def _islands(self, genes: np.ndarray, plan: Plan) -> Iterator[tuple[list[Island], Population]]:
        """After each generation, with all of its newcomers."""
        first, count = self.assess(genes), plan.islands
        randoms = self._random.spawn(count) if count > 1 else [self._random]
        islands = [
            Island(number, plan.members, randoms[number], first.only(slice(0))).joined_by(
                self.operators, first.only(places)
            )
            for number, places in enumerate(np.array_split(np.arange(len(genes)), count))
        ]
        yield islands, first
        for start in range(0, plan.generations + 1, _MIGRATION_PERIOD):
            length = len(range(max(start, 1), min(start + _MIGRATION_PERIOD, plan.generations + 1)))
            migrants, known = slice(int(plan.migration and start > 0)), dict(self.cache)
            stages = [
                Stage(island, islands[number - 1].members.only(migrants), length, known)
                for number, island in enumerate(islands)
            ]
            for steps in zip(*self._evolved(stages, plan.jobs), strict=True):
                islands = [step.island for step in steps]
                for step in steps:
                    self.cache.update(step.added)
                yield islands, Population.joined([step.newcomers for step in steps])

    def _evolved(self, stages: list[Stage], jobs: int) -> list[Iterator[Step]]:
        """Here, a step is taken only when asked for. Workers take all, and some may go unused."""
        steps = partial(evolve, self.operators)
        if len(stages) == 1 or stays_here(jobs):
            return list(map(steps, stages))
        return list(map(iter, in_parallel(lambda stage: list(steps(stage)), stages, jobs)))

    def _log(self, everyone: Population, mutation: float, seconds: float) -> None:
        entry = dict(zip(self.operators.figures, everyone.figures[0], strict=True)) | {
            "mean_fitness": everyone.figures[1:, 0].mean(),
            "diversity": diversity(self.operators.pattern(everyone.genes[1:])),
            "mutation_rate": mutation,
            "seconds": seconds,
        }
        counts = {"generation": len(self._history), "evaluations": len(self.cache)}
        self._history.append(counts | {name: float(f"{x:.6g}") for name, x in entry.items()})
