"""Apply a model to a measurement file."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from ..rulelang import UNDECIDED, RuleSet
from ..runtime import Model, Results
from ..runtime.blocks import input_columns
from ..runtime.columns import naming
from ..runtime.tables import Table, as_spreadsheet_text, read_chunks, require_columns


def judge_file(model: Model, data: Path, keep: Sequence[str], out: IO[str]) -> None:
    """Write CSV with one row for each part: the columns in `keep`, then the result."""
    rules, writer = model.rules, csv.writer(out, lineterminator="\n")
    history = model.reset()
    for number, chunk in enumerate(read_chunks(data)):
        if number == 0:
            require_inputs(rules, chunk, data, keep)
        results = dict(_result_columns(rules, model.evaluate(chunk, history)))
        if number == 0:
            kept = [f"data_{name}" if name in results else name for name in keep]
            writer.writerow(map(as_spreadsheet_text, [*kept, *results]))
        copied = [map(as_spreadsheet_text, chunk[name]) for name in keep]
        writer.writerows(zip(*copied, *results.values(), strict=True))


def require_inputs(rules: RuleSet, table: Table, data: Path, others: Sequence[str] = ()) -> None:
    with naming(data):
        needed = input_columns(rules, table)
    require_columns(table, [*needed, *others], data)


def _result_columns(rules: RuleSet, results: Results) -> Iterator[tuple[str, list[str]]]:
    def named(names: Sequence[str], indices: np.ndarray) -> list[str]:
        return np.array([as_spreadsheet_text(name) for name in names], object)[indices].tolist()

    if not rules.output:
        yield "verdict", named([*rules.verdicts, UNDECIDED], results.verdict)
        yield "rule", named([*(rule.name for rule in rules.rules), ""], results.rule)
    headings = ["output"] if rules.output else [f"score_{verdict}" for verdict in rules.verdicts]
    for heading, scores in zip(headings, results.scores.T, strict=False):
        yield heading, scores.astype(str).tolist()
    yield "fault", named([*(value.name for value in rules.values), ""], results.fault)
