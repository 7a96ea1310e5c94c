"""Ask questions of real rows, and make rows that are likely to answer them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from ..rulelang.analysis import names_in
from ..rulelang.model import Condition, Is, weighted_parts
from ..runtime.algebra import OnColumns
from ..runtime.samples import hostile_values, random_rows, with_neighbours
from .boundaries import crossings
from .deadline import Deadline
from .parts import Parts, Readings
from .questions import Question
from .views import Judge, View

_MOST_ROWS, _FEWEST_ROWS, _LINES_PER_BATCH = 4096, 16, 4_000_000
_MOST_BATCHES = 16
_MANY_RULES, _GENERATIONS, _QUIET_ROWS = 64, 3, 64
_STRONG = 0.99
_AIMED_ROWS, _AIMED_PER_RULE, _BOUNDARY_ROWS, _SHAKEN_ROWS = 128, 64, 512, 1024


class Batch:
    def __init__(self, rows: np.ndarray, views: Sequence[View]) -> None:
        self.rows, self.views = rows, views

    def holds(self, question: Question) -> np.ndarray:
        return np.broadcast_to(question.on(self.views), len(self.rows))

    def find(self, question: Question) -> np.ndarray | None:
        holds = self.holds(question)
        return self.rows[holds.argmax()].copy() if holds.any() else None


class Trials:
    def __init__(self, parts: Parts, deadline: Deadline, seen: Mapping[str, np.ndarray]) -> None:
        """`seen` has real readings for some of the keys, all of the same parts."""
        self.parts, self._deadline, self._seen = parts, deadline, seen
        self._random = np.random.default_rng(0)
        self._size = int(np.clip(_LINES_PER_BATCH // parts.lines, _FEWEST_ROWS, _MOST_ROWS))
        self._makers: list[Callable[[], np.ndarray]] = [self._drawn_rows, self._firing_rows]
        if any(len(rules.rules) > _MANY_RULES and rules.policy != "score" for rules in parts.files):
            self._makers += [self._rows_firing_alone] * _GENERATIONS
        if len(parts.files) > 1:
            self._makers.append(self._faulty_rows)
            self._makers += [partial(self._boundary_rows, file) for file in range(len(parts.files))]
        self._pool: list[Batch] = []
        self._quiet: np.ndarray | None = None
        """Of a long file, rows on which few rules fire, to aim from."""

    @property
    def batches(self) -> int:
        return len(self._makers)

    @cached_property
    def _judges(self) -> list[Judge]:
        return [Judge(r, OnColumns(r.precision), self._deadline) for r in self.parts.files]

    def batch(self, rows: np.ndarray) -> Batch:
        parts, shared = self.parts, OnColumns(self.parts.layout.precision)
        row = parts.stretches.readings(np.ascontiguousarray(rows.T))
        views = [
            View(judge, Readings(parts, file, row, shared, judge.algebra))
            for file, judge in enumerate(self._judges)
        ]
        return Batch(rows, views)

    def pool(self) -> Iterator[Batch]:
        """The rows that every question is tried on, the plainest first. Each is made on demand."""
        for index, make in enumerate(self._makers):
            if index == len(self._pool):
                self._pool.append(self.batch(make()))
            yield self._pool[index]

    def add_rows_around(self, row: np.ndarray) -> None:
        """One part that two files judge differently shows where to look for other kinds."""
        if self.batches < _MOST_BATCHES:
            self._makers.append(partial(self.shaken, row))

    def aimed(self, conditions: Sequence[Condition], file: int = 0, count: int = 0) -> np.ndarray:
        """Sound rows, each given readings from others that meet the conditions."""
        drawn, sources = next(self.pool()), self.parts.sources[file]
        view, count = drawn.views[file], count or min(_AIMED_ROWS, self._size)
        # Conditions on the same readings must be met by one donor.
        fitting: dict[frozenset[int], np.ndarray] = defaultdict(
            lambda: np.ones(len(drawn.rows), bool)
        )
        for condition in conditions:
            read = frozenset().union(*(sources[name] for name in names_in(condition)))
            fitting[read] &= view.holds(condition)
            if self._quiet is not None and view.rules.term_of(condition):
                fitting[read] &= view.degree([condition]) > _STRONG
        if self._quiet is None:
            rows = drawn.rows[self._among(np.broadcast_to(view.sound, len(drawn.rows)), count)]
        else:
            rows = self._random.choice(self._quiet, count)
        for read in sorted(fitting, key=len, reverse=True):
            columns = sorted(read)
            rows[:, columns] = drawn.rows[self._among(fitting[read], count)][:, columns]
        # Of thousands of categories, the drawn rows lack many.
        for condition in conditions:
            match condition:
                case Is(name, (label,), False) if name in view.rules.categories:
                    (column,) = sources[name]
                    rows[:, column] = self.parts.stretches.inputs[column].categories.index(label)
        return rows

    def shaken(self, lead: np.ndarray) -> np.ndarray:
        """The lead, and rows around it: a float away, a little further, and with other readings."""
        random, drawn = self._random, next(self.pool()).rows
        shape = min(_SHAKEN_ROWS, self._size), len(lead)
        others = drawn[random.integers(len(drawn), size=shape[0])]
        reach = 10 ** random.uniform(-7, 0, (shape[0], 1)) * random.normal(size=shape)
        steps = np.spacing(lead) * random.integers(-3, 4, shape)
        kinds = [lead + steps, lead + reach * lead, lead + reach * (others - lead), others]
        changed = np.choose(random.integers(len(kinds), size=(shape[0], 1)), kinds)
        changed = np.where(
            [bool(i.categories) for i in self.parts.stretches.inputs], others, changed
        )
        moves = random.random(shape) < random.choice([1 / len(lead), 0.3, 0.6, 1], (shape[0], 1))
        # A solver gets the readings that rules test right. It is arithmetic that misleads it.
        moves[::2] &= self._feeds_arithmetic
        moves[0] = False
        return np.where(moves, changed, lead).astype(lead.dtype)

    @cached_property
    def _feeds_arithmetic(self) -> np.ndarray:
        feeds = np.zeros(len(self.parts.stretches.starts), bool)
        for rules, sources in zip(self.parts.files, self.parts.sources, strict=True):
            for name in (
                *(let.name for let in rules.lets),
                *(term.subject for term in rules.terms),
            ):
                feeds[list(sources[name])] = True
        return feeds

    def _among(self, fits: np.ndarray, count: int) -> np.ndarray:
        """Rows that fit, or any if none does."""
        rows = np.flatnonzero(fits) if fits.any() else np.arange(len(fits))
        return rows[self._random.integers(len(rows), size=count)]

    def _drawn_rows(self) -> np.ndarray:
        parts = self.parts
        rows = random_rows(parts.layout, self._size, self._random, parts.marks)
        for item in (item for item in parts.layout.inputs if item.is_window):
            own = parts.stretches.within(parts.layout.span_of(item))
            self._even_out(rows[::2, own.start : own.stop])
        for item, column in zip(parts.stretches.inputs, rows.T, strict=True):
            real = self._seen.get(item.name, ())[: self._size // 2]
            column[: len(real)] = real
        return rows

    def _even_out(self, windows: np.ndarray) -> None:
        """Neighbouring lines and successive readings tend to be alike, and may be the same."""
        level = windows[:, :1].astype(float)
        spread = self._random.choice([0, 0.001, 0.01, 0.03, 0.1, 0.3], level.shape)
        windows[:] = level + spread * (windows - level)

    def _firing_rows(self) -> np.ndarray:
        rows = [self._pool[0].rows[:1]]
        for file, rules in enumerate(self.parts.files):
            count = int(np.clip(2 * self._size // max(len(rules.rules), 1), 2, _AIMED_PER_RULE))
            rows += [self.aimed(conjuncts(rule.condition), file, count) for rule in rules.rules]
        return np.concatenate(rows)

    def _rows_firing_alone(self) -> np.ndarray:
        """Among many rules, one gets to decide only where few others fire."""
        rows, fired = [], []
        for batch in self._pool[0], self._pool[-1]:
            view = batch.views[0]
            firing = (view.judge.firing(rule)(view.values) for rule in view.rules.rules)
            count = sum((fires * power for fires, power in firing), np.zeros(len(batch.rows)))
            rows.append(batch.rows)
            fired.append(np.where(view.sound, count, np.inf))
        quietest = np.argsort(np.concatenate(fired), kind="stable")[:_QUIET_ROWS]
        self._quiet = np.concatenate(rows)[quietest]
        return self._firing_rows()

    def _faulty_rows(self) -> np.ndarray:
        """Each has one reading at or beyond the end of what a file takes."""
        parts, drawn, rows = self.parts, self._pool[0], []
        is_sound = np.broadcast_to(drawn.views[0].sound & drawn.views[1].sound, len(drawn.rows))
        for index, item in enumerate(parts.stretches.inputs):
            self._deadline.check()
            readers = parts.readers[item.name]
            values = np.concatenate([hostile_values(parts.layout, each) for each in readers])
            values = with_neighbours(np.unique(values))
            rows.append(drawn.rows[self._among(is_sound, len(values))])
            rows[-1][:, index] = values
        return self._random.permutation(np.concatenate(rows))[: self._size]

    def _boundary_rows(self, file: int) -> np.ndarray:
        """A small change shows only beside the borders that a file draws."""
        pool = np.concatenate([batch.rows for batch in self._pool[:2]])

        def key(rows: np.ndarray) -> np.ndarray:
            return np.broadcast_to(self.batch(rows).views[file].outcome_of_each(), len(rows))

        most = min(_BOUNDARY_ROWS, max(self._size // 8, 2))
        return np.concatenate([pool[:1], *crossings(pool, most, self._random, key)])


def conjuncts(condition: Condition) -> list[Condition]:
    """What `and` joins at the top, without weights."""
    return [part for part, _ in weighted_parts(condition)]
