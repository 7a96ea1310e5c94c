"""One row that describes a part to one rule file or two, whatever inputs each of them declares."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..rulelang import RuleSet
from ..rulelang.layout import excerpts, lines_read, source_spans
from ..rulelang.model import Element, Excerpt, Input, Let, Previous
from ..runtime.samples import landmarks
from ..runtime.stretches import Stretches

# Each line of a stretch up to this long gets a number of its own.
_SHORT = 8


class Parts:
    """Inputs with the same key are one reading, so they must be of one kind and length.

    `layout` declares each reading once, under its key, and takes in all that any file does. Rows
    hold one number for each of its `stretches`.
    """

    def __init__(self, files: Sequence[RuleSet], key: Callable[[Input], str]) -> None:
        self.files, self.key = files, key
        self.readers: dict[str, list[Input]] = defaultdict(list)
        for item in (item for rules in files for item in rules.inputs):
            self.readers[key(item)].append(item)
        self.inputs = {name: _merged(name, items) for name, items in self.readers.items()}
        is_fine = any(rules.precision == "float64" for rules in files)
        bare = RuleSet(
            "part", (*self.inputs.values(),), precision="float64" if is_fine else "float32"
        )
        coarse = _reading(bare, self._excerpts())
        self.layout = _reading(coarse, _inner_lines(coarse))
        self.stretches = Stretches(self.layout)
        self.lines = sum(rules.width if not rules.arrays else lines_read(rules) for rules in files)
        self.lines += len(self.stretches.starts)
        """How many readings one row costs."""
        self._starts = [list(rules.positions.values()) for rules in files]

    @cached_property
    def marks(self) -> dict[str, list[float]]:
        """For each reading, the numbers that the files compare it with."""
        marks: dict[str, list[float]] = {name: [] for name in self.inputs}
        for rules in self.files:
            own = landmarks(rules)
            for item in rules.inputs:
                marks[self.key(item)] += own[item.name]
        return marks

    @cached_property
    def sources(self) -> list[dict[str, frozenset[int]]]:
        """For each file and each of its values, the stretches that it is computed from."""
        return [
            {
                name: frozenset(at for span in spans for at in self._stretches_in(file, span))
                for name, spans in source_spans(rules).items()
            }
            for file, rules in enumerate(self.files)
        ]

    def locate(self, file: int, position: int) -> tuple[Input, int]:
        """The input at a position in a file's own row, and that position in the shared one."""
        index = bisect_right(self._starts[file], position) - 1
        item = self.files[file].inputs[index]
        return item, self.layout.positions[self.key(item)] + position - self._starts[file][index]

    def _stretches_in(self, file: int, span: range) -> range:
        _, start = self.locate(file, span.start)
        return self.stretches.within(range(start, start + len(span)))

    def _excerpts(self) -> Iterable[Excerpt]:
        for rules in self.files:
            keys = {item.name: self.key(item) for item in rules.inputs}
            yield from (replace(part, subject=keys[part.subject]) for part in excerpts(rules))
            yield from (Previous(self.key(i), i.history) for i in rules.inputs if i.history)


class Readings:
    """The shared row as one file takes it: in its order, its precision and its categories."""

    def __init__(self, parts: Parts, file: int, row: Any, shared: Any, own: Any) -> None:
        """`shared` and `own` are the algebras of the row and of the file."""
        self._parts, self._file, self._row = parts, file, row
        self._shared, self._own = shared, own

    def __getitem__(self, place: int | slice) -> Any:
        parts, own = self._parts, self._own
        if isinstance(place, slice):
            _, start = parts.locate(self._file, place.start)
            return own.convert(self._row[start : start + place.stop - place.start])
        item, position = parts.locate(self._file, place)
        value, labels = self._row[position], parts.inputs[parts.key(item)].categories
        is_alike = parts.files[self._file].precision == parts.layout.precision
        if not labels or (labels == item.categories and is_alike):
            return own.convert(value)
        index = own.select(value != value, own.real(float("nan")), own.real(-1))
        for at, label in enumerate(item.categories):
            index = own.select(value == self._shared.real(labels.index(label)), own.real(at), index)
        return index


class Losing:
    """Readings of which one is missing."""

    def __init__(self, readings: Any, position: int, missing: Any) -> None:
        self._readings, self._position, self._missing = readings, position, missing

    def __getitem__(self, place: int | slice) -> Any:
        return self._missing if place == self._position else self._readings[place]


def _merged(name: str, items: list[Input]) -> Input:
    ends = [end for item in items for end in item.valid or ()]
    history = max(item.history for item in items)
    return Input(
        name,
        items[0].column,
        valid=(min(ends), max(ends)) if len(ends) == 2 * len(items) else None,
        categories=tuple(dict.fromkeys(label for item in items for label in item.categories)),
        optional=not history and any(item.optional or item.default is not None for item in items),
        length=items[0].length,
        history=history,
    )


def _reading(layout: RuleSet, more: Iterable[Excerpt]) -> RuleSet:
    """With a `let` for each excerpt, so that the row is cut at its ends."""
    lets = (Let(f"\0{len(layout.values) + number}", part) for number, part in enumerate(more))
    return replace(layout, values=(*layout.values, *lets))


def _inner_lines(layout: RuleSet) -> Iterable[Element]:
    """The ends of each band in use, so that its least, mean and greatest line can all differ."""
    stretches = Stretches(layout)
    used = {at for spans in source_spans(layout).values() for span in spans for at in span}
    for item, start, length in zip(
        stretches.inputs, stretches.starts, stretches.lengths, strict=True
    ):
        if item.length and length > 1 and start in used:
            lines = range(length) if length <= _SHORT else (0, length - 1)
            first = start - layout.positions[item.name]
            yield from (Element(item.name, int(first + line)) for line in lines)
