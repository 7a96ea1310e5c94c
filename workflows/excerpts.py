"""Of a table too large for memory, set rows aside and read a sample of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.errors import listing
from ..runtime import DataError, Model, Results
from ..runtime.columns import read_numbers
from ..runtime.tables import Table, gather, read_blocks
from ..trainer.arrays import gather_arrays
from ..trainer.judging import as_classes
from ..trainer.labels import Labels
from ..trainer.sampling.axis import Axis, informative_ranges
from ..trainer.sampling.draws import Draw
from ..trainer.sampling.extents import MOST_CATEGORIES, Extents
from ..trainer.sampling.method import require_same_rows
from ..trainer.sampling.prototypes import Prototypes
from ..trainer.sampling.roles import BOUNDING, HELD, LEARNED, Roles, at_random, forward
from ..trainer.settings import Settings
from ..trainer.strays import sound_span
from .figures import NumberFigures
from .held_out import HeldOut, confusion_of, verdict_figures, with_verdicts
from .judging import judged_chunks
from .surveys import Survey
from .tasks import (
    Material,
    Task,
    as_material,
    history_depth,
    read_labels,
    text_columns,
)

# Of the rows that fit, this share serves the escape bound: half of them good parts and half bad.
_BOUNDING_SHARE = 0.4


class Excerpt:
    """Three passes give the material: a survey, the selection, and the reading of its rows."""

    def __init__(self, task: Task, settings: Settings, old: RuleSet | None, most: int) -> None:
        self._kind, self._random = settings.task, np.random.default_rng(settings.seed)
        self._survey = survey = Survey(task, settings.task, old, self._random)
        self._has_bound = bool(settings.max_escape)
        self._depth = history_depth(task, old)
        is_one_run = task.group is None or len(np.unique(survey.seed_units)) < 2
        self._goes_forward = bool(self._depth) and is_one_run
        self._roles = self._set_aside()
        self._is_weighted = survey.labels is not None and not survey.labels.one_class
        self.material = self._read(*self._select(most))

    def facts(self) -> dict[str, Any]:
        return {"rows": self._survey.rows, "kept": self._kept, "weighted": self._is_weighted}

    def measure(self, rules: RuleSet, good: str | None) -> HeldOut:
        """One more pass, in which the rules judge the rows that were held out."""
        survey, labels = self._survey, self.material.labels
        if labels.numbers is None:
            labels = with_verdicts(labels, survey.old.verdicts if survey.old else ())
            confusion = sum(
                confusion_of(
                    labels, survey.ranks[classes], as_classes(rules, given.verdict, labels)
                )
                for _, classes, given in self._held(rules, [])
            )
            figures = verdict_figures(labels.verdicts, np.asarray(confusion), good)
        else:
            figures, (low, high) = NumberFigures(), sound_span(labels.numbers)
            for (cells,), _, given in self._held(rules, [labels.output]):
                true = read_numbers(cells)
                sound = (low < true) & (true < high)
                figures.add(true[sound], given.scores[sound, 0])
        return HeldOut(figures, 1, None, self._goes_forward)

    def _held(
        self, rules: RuleSet, columns: Sequence[str]
    ) -> Iterator[tuple[list[Any], np.ndarray, Results]]:
        """All rows are judged, so that those held out have their true history."""
        survey, labelling = self._survey, self._survey.labelling()
        text = text_columns(survey.task, survey.old)
        for chunk, results in judged_chunks(Model(rules), survey.task.data, text):
            rows, classes, units = labelling.read(chunk)
            held = (classes >= 0) & (self._role_of(rows, units) == HELD)
            cells = [chunk[name][held] for name in columns]
            yield cells, classes[held], Results(*(each[held] for each in results))
        require_same_rows(survey.rows, labelling.rows)

    def _set_aside(self) -> Roles:
        survey = self._survey
        if self._goes_forward:
            roles = forward(survey.seed_rows, survey.seed_classes, survey.rows, self._has_bound)
        else:
            roles = at_random(survey.seed_units, survey.seed_classes, self._has_bound, self._random)
        given = roles(survey.seed_rows if self._goes_forward else survey.seed_units)
        if HELD not in given or LEARNED not in given:
            what = "rows" if survey.task.group is None else f"group of {survey.task.group!r}"
            message = f"{survey.task.data}: no {what} can be held out"
            raise DataError(f"{message} and still leave rows of every class to learn from")
        return roles

    def _role_of(self, rows: np.ndarray, units: np.ndarray) -> np.ndarray:
        return self._roles(rows if self._goes_forward else units)

    def _select(self, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, Extents]:
        """The rows to learn from, their weights, and the rows for the bound."""
        survey, random = self._survey, self._random
        bounding = int(most * _BOUNDING_SHARE) * self._has_bound
        most = max(most - bounding, 2 * len(survey.sizes))
        ranges = informative_ranges(survey.seeds, survey.seed_classes) if self._is_weighted else {}
        axis, prototypes = Axis(ranges), Prototypes(most, random.spawn(1)[0], is_frugal=False)
        wordy = [name for name in survey.text if name in survey.lines and not survey.old]
        extents = Extents(survey.seeds, survey.seed_classes, wordy)
        is_one_class = survey.labels is not None and survey.labels.one_class
        # A regression or a single class has no borders to favour, so its rows are drawn evenly.
        evenly = Draw(most * (not self._is_weighted), random.spawn(1)[0])
        sides = [Draw(bounding // 2, each) for each in random.spawn(2)]
        labelling = survey.labelling()
        for chunk in survey.chunks():
            rows, classes, units = labelling.read(chunk)
            roles = np.where(classes >= 0, self._role_of(rows, units), -1)
            is_first, learned = survey.ranks[classes] == 0, roles == LEARNED
            extents.add(chunk, is_first & (classes >= 0) | (not is_one_class))
            if self._is_weighted:
                readings = np.array([chunk[name] for name in ranges]).reshape(-1, len(rows))
                prototypes.add(axis.places(readings)[learned], classes[learned], rows[learned])
            else:
                evenly.add(rows[learned & is_first])
            for side, is_own in zip(sides, (is_first, ~is_first), strict=True):
                side.add(rows[(roles == BOUNDING) & is_own])
        require_same_rows(survey.rows, labelling.rows)
        rows, _, weights = prototypes.finish()
        if not self._is_weighted:
            rows, weights = evenly.rows, np.ones(len(evenly.rows))
        return rows, weights, np.concatenate([side.rows for side in sides]), extents

    def _read(
        self, learned: np.ndarray, weights: np.ndarray, bounding: np.ndarray, extents: Extents
    ) -> Material:
        survey, task, old = self._survey, self._survey.task, self._survey.old
        # Each row brings those above it in the file, which hold its earlier readings.
        rows = np.unique(np.append(learned, bounding)[:, None] - np.arange(1 + self._depth))
        rows = rows[rows >= 0]
        table = gather(self._chunks_of(rows, extents.too_wordy))
        gather_arrays(table, survey.arrays)
        stands_for, is_aside = np.zeros(len(rows)), np.isin(rows, bounding)
        stands_for[np.searchsorted(rows, learned)] = weights

        def label(table: Table, places: np.ndarray) -> tuple[np.ndarray, Labels, list[str]]:
            if survey.labels is None:
                return *read_labels(task, self._kind, old, table)[:2], []
            labels = survey.labels._replace(
                classes=survey.ranks[survey.classes_of(table)],
                weights=stands_for[places] if self._is_weighted else None,
                aside=is_aside[places] if self._has_bound else None,
            )
            return np.ones(len(places), bool), labels, []

        task = replace(task, optional=[n for n in task.optional if n not in extents.too_wordy])
        material = as_material(task, old, table, survey.arrays, label, is_aside | (stands_for > 0))
        self._kept = len(learned)
        how = (
            "each weighted by the rows that it stands for"
            if self._is_weighted
            else "drawn at random"
        )
        notes = [
            f"The table would not fit in memory, so the rules were learned from a sample of "
            f"{len(learned):,} of its {survey.rows:,} rows, {how}.",
            *survey.notes,
            *material.notes,
        ]
        if extents.too_wordy:
            notes.append(
                f"Left out, with over {MOST_CATEGORIES:,} words: {listing(extents.too_wordy)}."
            )
        features = [
            f if old else extents.told(f, survey.lines[f.column]) for f in material.features
        ]
        return material._replace(features=features, notes=notes)

    def _chunks_of(self, rows: np.ndarray, unwanted: Sequence[str]) -> Iterator[Table]:
        survey, start = self._survey, 0
        text = [name for name in survey.text if name not in unwanted]
        for block in read_blocks(survey.task.data):
            first, last = np.searchsorted(rows, [start, start + block.rows])
            if first < last:
                chunk, own = block.read(survey.numeric, text), rows[first:last] - start
                yield {name: chunk[name][own] for name in block.header.places if name in chunk}
            start += block.rows
        require_same_rows(survey.rows, start)
