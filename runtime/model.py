"""A loaded rule file, ready to judge parts."""

import math
import os
from collections.abc import Callable, Collection, Mapping
from copy import copy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from ..rulelang import UNDECIDED, RuleSet, RulestandError, parse_file
from ..rulelang.model import Input
from ..rulelang.printer import format_statement
from .algebra import OnColumns, OnScalars
from .blocks import blocks, input_keys, run_key
from .cells import read_category, read_number
from .columns import DataError, as_data_errors
from .evaluator import Evaluator
from .faults import describe_fault
from .history import History
from .windows import read_window, with_arrays

if TYPE_CHECKING:
    from .explaining import Explanation


class _Fields(NamedTuple):
    verdict: str | None
    """A verdict's name or "undecided"; None for a regression model."""
    rule: str | None
    """The deciding rule, if a single rule decided."""
    fault: str | None
    """The input or `let` that made the part undecided."""
    why: str
    scores: dict[str, float]
    """Each verdict's total under `score`, or its strongest rule's strength under `strongest`."""
    output: float | None = None
    """A regression model's result; NaN on a fault or a missing operand."""


class Decision(_Fields):
    """The result for one part."""

    # Kept beside the tuple, so that it unpacks, compares and pickles as its fields alone.
    _origin = cast("tuple[Model, np.ndarray, list[Any]] | None", None)
    __annotations__ = _Fields.__annotations__  # polars reads a row's types from them.

    def __getstate__(self) -> None:
        return None

    def explain(self, columns: Collection[str] = ()) -> "Explanation":
        """The rules, readings and margins behind it, and the smallest change that would alter it.

        `columns` is a table's header, by which to name the elements of arrays.
        """
        from .explaining import explain

        if self._origin is None:
            raise RulestandError("a copy of a decision has no readings; call decide() again")
        model, readings, cells = self._origin
        return explain(self, model.rules, readings, cells, model._decide, columns)


class Results(NamedTuple):
    """The results for a table as the artifacts give them: indices, with -1 for "none"."""

    verdict: np.ndarray
    rule: np.ndarray
    fault: np.ndarray
    """An index into `rules.values`."""
    scores: np.ndarray
    """One column per verdict, none under `decide first`, or one for a regression's output."""


