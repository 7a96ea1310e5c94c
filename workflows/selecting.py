"""Choose the columns of a measurement file, and measure what each number of them is worth."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..rulelang.errors import listing
from ..runtime import DataError
from ..runtime.cells import read_number
from ..runtime.columns import naming
from ..runtime.tables import Files, Form, read_table
from ..runtime.tables.spellings import spelt_as
from ..trainer.evolution import INTERRUPTED, remarks_on, watching
from ..trainer.features import listed, with_gaps
from ..trainer.lessons import make_lesson
from ..trainer.selection import Selection, select
from ..trainer.selection.prices import checked_prices
from ..trainer.settings import Settings
from ..trainer.strays import broken_sensor_notes
from .held_out import for_each_run, over_folds
from .tasks import Task, read_task

_SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100)


@np.errstate(all="ignore")
def select_columns(task: Task, settings: Settings, cost_file: Path | None) -> dict[str, Any]:
    _, _, features, labels, notes, _ = read_task(task, settings.task)
    prices = _read_prices(cost_file, [f.column for f in features]) if cost_file else None
    each_run = for_each_run(settings, labels)
    lesson = make_lesson(features, labels, each_run)
    undecided = {feature.name: feature.undecided_rows() for feature in lesson.features}

    def predict(known: np.ndarray, held: np.ndarray) -> list[np.ndarray]:
        others = [feature.rows(known) for feature in features]
        fold = select(make_lesson(others, labels.rows(known), each_run), prices)
        fresh = fold.judge.read([feature.rows(held) for feature in lesson.features])
        predictions = []
        for bits in map(fold.best_within, sizes):
            used = fold.lesson.only(np.flatnonzero(bits)).features
            lost = np.logical_or.reduce([undecided[feature.name][held] for feature in used])
            guesses = fold.judge.predict(bits, fresh)
            predictions.append(np.where(lost, -1 if labels.verdicts else np.nan, guesses))
        return predictions

    def price_of(columns: Sequence[str]) -> float | None:
        return sum(map(prices.__getitem__, columns)) if prices else None

    with watching(settings.verbose) as watch, naming(task.data):
        found = select(lesson, prices)
        notes += [INTERRUPTED] * watch.interrupted
        sizes = _sizes_to_show(found)
        scores = over_folds(labels, settings, len(sizes), predict) or []
    measure = "accuracy" if settings.objective == "accuracy" else "balanced_accuracy"
    measure, curve, kept = measure if labels.verdicts else "r2", [], found.columns(found.kept)
    for size, score in zip(sizes, scores, strict=False):
        columns, figures = found.columns(found.best_within(size)), score.as_json()
        point = {"columns": columns, "price": price_of(columns), "score": figures[measure]}
        curve.append(point | {"undecided": figures["undecided"]})
    if gappy := with_gaps(features):
        notes.append(f"Gaps counted against {listed(gappy)}; see --optional.")
    notes += broken_sensor_notes(lesson.features)
    return {
        "columns": len(features),
        "kept": kept,
        "price": price_of(kept),
        "whole_price": price_of([feature.column for feature in features]),
        "near_duplicates": list(map(found.columns, found.near_duplicates)),
        "measure": measure,
        "group": task.group,
        "groups": None if labels.groups is None else labels.group_count,
        "curve": curve,
        "interrupted": watch.interrupted,
        "notes": notes + remarks_on({"search": found.search}),
        "search": found.search,
    }


def _sizes_to_show(found: Selection) -> list[int]:
    """Much larger sets than the one kept were met only by chance, so they would mislead."""
    kept = int(found.kept.sum())
    near = (size for size in _SIZES if size <= 1.5 * kept + 2 and size in found.by_size)
    return sorted({*near, kept, len(found.kept)})


def _read_prices(path: Path, columns: Sequence[str]) -> Mapping[str, float]:
    """Names are in the first column and prices in the second, with a header or without."""
    table = read_table(Files(path, Form(header_line=0, exact=["column_1"])))
    with naming(path):
        if len(table) < 2:
            raise DataError("each row needs a column's name and then its price")
        names, prices, *_ = (cells.tolist() for cells in table.values())
        own = (name.strip() for name in names)
        names = [name if name in columns else spelt_as(name, columns) for name in own]
        rows = list(zip(names, prices, strict=True))
        del rows[: not np.isfinite(read_number(prices[0]))]
        times = Counter(name for name, _ in rows)
        if repeated := [column for column in columns if times[column] > 1]:
            raise DataError(f"more than one price is given for {listing(repeated)}")
        return checked_prices(dict(rows), columns)
