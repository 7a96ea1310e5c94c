"""Build rows on which each condition decides the result: on its threshold and either side."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..review.boundaries import straddle
from ..rulelang import RuleSet
from ..rulelang.analysis import names_in
from ..rulelang.layout import lines_read, source_spans
from ..rulelang.model import Band, Comparison, Is
from ..runtime import Model, Results
from ..runtime.algebra import OnColumns
from ..runtime.evaluator import Evaluator, Values
from ..runtime.stretches import Stretches
from .probes import CHANGES_RESULT, CHANGES_VERDICT, Effects, Probe, probes_of

if TYPE_CHECKING:
    from .solver import RowSolver

BELOW, AT, ABOVE, MISSING = SIDES = range(4)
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


class _Goal(NamedTuple):
    """A probe's value is to meet a mark, or the value in slot `other`. A term has several."""

    probe: int
    slot: int
    mark: float = 0.0
    other: int = -1
    is_threshold: bool = False
    true_side: int = AT


@np.errstate(all="ignore")
def find_witnesses(
    model: Model, stretches: Stretches, pool: np.ndarray, random: np.random.Generator
) -> Witnesses:
    """Rows from `pool` are moved onto each threshold. A solver supplies what that leaves open.

    All rows have one number for each stretch.
    """
    search = _Search(model, stretches, pool, random)
    if search.goals:
        for _ in range(_ROUNDS):
            search.try_pool(np.arange(len(search.goals)))
        search.try_open_goals()
        search.try_solver()
    return search.result()


