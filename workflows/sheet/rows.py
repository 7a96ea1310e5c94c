"""One pass over the table that the sheet shows, in memory that does not grow with it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...rulelang import RuleSet
from ...runtime import Model
from ...runtime.blocks import array_columns, blocks
from ...runtime.tables import Files, read_blocks
from ..evaluating import Evaluation, with_labels
from ..figures import Figures, VerdictFigures
from ..judging import input_chunks
from ..recognition import Recognition, file_hashes, recognise_rows
from .contributions import Contribution, Contributions
from .draws import Draw
from .record import Record, blaming_record

_NO_RECORD = "No training record lies beside the rules, and their author may have seen these rows."
_NO_HASHES = "The training record holds nothing by which to recognise its rows."


@dataclass(frozen=True)
class Shown:
    name: str
    label: str | None
    rows: int
    """Those that count: with a label column, those that have a label."""
    files: list[dict[str, str]]
    recognition: Recognition
    figures: Figures | None
    labels: list[str]
    """What the indices in `draw` stand for."""
    given: list[int]
    """How many parts got each verdict, and how many none."""
    undecided_by: list[dict[str, Any]]
    notes: list[str]
    contributions: list[Contribution]
    draw: Draw
    lines: dict[str, list[str]]
    """The columns of each array."""

    @property
    def verdict_figures(self) -> VerdictFigures | None:
        return self.figures if isinstance(self.figures, VerdictFigures) else None


def read_shown(
    rules: RuleSet, record: Record | None, data: Files, label: str | None, good: str | None
) -> Shown:
    data.require_rereading("a report")
    lacks_good = False
    if good is None and record and record.held_out and not rules.output:
        # Training knows which verdict passes a part, or that their order says nothing of that.
        lacks_good = record.held_out["good"] is None
        good = record.held_out["good"] or rules.verdicts[0]
    data = with_labels(data, rules, label, good)
    model, evaluation = Model(rules), Evaluation(rules, data, label, good)
    history, contributions, draw = model.reset(), Contributions(rules), Draw(rules)
    given, labels = np.zeros(len(rules.verdicts) + 1, int), [] if label is None else [label]
    for chunk, table in input_chunks(rules, data, labels, outlined=True):
        start = 0
        for block in blocks(rules, table, history):
            results, rows = model.evaluate(block.T), slice(start, start := start + block.shape[1])
            answers = evaluation.add({name: chunk[name][rows] for name in labels}, results)
            np.add.at(given, results.verdict[~np.isnan(answers)], 1)
            draw.add(block, answers)
            if not rules.output:
                contributions.add(block, results, answers)
    figures, others = evaluation.result()
    if isinstance(figures, VerdictFigures) and lacks_good:
        figures = replace(figures, good=None)
    verdict_figures = figures if isinstance(figures, VerdictFigures) else None
    header = next(read_blocks(data)).header.places if rules.arrays else {}
    return Shown(
        data.name,
        label,
        evaluation.labelled,
        file_hashes(data),
        _recognised(data, record),
        figures,
        evaluation.labels,
        given.tolist(),
        others["undecided_by"],
        others["notes"],
        [] if rules.output else contributions.result(evaluation.labels, verdict_figures),
        draw,
        {item.name: array_columns(item, header) for item in rules.arrays},
    )


def _recognised(data: Files, record: Record | None) -> Recognition:
    if record is None or not record.row_hashes:
        return Recognition("not known", _NO_HASHES if record else _NO_RECORD)
    with blaming_record(record.path):
        return recognise_rows(data, record.row_hashes)
