"""Score any rule file on a labelled measurement file, a chunk at a time."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing
from ..rulelang.model import Input
from ..runtime import DataError, Model, Results
from ..runtime.cells import read_number
from ..runtime.columns import read_numbers
from ..runtime.tables import read_chunks
from ..trainer.features import read_as_categories
from .figures import NumberFigures, VerdictFigures
from .judging import require_inputs

_MOST_OTHER_LABELS = 100


def evaluate_file(model: Model, data: Path, label: str, good: str | None) -> dict[str, Any]:
    rules, columns = model.rules, [item.column for item in model.rules.inputs]
    if label in columns:
        raise RulestandError(f"the label {label!r} is an input of the rules")
    if rules.output and good is not None:
        raise RulestandError("the rules have an output, not verdicts, so there is no --good")
    place = f"{data}: the label column {label!r}"
    tally = _Numbers() if rules.output else _Verdicts(rules.verdicts, good, place)
    rows, labelled, causes = 0, 0, Counter[tuple[int, int]]()
    history = model.reset()
    for chunk in read_chunks(data):
        if not rows:
            require_inputs(rules, chunk, data, [label])
        results = model.evaluate(chunk, history)
        known = tally.add(chunk[label], results)
        rows, labelled = rows + len(known), labelled + int(known.sum())
        lost = known & (np.isnan(results.scores[:, 0]) if rules.output else results.verdict < 0)
        causes.update(zip(results.fault[lost].tolist(), results.rule[lost].tolist(), strict=True))
    if not rows:
        raise DataError(f"{data}: the table is empty: it has a header but no rows")
    if not labelled:
        raise DataError(f"{place} {'holds no numbers' if rules.output else 'is empty'}")
    figures, notes = tally.result()
    if labelled < rows:
        lacking = f"a number in {label!r}" if rules.output else "a label"
        notes.append(f"Rows without {lacking} were left out: {rows - labelled:,} of {rows:,}.")
    undecided_by = [_cause(rules, *key) | {"rows": times} for key, times in causes.most_common()]
    others = {"unlabelled": rows - labelled, "undecided_by": undecided_by, "notes": notes}
    return {"model": rules.name} | figures.as_json() | others


def _cause(rules: RuleSet, fault: int, rule: int) -> dict[str, Any]:
    if fault >= 0:
        value = rules.values[fault]
        if isinstance(value, Input):
            return {"cause": "input", "name": value.column}
        return {"cause": "let", "name": value.name}
    if rule >= 0:
        return {"cause": "rule", "name": rules.rules[rule].name}
    return {"cause": "missing operand" if rules.output else "no rule fired", "name": None}


class _Numbers:
    def __init__(self) -> None:
        self._figures = NumberFigures()

    def add(self, cells: Sequence[str], results: Results) -> np.ndarray:
        """Gives the rows that have a label."""
        true = read_numbers(cells)
        known = np.isfinite(true)
        self._figures.add(true[known], results.scores[known, 0])
        return known

    def result(self) -> tuple[NumberFigures, list[str]]:
        return self._figures, []


class _Verdicts:
    """`good` is a verdict, or else the table's word for the first verdict."""

    def __init__(self, verdicts: Sequence[str], good: str | None, place: str) -> None:
        self._verdicts, self._place = tuple(map(str, verdicts)), place
        self._is_good_given = good is not None
        self._good = self._verdicts[0] if good is None else _spelt_as(good.strip(), self._verdicts)
        self._counts: dict[str, np.ndarray] = {}

    def add(self, cells: Sequence[str], results: Results) -> np.ndarray:
        """Gives the rows that have a label."""
        codes, names = read_as_categories(cells)
        known, width = ~np.isnan(codes), len(self._verdicts) + 1
        counts = np.zeros((len(names), width), int)
        np.add.at(counts, (codes[known].astype(int), results.verdict[known]), 1)
        for name, row in zip(names, counts, strict=True):
            label = _spelt_as(name, [*self._verdicts, self._good])
            self._counts[label] = self._counts.get(label, 0) + row
        if len(self._counts) > len(self._verdicts) + _MOST_OTHER_LABELS:
            message = f"{self._place} has over {_MOST_OTHER_LABELS} values that are no verdict"
            raise DataError(f"{message}; the verdicts are {listing(self._verdicts)}")
        return known

    def result(self) -> tuple[VerdictFigures, list[str]]:
        verdicts, good, notes = self._verdicts, self._good, []
        right = {verdict: index for index, verdict in enumerate(verdicts)}
        passing = right.setdefault(good, 0)
        others = sorted(self._counts.keys() - right.keys())
        # Or good parts under another name would all be counted as bad ones.
        is_doubtful = good not in verdicts or (
            others and (not self._is_good_given or len(others) == len(self._counts) > 1)
        )
        if good not in self._counts and is_doubtful:
            message = f"{self._place} never holds {good!r}, only {listing(sorted(self._counts))}"
            raise DataError(f"{message}; name the label of good parts with --good")
        if good not in verdicts and verdicts[0] in self._counts:
            message = f"{self._place} holds both {good!r} and the first verdict, {verdicts[0]!r}"
            raise DataError(f"{message}; rename {good!r} to the verdict that passes a part")
        if good not in verdicts:
            notes.append(f"The label {good!r} stands for the verdict {verdicts[0]!r}.")
        elif not self._is_good_given:
            notes.append(f"With no --good, the first verdict is the good one: {good!r}.")
        rejecting = 1 - passing if len(verdicts) == 2 else -1
        if others:
            how = f"right if given {verdicts[rejecting]!r}" if rejecting >= 0 else "never right"
            notes.append(
                f"Labels that are no verdict count as bad parts, {how}: {listing(others)}."
            )
        labels = (*sorted((n for n in right if n in self._counts), key=right.__getitem__), *others)
        confusion = np.array([self._counts[label] for label in labels])
        wanted = np.array([right.get(label, rejecting) for label in labels])
        return VerdictFigures(labels, verdicts, confusion, wanted, passing), notes


def _spelt_as(label: str, names: Sequence[str]) -> str:
    """A label 1.0 is the verdict "1", and the reverse, as it would be in Python."""
    if label in names or not np.isfinite(number := read_number(label)):
        return label
    return next((name for name in names if read_number(name) == number), label)
