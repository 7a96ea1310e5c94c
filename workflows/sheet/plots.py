"""The charts of a model's values: fuzzy terms, arrays and a regression's output."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import numpy as np

from ...rulelang import RuleSet, formulas
from ...rulelang.analysis import walk
from ...rulelang.layout import span
from ...rulelang.model import Band, Element
from ...runtime.algebra import OnColumns
from ..judging import outline
from .charts import FULL_WIDTH, Chart, Series
from .rows import Shown
from .words import Wording, is_guard

_MOST_LINES, _MOST_BANDS, _MOST_DOTS, _WIDE_RANGE = 6, 20, 2_000, 100


def memberships(rules: RuleSet, wording: Wording) -> Iterator[Chart]:
    subject = attrgetter("subject")
    for name, group in groupby(sorted(rules.terms, key=subject), subject):
        terms = list(group)
        corners = np.unique([corner for term in terms for corner in term.corners])
        spare = (corners[-1] / 4 - corners[0] / 4) or 1
        beside = (np.nextafter(corners, way) for way in (-np.inf, np.inf))
        x = np.sort(np.hstack([corners[0] - spare, corners, *beside, corners[-1] + spare]))
        lines = [
            Series(term.label, x, formulas.membership(OnColumns("float64"), term, x))
            for term in terms
        ]
        yield Chart(wording.title(name), wording.unit(name), "degree", lines, height=150)


def spectra(shown: Shown, wording: Wording) -> Iterator[Chart]:
    draw, rules = shown.draw, shown.draw.rules
    kinds = {label: draw.answers == index for index, label in enumerate(shown.labels)}
    order = shown.verdict_figures.labels if shown.verdict_figures else ()
    kinds = {label: kinds[label] for label in order[:_MOST_LINES]} or {"all parts": True}
    lets = [let for let in rules.lets if not is_guard(let)]
    for item in rules.arrays:
        x, start, lines = np.array(outline(item)), rules.positions[item.name], []
        readings = draw.readings[:, start + x]
        for label, rows in kinds.items():
            own = readings[rows & np.isfinite(readings).all(axis=1)]
            lines += [Series(label, x, np.median(own, axis=0))] if len(own) else []
        if not lines:
            continue
        bands = [
            (let.name, read.start - start - 0.5, read.stop - start - 0.5)
            for let in lets
            for part in walk(let.expression)
            if isinstance(part, Band | Element) and part.subject == item.name
            for read in [span(rules, part)]
        ]
        which = f"the first {_MOST_BANDS}" if len(bands) > _MOST_BANDS else "the"
        first, last = (wording.element(item, at) for at in (0, item.length - 1))
        thinned = f" One element in {outline(item).step} is drawn." * (len(x) < item.length)
        levels = np.hstack([each.y for each in lines])
        yield Chart(
            f"The array {item.name}",
            f"element, from {first} to {last}",
            item.unit or "median",
            lines,
            f"The median of each label. Shaded: {which} bands that the rules read.{thinned}",
            bands=bands[:_MOST_BANDS],
            is_logarithmic=bool(0 < levels.min() < levels.max() / _WIDE_RANGE),
            width=FULL_WIDTH,
        )


def regression(shown: Shown) -> Iterator[Chart]:
    true, output = shown.draw.answers, shown.draw.results.scores[:, 0].astype(float)
    rows = np.flatnonzero(np.isfinite(output - true))[:_MOST_DOTS]
    if shown.label is None or not len(rows):
        return
    true, output, ends = true[rows], output[rows], [true[rows].min(), true[rows].max()]
    parts = f"{len(rows):,} parts"
    for title, y_title, y, exact in (
        ("Output against the true value", "output", output, ends),
        ("Error against the true value", "output minus true value", output - true, [0, 0]),
    ):
        series = [Series("no error", ends, exact), Series(parts, true, y, as_dots=True)]
        yield Chart(title, shown.label, y_title, series, height=280)