class _Search:
    def __init__(
        self, model: Model, stretches: Stretches, pool: np.ndarray, random: np.random.Generator
    ) -> None:
        rules = self.rules = model.rules
        self.model, self.stretches, self.pool, self.random = model, stretches, pool, random
        self.probes = probes_of(rules)
        self.is_complete = True
        self.effects = Effects(rules, stretches)
        self.reference = Evaluator(rules, OnColumns(rules.precision))
        slots = self.effects.evaluator.slots
        self.goals = [g for i, p in enumerate(self.probes) for g in _goals(rules, slots, i, p)]
        self.probe, self.slot, self.other = (
            np.array([getattr(goal, field) for goal in self.goals], np.int32)
            for field in ("probe", "slot", "other")
        )
        self.owner = np.array([probe.rule for probe in self.probes], int)[self.probe]
        self.mark = np.array([goal.mark for goal in self.goals], rules.precision)
        is_category = np.isin(self.slot, [slots[name] for name in rules.categories])
        self.targets = [
            np.where(is_category, self.mark + (side - AT), _beside(self.mark, side))
            for side in (BELOW, AT, ABOVE)
        ]
        """For each side, the reading of each goal that lies nearest to its mark."""
        self.sources = [
            sorted({index for read in spans for index in stretches.within(read)})
            for spans in source_spans(rules).values()
        ]
        # A goal is direct if it sets an input against a number, so that it can simply be assigned.
        is_input = np.isin(self.slot, [slots[item.name] for item in rules.inputs])
        self.is_direct = is_input & (self.other < 0)
        self.is_optional = np.array([item.optional for item in stretches.inputs])
        # (goal, side, effect) -> the distance from the mark of the nearest such row, and the row.
        self.best: dict[tuple[int, int, int], tuple[float, np.ndarray]] = {}

    def result(self) -> Witnesses:
        reached = self.reached()
        unreached = [probe for index, probe in enumerate(self.probes) if index not in reached]
        return Witnesses(self.rows(), len(self.probes), unreached, self.is_complete)

    def reached(self) -> set[int]:
        return {self.goals[goal].probe for goal, _, _ in self.best}

    def rows(self) -> np.ndarray:
        found = {row.tobytes(): row for _, row in self.best.values()}
        return np.array([*found.values()], self.pool.dtype).reshape(-1, self.pool.shape[1])

    def try_open_goals(self) -> None:
        """Each row found is a better start for others, and chance is cheaper than the solver."""
        questions = self.open_questions()
        for _ in range(_MOST_FURTHER_ROUNDS):
            if not questions:
                return
            self.try_pool(np.unique([goal for goal, _ in questions]))
            before, questions = questions, self.open_questions()
            if len(questions) > _LEAST_PROGRESS * len(before):
                return

    def try_pool(self, goals: np.ndarray) -> None:
        """Half of a goal's tries start where its rule decides; a quarter are made to fire it."""
        pool, random = np.concatenate([self.pool, self.rows()]), self.random
        results = self.model.evaluate(self.stretches.spread(pool))
        values, _ = self.reference.values(self.stretches.readings(np.ascontiguousarray(pool.T)))
        total = min(_STARTS_PER_ROUND, _CELLS_PER_ROUND // pool.shape[1])
        total = min(total, _LINES_PER_ROUND // max(lines_read(self.rules), 1))
        tries = int(np.clip(total // len(goals), 8, 512))
        rows = pool[random.integers(len(pool), size=(len(goals), tries))]
        for owner in np.unique(self.owner[goals]):
            among, firing = np.flatnonzero(self.owner[goals] == owner), slice(-tries // 4, None)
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
        own = self.random.permutation(np.flatnonzero(self.owner == rule))
        for index in own[np.argsort(self.is_direct[own], kind="stable")]:
            goal = self.goals[index]
            sources = self.sources[goal.slot]
            if self.is_direct[index] and goal.is_threshold:
                rows[..., sources[0]] = self.targets[goal.true_side][index]
                continue
            degrees = self.reference.degree(self.probes[goal.probe].condition)(values)
            if len(donors := np.flatnonzero(degrees > 0)):
                sources = sources + (self.sources[goal.other] if goal.other >= 0 else [])
                rows[..., sources] = pool[self.random.choice(donors, rows.shape[:2])][..., sources]
        return rows

    def passing(self, results: Results, rule: int) -> np.ndarray:
        """The rows that get past this rule of a list, which few do if the list is long."""
        is_past = (results.rule > rule) | (results.rule < 0)
        return is_past & (results.fault < 0) & (self.rules.policy == "first")

    def try_starts(self, rows: np.ndarray, goals: np.ndarray) -> None:
        tried_rows, tried_goals = zip((rows, goals), *self.moved(rows, goals), strict=True)
        rows, goals = np.concatenate(tried_rows), np.concatenate(tried_goals)
        effects = self.effects(rows, self.probe[goals])
        gaps = self.gaps(rows, goals)
        sides = np.where(np.isnan(gaps), MISSING, np.sign(gaps) + AT).astype(int)
        distances = np.nan_to_num(abs(gaps))
        for effect in (CHANGES_RESULT, CHANGES_VERDICT):
            hits = np.flatnonzero(effects >= effect)
            hits = hits[np.argsort(distances[hits], kind="stable")]
            _, nearest = np.unique(goals[hits] * len(SIDES) + sides[hits], return_index=True)
            for hit in hits[nearest]:
                key = (int(goals[hit]), int(sides[hit]), effect)
                if key not in self.best or distances[hit] < self.best[key][0]:
                    self.best[key] = (float(distances[hit]), rows[hit].copy())

    def moved(self, rows: np.ndarray, goals: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Copies of the rows with one input changed, so that they meet their goals' marks."""
        inputs = np.empty(len(rows), int)
        for slot in np.unique(self.slot[goals]):
            among = self.slot[goals] == slot
            inputs[among] = self.random.choice(self.sources[slot] or [0], among.sum())

        def assigned(among: np.ndarray, values: Any) -> tuple[np.ndarray, np.ndarray]:
            changed = rows[among]
            changed[np.arange(len(changed)), inputs[among]] = values
            return changed, goals[among]

        yield assigned(self.is_optional[inputs], np.nan)
        direct = self.is_direct[goals]
        for side in (BELOW, AT, ABOVE):
            yield assigned(direct, self.targets[side][goals[direct]])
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
        gaps, slots = np.empty(len(rows)), self.slot[goals]
        for own in (slots == slot for slot in np.unique(slots)):
            gaps[own] = self.gaps_together(rows[own], goals[own])
        return gaps

    def gaps_together(self, rows: np.ndarray, goals: np.ndarray) -> np.ndarray:
        other, each = self.other[goals], np.arange(len(rows))
        slots = np.union1d(self.slot[goals], other[other >= 0]).tolist()
        values = self.effects.evaluator.some_values(self.stretches.readings(rows.T), slots)
        table = np.zeros((len(values), len(rows)), rows.dtype)
        for slot in slots:
            table[slot] = values[slot]
        marks = np.where(other < 0, self.mark[goals], table[other, each])
        return table[self.slot[goals], each].astype(float) - marks

    def try_solver(self) -> None:
        questions = self.open_questions()
        if not questions:
            return
        from .solver import RowSolver  # Most small models are settled without it.

        solver = RowSolver(self.rules, self.stretches)
        for slot, spans in enumerate(source_spans(self.rules).values()):
            if any(len(read) > 1 for read in spans):
                own = [goal for goal in self.goals if goal.slot == slot and goal.other < 0]
                solver.keep_clear(slot, [goal.mark for goal in own], {goal.probe for goal in own})
        hopeless: set[tuple[int, int]] = set()
        # Moving the leads for one side by a step often settles the next.
        for side, group in groupby(questions, lambda question: question[1]):
            leads = {goal: self.lead(solver, goal, side, hopeless) for goal, _ in group}
            if goals := [goal for goal, lead in leads.items() if lead]:
                # Repeated, since a value with several sources is moved by one of them at random.
                copies = 1 if self.is_direct.all() else 16
                starts = np.array([leads[goal] for goal in goals], self.pool.dtype)
                self.try_starts(starts.repeat(copies, axis=0), np.repeat(goals, copies))
        self.is_complete = solver.answered_all

    def lead(
        self, solver: "RowSolver", goal: int, side: int | None, hopeless: set[tuple[int, int]]
    ) -> list[float] | None:
        """`hopeless` gathers each probe and effect that the solver finds no row at all for."""
        probe = self.goals[goal].probe
        for effect in (CHANGES_VERDICT, CHANGES_RESULT):
            if side is not None and self.is_settled(goal, side, effect):
                break
            if (probe, effect) in hopeless:
                continue
            if lead := solver.find(probe, effect, partial(self.on_side, solver, goal, side)):
                return lead
            if side is None:
                hopeless.add((probe, effect))
        return None

    def open_questions(self) -> Sequence[tuple[int, int | None]]:
        """Goals whose probe never decided, then each side of a threshold that lacks its row."""
        reached = self.reached()
        anywhere = {goal.probe: i for i, goal in enumerate(self.goals) if goal.probe not in reached}
        return [(index, None) for index in anywhere.values()] + [
            (index, side)
            for side in (AT, ABOVE, BELOW)
            for index, goal in enumerate(self.goals)
            if goal.is_threshold and not self.is_settled(index, side, CHANGES_VERDICT)
        ]

    def is_settled(self, goal: int, side: int, effect: int) -> bool:
        if (goal, side, effect) not in self.best:
            return side == AT and self.skips_mark(goal, effect)
        step = abs(float(self.targets[side][goal]) - float(self.mark[goal]))
        return not self.is_direct[goal] or self.best[goal, side, effect][0] <= step

    def skips_mark(self, goal: int, effect: int) -> bool:
        """Whether a level band passes its mark in one step of its readings, so no row is on it."""
        slot, sides = self.slot[goal], [self.best.get((goal, s, effect)) for s in (BELOW, ABOVE)]
        is_band = isinstance(getattr(self.rules.values[slot], "expression", None), Band)
        if not (is_band and len(self.sources[slot]) == 1 and self.other[goal] < 0 and all(sides)):
            return False
        below, above = (found[1][self.sources[slot][0]] for found in sides if found)
        return _beside(below, ABOVE) == above

    def on_side(self, solver: "RowSolver", index: int, side: int | None) -> list[Any]:
        if side is None:
            return []
        goal = self.goals[index]
        value = solver.values[goal.slot]
        if self.is_direct[index]:
            return [value == solver.algebra.real(float(np.nan_to_num(self.targets[side][index])))]
        mark = solver.algebra.real(goal.mark) if goal.other < 0 else solver.values[goal.other]
        return [(value < mark, value == mark, value > mark)[side]]


def _beside(marks: Any, side: int) -> Any:
    return marks if side == AT else np.nextafter(marks, np.inf * (side - AT))


def _goals(rules: RuleSet, slots: dict[str, int], index: int, probe: Probe) -> list[_Goal]:
    match probe.condition:
        case Comparison(str(name), _, str(other)):
            return [_Goal(index, slots[name], other=slots[other], is_threshold=True)]
        case Comparison(str(name), sign, float(mark)):
            side = {"<": BELOW, ">": ABOVE}.get(sign, AT)
            return [_Goal(index, slots[name], mark, is_threshold=True, true_side=side)]
        case Comparison(float(mark), sign, str(name)):
            side = {"<": ABOVE, ">": BELOW}.get(sign, AT)
            return [_Goal(index, slots[name], mark, is_threshold=True, true_side=side)]
        case Is(name, (label,)) if name in rules.categories:
            mark = rules.categories[name].index(label)
            return [_Goal(index, slots[name], mark, is_threshold=True)]
        case Is(name, (label,)):
            return [_Goal(index, slots[name], c) for c in rules.term_by_name[name, label].corners]
        case test_for_absence:
            return [_Goal(index, slots[names_in(test_for_absence)[0]])]
