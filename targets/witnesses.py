"""Build rows on which each condition decides the result: on its threshold and either side."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..review.boundaries import straddle
from ..rulelang.layout import lines_read
from ..runtime import Model, Results
from ..runtime.algebra import OnColumns
from ..runtime.evaluator import Evaluator, Values
from ..runtime.stretches import Stretches
from .goals import ABOVE, AT, BELOW, Goals
from .probes import Effects, Probe

_ROUNDS, _MOST_FURTHER_ROUNDS = 2, 12
_LEAST_PROGRESS = 0.95
_CELLS_PER_ROUND = 500_000
_STARTS_PER_ROUND = 20_000
_LINES_PER_ROUND = 2_000_000


class Witnesses(NamedTuple):
    rows: np.ndarray
    total: int
    unreached: list[Probe]
    is_complete: bool
    """False if the solver ran out of time, so that rows which exist may be lacking."""


@np.errstate(all="ignore")
def find_witnesses(
    model: Model, stretches: Stretches, pool: np.ndarray, random: np.random.Generator
) -> Witnesses:
    """Rows from `pool` are moved onto each threshold. A solver supplies what that leaves open.

    All rows have one number for each stretch.
    """
    goals, is_complete = Goals(model.rules, stretches), True
    if goals.each:
        search = _Search(model, stretches, goals, pool, random)
        for _ in range(_ROUNDS):
            search.try_pool(np.arange(len(goals.each)))
        search.try_open_goals()
        if goals.open_questions():
            from .solver import ask_solver  # Most models are settled without it.

            is_complete = ask_solver(goals, stretches, search.try_starts)
    reached = goals.reached()
    unreached = [probe for index, probe in enumerate(goals.probes) if index not in reached]
    return Witnesses(goals.rows(), len(goals.probes), unreached, is_complete)


class _Search:
    def __init__(
        self,
        model: Model,
        stretches: Stretches,
        goals: Goals,
        pool: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        rules = self.rules = model.rules
        self.model, self.stretches, self.goals = model, stretches, goals
        self.pool, self.random = pool, random
        self.effects = Effects(rules, stretches)
        self.reference = Evaluator(rules, OnColumns(rules.precision))
        self.is_optional = np.array([item.optional for item in stretches.inputs])

    def try_open_goals(self) -> None:
        """Each row found is a better start for others, and chance is cheaper than the solver."""
        questions = self.goals.open_questions()
        for _ in range(_MOST_FURTHER_ROUNDS):
            if not questions:
                return
            self.try_pool(np.unique([goal for goal, _ in questions]))
            before, questions = questions, self.goals.open_questions()
            if len(questions) > _LEAST_PROGRESS * len(before):
                return

    def try_pool(self, goals: np.ndarray) -> None:
        """Half of a goal's tries start where its rule decides; a quarter are made to fire it."""
        pool, random = np.concatenate([self.pool, self.goals.rows()]), self.random
        results = self.model.evaluate(self.stretches.spread(pool))
        values, _ = self.reference.values(self.stretches.readings(np.ascontiguousarray(pool.T)))
        total = min(_STARTS_PER_ROUND, _CELLS_PER_ROUND // pool.shape[1])
        total = min(total, _LINES_PER_ROUND // max(lines_read(self.rules), 1))
        tries = int(np.clip(total // len(goals), 8, 512))
        rows = pool[random.integers(len(pool), size=(len(goals), tries))]
        owners, firing = self.goals.owner[goals], slice(-tries // 4, None)
        for owner in np.unique(owners):
            among = np.flatnonzero(owners == owner)
            for own, starts in (
                (slice(tries // 2), results.rule == owner),
                (firing, self.passing(results, owner)),
            ):
                if starts.any():
                    shape = rows[among, own].shape[:2]
                    rows[among, own] = pool[random.choice(np.flatnonzero(starts), shape)]
            rows[among, firing] = self.made_to_fire(rows[among, firing], owner, pool, values)
        self.try_starts(np.concatenate(rows), np.repeat(goals, tries))

    def made_to_fire(
        self, rows: np.ndarray, rule: int, pool: np.ndarray, values: Values
    ) -> np.ndarray:
        """An input is set. What lies behind any other test comes from rows that meet that test."""
        own = self.random.permutation(np.flatnonzero(self.goals.owner == rule))
        for index in own[np.argsort(self.goals.is_direct[own], kind="stable")]:
            goal = self.goals.each[index]
            sources = self.goals.sources[goal.slot]
            if self.goals.is_direct[index] and goal.is_threshold:
                rows[..., sources[0]] = self.goals.targets[goal.true_side][index]
                continue
            degrees = self.reference.degree(self.goals.probes[goal.probe].condition)(values)
            if len(donors := np.flatnonzero(degrees > 0)):
                sources = sources + (self.goals.sources[goal.other] if goal.other >= 0 else [])
                rows[..., sources] = pool[self.random.choice(donors, rows.shape[:2])][..., sources]
        return rows

    def passing(self, results: Results, rule: int) -> np.ndarray:
        """The rows that get past this rule of a list, which few do if the list is long."""
        is_past = (results.rule > rule) | (results.rule < 0)
        return is_past & (results.fault < 0) & (self.rules.policy == "first")

    def try_starts(self, rows: np.ndarray, goals: np.ndarray) -> None:
        tried_rows, tried_goals = zip((rows, goals), *self.moved(rows, goals), strict=True)
        rows, goals = np.concatenate(tried_rows), np.concatenate(tried_goals)
        effects = self.effects(rows, self.goals.probe[goals])
        gaps = self.gaps(rows, goals)
        self.goals.note(rows, goals, effects, gaps)

    def moved(self, rows: np.ndarray, goals: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Copies of the rows with one input changed, so that they meet their goals' marks."""
        inputs = np.empty(len(rows), int)
        for slot in np.unique(self.goals.slot[goals]):
            among = self.goals.slot[goals] == slot
            inputs[among] = self.random.choice(self.goals.sources[slot] or [0], among.sum())

        def assigned(among: np.ndarray, values: Any) -> tuple[np.ndarray, np.ndarray]:
            changed = rows[among]
            changed[np.arange(len(changed)), inputs[among]] = values
            return changed, goals[among]

        yield assigned(self.is_optional[inputs], np.nan)
        direct = self.goals.is_direct[goals]
        for side in (BELOW, AT, ABOVE):
            yield assigned(direct, self.goals.targets[side][goals[direct]])
        if direct.all():
            return
        near, moved, their_goals = rows[~direct], inputs[~direct], goals[~direct]
        far, _ = assigned(
            ~direct, self.pool[self.random.integers(len(self.pool), size=len(near)), moved]
        )
        # From both ends, since the value may stay on the mark for several steps of the input.
        for start, end in ((near, far), (far, near)):
            ends = end[np.arange(len(end)), moved]
            for found in straddle(start, moved, ends, lambda r: np.sign(self.gaps(r, their_goals))):
                yield found, their_goals

    def gaps(self, rows: np.ndarray, goals: np.ndarray) -> np.ndarray:
        if not self.rules.arrays:
            return self.gaps_together(rows, goals)
        # A band takes long, so each row gets only those of its own goal.
        gaps, slots = np.empty(len(rows)), self.goals.slot[goals]
        for own in (slots == slot for slot in np.unique(slots)):
            gaps[own] = self.gaps_together(rows[own], goals[own])
        return gaps

    def gaps_together(self, rows: np.ndarray, goals: np.ndarray) -> np.ndarray:
        other, each = self.goals.other[goals], np.arange(len(rows))
        slots = np.union1d(self.goals.slot[goals], other[other >= 0]).tolist()
        values = self.effects.evaluator.some_values(self.stretches.readings(rows.T), slots)
        table = np.zeros((len(values), len(rows)), rows.dtype)
        for slot in slots:
            table[slot] = values[slot]
        marks = np.where(other < 0, self.goals.mark[goals], table[other, each])
        return table[self.goals.slot[goals], each].astype(float) - marks
