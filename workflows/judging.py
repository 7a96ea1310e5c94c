"""Apply a model to measurement files, a block of rows at a time."""

from collections.abc import Collection, Iterator, Sequence
from typing import IO

import numpy as np

from ..rulelang import UNDECIDED, RuleSet
from ..rulelang.layout import checked_spans
from ..rulelang.model import Input
from ..runtime import Model, Results
from ..runtime.blocks import array_columns, input_columns
from ..runtime.columns import naming, read_numbers
from ..runtime.tables import (
    Files,
    Header,
    Source,
    Table,
    as_line,
    as_spreadsheet_lines,
    as_spreadsheet_text,
    gather,
    read_blocks,
    require_columns,
)
from ..runtime.words import Words

_OUTLINE_ELEMENTS = 512


def judge_file(model: Model, data: Source, keep: Sequence[str], out: IO[str]) -> None:
    """Write CSV with one row for each part: the columns in `keep`, then the result."""
    data = Files(data).expecting(exact=keep)
    for number, (chunk, results) in enumerate(judged_chunks(model, data, keep)):
        columns = dict(_result_columns(model.rules, results))
        if number == 0:
            kept = [f"data_{name}" if name in columns else name for name in keep]
            out.write(as_line(map(as_spreadsheet_text, [*kept, *columns])))
        out.write(as_spreadsheet_lines([*(chunk[name] for name in keep), *columns.values()]))


def judged_chunks(
    model: Model, data: Source, text: Sequence[str]
) -> Iterator[tuple[Table, Results]]:
    """Each chunk, with the columns in `text` as text, and its results. Little else is converted."""
    history = model.reset()
    for chunk, table in input_chunks(model.rules, data, text):
        yield chunk, model.evaluate(table, history)


def input_chunks(
    rules: RuleSet, data: Source, text: Sequence[str], outlined: bool = False
) -> Iterator[tuple[Table, Table]]:
    """Each chunk, and its inputs as a model takes them.

    Of an array only the elements in use are read and, if `outlined`, those of its `outline`.
    """
    arrays = None
    numbers = [item.column for item in rules.inputs if not item.length]
    words = [item.column for item in rules.inputs if item.categories]
    words += [rules.run_column] if rules.history and rules.run_column else []
    singles = [*numbers, *words]
    for block in read_blocks(Files(data).expecting(rules, text)):
        if arrays is None:
            require_inputs(rules, block.header)
            arrays = _elements_read(rules, block.header.places, outlined)
            numbers += [name for elements in arrays.values() for name in elements.values()]
        chunk = block.read(numbers, [*words, *text])
        table = {name: chunk[name] for name in singles}
        for (prefix, length), elements in arrays.items():
            lines = np.full((length, block.rows), np.nan)
            for index, name in elements.items():
                lines[index] = read_numbers(chunk[name])
            table[prefix] = lines.T
        yield chunk, table


def outline(array: Input) -> range:
    """Evenly spaced elements, enough to draw it."""
    return range(0, array.length, -(-array.length // _OUTLINE_ELEMENTS))


def read_inputs(rules: RuleSet, data: Source) -> Table:
    """The whole table, as far as the rules read it."""
    return gather(table for _, table in input_chunks(rules, data, ()))


def require_inputs(rules: RuleSet, header: Header) -> None:
    with naming(header.path):
        needed = input_columns(rules, header.places)
    require_columns(header.places, needed, header.path, header.hint)


def _elements_read(
    rules: RuleSet, columns: Collection[str], outlined: bool
) -> dict[tuple[str, int], dict[int, str]]:
    """For each array's prefix and length, the columns that the rules read, by index."""
    arrays, spans = {}, checked_spans(rules)
    for item in (item for item in rules.inputs if item.length):
        names, first = array_columns(item, columns), rules.positions[item.name]
        used = [at - first for span in spans[item.name] for at in span]
        used += outline(item) if outlined else ()
        arrays.setdefault((item.column, item.length), {}).update({at: names[at] for at in used})
    return arrays


def _result_columns(rules: RuleSet, results: Results) -> Iterator[tuple[str, Words]]:
    def named(names: list[str], indices: np.ndarray) -> Words:
        return Words(names, np.where(indices < 0, len(names) - 1, indices))

    if not rules.output:
        yield "verdict", named([*rules.verdicts, UNDECIDED], results.verdict)
        yield "rule", named([*(rule.name for rule in rules.rules), ""], results.rule)
    headings = ["output"] if rules.output else [f"score_{verdict}" for verdict in rules.verdicts]
    for heading, scores in zip(headings, results.scores.T, strict=False):
        yield heading, _spelt(scores)
    yield "fault", named([*(value.name for value in rules.values), ""], results.fault)


def _spelt(scores: np.ndarray) -> Words:
    if scores.dtype.kind == "i" and len(scores):
        low, high = int(scores.min()), int(scores.max())
        if high - low < len(scores):
            return Words(list(map(str, range(low, high + 1))), scores - low)
    # By their bits, or 0.0 and -0.0 would be spelt alike.
    distinct, codes = np.unique(scores.view(f"i{scores.itemsize}"), return_inverse=True)
    return Words(list(map(str, distinct.view(scores.dtype))), codes)
