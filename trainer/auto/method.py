"""Race the methods on inner folds, and let the winner learn from all rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from ...rulelang import count_conditions
from ...runtime import DataError
from ..derived import Formula, paying_formulas
from ..escapes import operating_step
from ..flash import within_flash
from ..judging import readings, wrong_rows
from ..kernels import clock
from ..labels import Split
from ..lessons import Lesson, NothingToLearn, Proposal
from ..methods import learn_by_method
from ..parallel import fitting, in_parallel
from ..settings import Settings
from ..strictness import Ladder
from .race import Candidate, Race

_MOST_ROWS, _FEWEST_ROWS = 12_000, 30
_FOLDS, _FOLDS_IF_LARGE, _LARGE = 5, 3, 2_000
_SMALLEST_SCORECARD = 4
# A network shows early whether it suits a table.
_TRIAL_GENERATIONS = 6
# Of a time limit: formulas are given up after the first, and the race ends at the second.
_FORMULAS_SHARE, _RACING_SHARE = 0.25, 0.5


def learn(lesson: Lesson) -> Proposal:
    settings, began = lesson.settings, clock()
    simplest = replace(settings, method="negative-selection")
    if lesson.labels.one_class or len(lesson.weights) < _FEWEST_ROWS:
        return learn_by_method(replace(lesson, settings=simplest))
    limit = settings.time_limit or math.inf
    formulas = paying_formulas(lesson, began + _FORMULAS_SHARE * limit)
    sample = lesson.rows(*lesson.draw(_MOST_ROWS))
    race = _raced(sample, formulas, began + _RACING_SHARE * limit)
    # If nothing fits, the smallest kind of model shows by how much.
    winner = race.finish().settings if race.running else simplest
    chosen = replace(_until(began + limit, winner), generations=settings.generations)
    _, proposal = within_flash(partial(_fit, lesson, formulas), chosen, lesson.flash)
    return proposal._replace(curves={**proposal.curves, "tried": race.table()})


def _until(deadline: float, settings: Settings) -> Settings:
    left = max(deadline - clock(), 1e-3)
    return replace(settings, time_limit=left if left < math.inf else None)


def _candidates(settings: Settings) -> list[Candidate]:
    """The favourite, then the others from quick to slow."""
    most = settings.max_conditions
    sizes = [most, *(size for size in (most // 2, most // 4) if size >= _SMALLEST_SCORECARD)]
    entries = [("scorecard", size) for size in sizes] + [("fuzzy", most), ("network", most)]
    entries.insert(1, ("negative-selection", most))
    trial = replace(settings, generations=_TRIAL_GENERATIONS, time_limit=None, verbose=False)
    return [Candidate(replace(trial, method=m, max_conditions=size)) for m, size in entries]


def _raced(lesson: Lesson, formulas: Sequence[Formula], deadline: float) -> Race:
    """A fold that the deadline cuts short counts only if it is the first."""
    count = _FOLDS_IF_LARGE if len(lesson.weights) > _LARGE else _FOLDS
    splits, candidates = lesson.labels.splits(count, lesson.random), _candidates(lesson.settings)

    def in_time(some: list[Candidate]) -> Iterator[Candidate]:
        return takewhile(lambda _: clock() < deadline, some)

    if lesson.flash:
        for candidate in in_time(candidates):
            _size_for_flash(candidate, lesson, formulas)
        # Scorecards of different limits may have shrunk to the same.
        candidates = list({candidate.settings: candidate for candidate in candidates}.values())
    race = Race(candidates, [lesson.weights[split.held] for split in splits])
    for done, split in enumerate(splits):
        running = race.running
        if len(running) < 2:
            break
        trial = partial(_trial, lesson, formulas, split)
        entries = (_until(deadline, candidate.settings) for candidate in in_time(running))
        results = list(in_parallel(trial, entries, lesson.settings.jobs))
        if done and len(results) < len(running):
            break
        # The first stays in even if it was not reached, since one must win.
        for candidate in running[max(len(results), 1) :]:
            candidate.outcome = "out of time"
        for candidate, (wrong, size) in zip(running, results, strict=False):
            candidate.wrong.append(wrong)
            candidate.sizes.append(size)
        if results:
            race.drop_stragglers()
    return race


def _size_for_flash(candidate: Candidate, lesson: Lesson, formulas: Sequence[Formula]) -> None:
    try:
        attempt = partial(_fit, lesson, formulas)
        settings, proposal = within_flash(attempt, candidate.settings, lesson.flash)
    except DataError:
        candidate.outcome = "no rules"
    else:
        candidate.outcome = "too large" if proposal.flaw else ""
        candidate.settings = candidate.settings if proposal.flaw else settings


def _fit(lesson: Lesson, formulas: Sequence[Formula], settings: Settings) -> Proposal:
    """With a generator of its own, so that the order of the fits does not matter."""
    random = np.random.default_rng(settings.seed)
    return learn_by_method(replace(lesson, settings=settings, random=random), formulas)


def _trial(
    lesson: Lesson, formulas: Sequence[Formula], split: Split, settings: Settings
) -> tuple[np.ndarray, int]:
    """Which held rows the rules from the other rows get wrong, and the size of those rules."""
    known, labels = lesson.rows(split.known), lesson.labels.rows(split.held)
    features = [feature.sampled(split.held) for feature in lesson.features]
    with fitting():
        try:
            if known.labels.classes.min() == known.labels.classes.max():
                raise NothingToLearn
            rules = _fit(known, formulas, settings).rules
        except DataError:
            return np.ones(len(labels.classes), bool), 0
        if settings.max_escape:
            # Some methods cannot be made strict without rejecting most parts.
            ladder = Ladder(rules, known.features, known.labels)
            bad = readings(rules, features)[:, labels.classes > 0]
            rules = ladder.at(operating_step(ladder, bad, int(settings.max_escape * bad.shape[1])))
        return wrong_rows(rules, features, labels), count_conditions(rules)