class Model:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self._on_columns = Evaluator(rules, OnColumns(rules.precision))
        self._endings = np.array(self._on_columns.endings, np.int32).T.copy()
        self._verdicts = [*map(str, rules.verdicts), None if rules.output else UNDECIDED]
        self._verdict_by_ending = np.array(self._verdicts, object)[self._endings[0]]
        self._score_on_fault = math.nan if rules.output else 0
        self._readers = list(map(_reader, rules.inputs))
        self._columns = [str(item.column) for item in rules.inputs]
        self._arrays = [(i.name, i.column, i.length, i.ends) for i in rules.arrays]
        self._rule_texts: dict[int, str] = {}

    @cached_property
    def _on_scalars(self) -> Evaluator:
        return Evaluator(self.rules, OnScalars(self.rules.precision))

    def __reduce__(self) -> tuple[type, tuple[RuleSet]]:
        return Model, (self.rules,)

    def __repr__(self) -> str:
        return f"<rulestand model {self.rules.name}>"

    def _repr_html_(self) -> str:
        return self.rules._repr_html_()

    @np.errstate(all="ignore")
    def predict(self, table: Any, state: History | None = None) -> np.ndarray:
        """Each row's verdict by name, or its output for a regression model.

        `table` is a data frame or a mapping of columns, matched by name, or an array of rows in
        input order. In rows, a category is its name as text or its index as a number.

        Where inputs have a history the rows are read in order, after those that `state` has seen.
        """
        if self.rules.output:
            return self.evaluate(table, state).scores[:, 0]
        endings = [self._on_columns(block)[0] for block in blocks(self.rules, table, state)]
        return self._verdict_by_ending.take(np.concatenate(endings))

    @np.errstate(all="ignore")
    def evaluate(self, table: Any, state: History | None = None) -> Results:
        """Everything that is known about each row of a table like that of `predict`."""
        results = map(self._evaluate_block, blocks(self.rules, table, state))
        endings, scores = zip(*results, strict=True)
        verdict, rule, fault = self._endings.take(np.concatenate(endings), axis=1)
        all_scores = np.concatenate(scores)
        all_scores[fault >= 0] = self._score_on_fault
        return Results(verdict, rule, fault, all_scores)

    def _evaluate_block(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ending, columns = self._on_columns(block)
        scores = np.empty((len(ending), len(columns)), score_type(self.rules))
        for index, column in enumerate(columns):
            scores[:, index] = column
        return ending, scores

    @np.errstate(all="ignore")
    def decide(self, part: Mapping[str, Any]) -> Decision:
        """Judge one part, given its readings by column or input name. None is a missing one.

        An array is a sequence, and so is a reading with its earlier ones, newest first.
        """
        return self._decide(self._cells(part))

    def reset(self, state: History | None = None) -> History:
        """An empty history: a new one, or `state` once it is cleared."""
        state = state or History()
        state.earlier, state.run = {}, None
        return state

    @np.errstate(all="ignore")
    def step(self, state: History, part: Mapping[str, Any]) -> Decision:
        """Judge the next readings after those in `state`, and add them to it.

        A change in the column that marks a run resets the history first.
        """
        earlier, state.earlier = state.earlier, {}  # A step that fails is a gap.
        cells, marker = self._cells(part), run_key(self.rules, part.keys())
        if marker is not None and state.run_starts([part[marker]])[0]:
            earlier = {}
        kept = {}
        for index, item in enumerate(self.rules.inputs):
            if item.history:
                cells[index] = [cells[index], *earlier.get(item.name, ())]
                kept[item.name] = list(map(read_number, cells[index][: item.history]))
        decision = self._decide(cells)
        state.earlier = kept
        return decision

    def _cells(self, part: Mapping[str, Any]) -> list[Any]:
        if not hasattr(part, "keys"):
            raise DataError("decide() takes readings by name; for rows of values, call predict()")
        if self._arrays:
            with as_data_errors():
                part = with_arrays(part, self._arrays)
        keys = self._columns
        if not all(map(part.__contains__, keys)):
            keys = input_keys(self.rules, list(part.keys()))
        return [part[key] for key in keys]

    def _readings(self, cells: list[Any]) -> np.ndarray:
        readings = [read(cell) for read, cell in zip(self._readers, cells, strict=True)]
        gather = np.hstack if self.rules.has_windows else np.array
        return gather(readings, dtype=self.rules.precision)

    def _decide(self, cells: list[Any]) -> Decision:
        rules, readings = self.rules, self._readings(cells)
        ending, scores = self._on_scalars(readings)
        verdict, rule, fault = self._on_scalars.endings[ending]
        scores = [score.item() if fault < 0 else self._score_on_fault for score in scores]
        if fault >= 0:
            why = describe_fault(rules, rules.values[fault], cells, readings)
        else:
            why = self._describe_decision(rule)
        decision = Decision(
            self._verdicts[verdict],
            str(rules.rules[rule].name) if rule >= 0 else None,
            str(rules.values[fault].name) if fault >= 0 else None,
            why,
            {} if rules.output else dict(zip(map(str, rules.verdicts), scores, strict=False)),
            scores[0] if rules.output else None,
        )
        # A caller may fill its arrays again, and only a fault's description needs the cells.
        decision._origin = self, readings, list(map(copy, cells)) if fault >= 0 else []
        return decision

    def _describe_decision(self, rule: int) -> str:
        if rule < 0:
            reasons = {"score": "it has the highest total", None: "the output was computed"}
            return reasons.get(self.rules.policy, "no rule fired")
        if rule not in self._rule_texts:
            text = format_statement(self.rules.rules[rule])
            self._rule_texts[rule] = text.replace("\n    ", " ")
        return self._rule_texts[rule]


def load(path: str | os.PathLike[str]) -> Model:
    """Read a rule file. A mistake in it raises `RuleFileError`."""
    return Model(parse_file(path))


def score_type(rules: RuleSet) -> np.dtype:
    return np.dtype(np.int32 if rules.policy == "score" else rules.precision)


def _reader(item: Input) -> Callable[[Any], Any]:
    """Turns an input's cell into its reading, or into several."""
    indices = {category: index for index, category in enumerate(item.categories)}

    def read_several(cell: Any) -> Any:
        if type(cell) is np.ndarray and cell.dtype.kind == "f" and cell.shape == (item.width,):
            return cell
        with as_data_errors():
            return read_window(item.name, cell, item.length, item.history)

    if item.is_window:
        return read_several
    return partial(read_category, indices=indices) if indices else read_number
