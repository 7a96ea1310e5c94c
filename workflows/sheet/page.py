"""Arrange a review as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment
from markupsafe import Markup

from ...codegen.templating import templates_beside
from ...rulelang import colouring, count_conditions
from ...rulelang.analysis import names_in, walk
from ...rulelang.files import decode_text
from ...rulelang.model import Count, Let, Rule
from ...rulelang.numbers import format_number
from ...rulelang.printer import anchor_of, format_statement
from ...rulelang.visible import visible
from ..phrases import ARTIFACT_NAMES, counted, percent
from . import plots
from .axes import clipped
from .cautions import cautions, failures
from .charts import Chart
from .contributions import Contribution, favoured
from .destination import MARK
from .learning_curves import learning_curves
from .record import blaming_record
from .review import Review
from .strips import DOTS_A_LANE, Strip, Strips
from .trade_off import trade_off
from .wiring import wiring
from .words import Wording, listed, named

# These keep the page under 2 MB. With more rules than cards, the others get a line in a table.
_MOST_CARDS, _MOST_RULE_LANES, _MOST_COUNT_LANES, _MOST_TERM_CHARTS = 40, 240, 100, 40
_MOST_INLINE_PARTS = 20


class Drawn(NamedTuple):
    strips: Sequence[Strip] = ()
    left_out: int = 0


class Entry(NamedTuple):
    """A rule, or with none the parts on which no rule fires."""

    rule: Rule | None
    contribution: Contribution | None
    remarks: list[str]
    lets: list[Let]
    """The computed values that it reads."""
    strips: Drawn
    has_card: bool


@np.errstate(all="ignore")
def render(review: Review) -> bytes:
    rules, shown, record = review.rules, review.shown, review.record
    wording = Wording(rules, shown.lines if shown else {})
    strips = shown and Strips(shown, wording)
    curve = shown and trade_off(shown)
    learning, tried = [], []
    if record and record.is_current:
        with blaming_record(record.path):
            learning, tried = _laid_out(learning_curves(record.curves)), _tried(record.curves)
    page = _templates().get_template("page.html.jinja")
    return page.render(
        review=review,
        rules=rules,
        shown=shown,
        record=record,
        artifacts=review.artifacts,
        wording=wording,
        text=decode_text(review.content, review.file_name),
        conditions=count_conditions(rules),
        failures=failures(review),
        cautions=cautions(review),
        entries=_entries(review, strips),
        count_strips=_count_strips(review, strips) if strips else Drawn(),
        memberships=_laid_out(islice(plots.memberships(rules, wording), _MOST_TERM_CHARTS)),
        spectra=_laid_out(plots.spectra(shown, wording)) if shown else [],
        regression=_laid_out(plots.regression(shown)) if shown and rules.output else [],
        trade_off=curve and curve.laid_out(),
        wiring=wiring(rules, wording, record.method if record else ""),
        learning=learning,
        tried=tried,
    ).encode()


def _entries(review: Review, strips: Strips | None) -> list[Entry]:
    rules = review.rules
    contributions = review.shown.contributions if review.shown else []
    by_weight = list(range(len(rules.rules)))
    if contributions:
        by_weight.sort(key=lambda i: (-contributions[i].changed, -contributions[i].caught))
    cards = by_weight[: _MOST_CARDS if len(by_weight) <= _MOST_CARDS else _MOST_CARDS // 4]
    drawn = {}
    if strips:
        drawn = dict(zip(cards, _within(map(strips.of_rule, cards), _MOST_RULE_LANES), strict=True))
    lets = {let.name: let for let in rules.lets}
    entries = [
        Entry(
            rule,
            contributions[index] if contributions else None,
            [c.text.lstrip("# ") for c in rules.comments if c.anchor == anchor_of(rule)],
            [lets[name] for name in names_in(rule.condition) if name in lets],
            drawn.get(index, Drawn()),
            index in cards,
        )
        for index, rule in enumerate(rules.rules)
    ]
    if rules.policy in ("first", "strongest"):
        is_brief = len(cards) < len(entries)
        entries.append(Entry(None, (contributions or [None])[-1], [], [], Drawn(), not is_brief))
    return entries


def _is_short(let: Let) -> bool:
    return len(list(walk(let.expression))) <= _MOST_INLINE_PARTS and not isinstance(
        let.expression, Count
    )


def _count_strips(review: Review, strips: Strips) -> Drawn:
    """The tolerances inside each `count`."""
    counts = [let.expression for let in review.rules.lets if isinstance(let.expression, Count)]
    every = [
        strip for each in counts for test in each.conditions for strip in strips.of_count(test)
    ]
    return _within([every], _MOST_COUNT_LANES)[0]


def _within(groups: Iterable[list[Strip]], lanes: int) -> list[Drawn]:
    """Of each group in turn, the strips for which there are still enough lanes."""
    drawn = []
    for strips in groups:
        kept = strips[: lanes // len(strips[0].lanes)] if strips else []
        lanes -= sum(len(strip.lanes) for strip in kept)
        drawn.append(Drawn(kept, len(strips) - len(kept)))
    return drawn


def _tried(curves: dict[str, Any]) -> list[list[str]]:
    keys = ("method", "max_conditions", "conditions", "folds", "score", "outcome")
    entries = curves.get("tried", [])
    return [["" if entry[key] is None else str(entry[key]) for key in keys] for entry in entries]


def _laid_out(charts: Iterable[Chart]) -> list[dict[str, Any]]:
    return list(map(Chart.laid_out, charts))


@cache
def _templates() -> Environment:
    environment = templates_beside(
        __file__,
        autoescape=True,
        finalize=lambda x: visible(x) if isinstance(x, str) and not isinstance(x, Markup) else x,
    )
    environment.filters |= {
        "artifact_name": ARTIFACT_NAMES.__getitem__,
        "clipped": clipped,
        "coloured": lambda text: Markup(colouring.as_html(text)),
        "counted": counted,
        "listed": listed,
        "named": named,
        "number": format_number,
        "percent": percent,
        "statement": format_statement,
        "whole": "{:,}".format,
    }
    environment.globals |= {
        "dots_a_lane": DOTS_A_LANE,
        "favoured": favoured,
        "is_short": _is_short,
        "mark": Markup(MARK),
        "rule_style": Markup(colouring.STYLE),
    }
    return environment
