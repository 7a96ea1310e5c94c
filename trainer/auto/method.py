"""Race the methods on inner folds, and let the winner learn from all rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from time import perf_counter

import numpy as np

from ...rulelang import count_conditions
from ...runtime import DataError
from ..derived import Formula, paying_formulas
from ..escapes import operating_step
from ..flash import within_flash
from ..judging import readings, wrong_rows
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
# Of a time limit. The rest is for the winner.
_RACING_SHARE = 0.6


def learn(lesson: Lesson) -> Proposal:
    settings, began = lesson.settings, perf_counter()
    if lesson.labels.one_class or len(lesson.weights) < _FEWEST_ROWS:
        return learn_by_method(lesson.with_settings(method="negative-selection"))
    limit, formulas = settings.time_limit or math.inf, paying_formulas(lesson)
    sample = lesson.rows(*lesson.draw(_MOST_ROWS))
    deadline = began + _RACING_SHARE * limit
    race, winner = _raced(sample, formulas, deadline)
    left = settings.time_limit and max(began + limit - perf_counter(), 1e-3)
    chosen = replace(winner.settings, time_limit=left, generations=settings.generations)
    proposal = _fit(lesson, formulas, chosen)
    return proposal._replace(curves={**proposal.curves, "tried": race.table()})


def _candidates(settings: Settings) -> list[Candidate]:
    """The favourite, then the others from quick to slow."""
    most = settings.max_conditions
    sizes = [most, *(size for size in (most // 2, most // 4) if size >= _SMALLEST_SCORECARD)]
    entries = [("scorecard", size) for size in sizes] + [("fuzzy", most), ("network", most)]
    entries.insert(1, ("negative-selection", most))
    trial = replace(settings, generations=_TRIAL_GENERATIONS, time_limit=None, verbose=False)
    return [Candidate(replace(trial, method=m, max_conditions=size)) for m, size in entries]


def _raced(lesson: Lesson, formulas: Sequence[Formula], deadline: float) -> tuple[Race, Candidate]:
    count = _FOLDS_IF_LARGE if len(lesson.weights) > _LARGE else _FOLDS
    fold_of, candidates = lesson.labels.folds(count, lesson.random), _candidates(lesson.settings)
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    if lesson.flash:
        _size_for_flash(candidates, lesson, formulas)
    race = Race(candidates, [lesson.weights[held] for held in folds])
    for done, held in enumerate(folds):
        running = race.running
        # Whatever the time, one candidate is judged.
        in_time = takewhile(
            lambda c, first=running[0], done=done: (
                perf_counter() < deadline or (c is first and not done)
            ),
            running,
        )
        trial = partial(_trial, lesson, formulas, held)
        results = list(in_parallel(trial, (c.settings for c in in_time), lesson.settings.jobs))
        if done and len(results) < len(running):
            break
        for candidate in running[len(results) :]:
            candidate.outcome = "out of time"
        for candidate, result in zip(running, results, strict=False):
            candidate.wrong.append(result[0])
            candidate.sizes.append(result[1])
        race.drop_stragglers()
        if len(race.running) == 1:
            break
    return race, race.finish()


def _size_for_flash(
    candidates: list[Candidate], lesson: Lesson, formulas: Sequence[Formula]
) -> None:
    """If none can be made to fit, the list of thresholds stays in, to show by how much."""
    for candidate in candidates:
        try:
            attempt = partial(_fit, lesson, formulas)
            settings, proposal = within_flash(attempt, candidate.settings, lesson.flash)
            if proposal.flaw:
                candidate.outcome = "too large"
            else:
                candidate.settings = settings
        except DataError:
            candidate.outcome = "no rules"
    for index, candidate in reversed(list(enumerate(candidates))):
        if any(candidate.settings == other.settings for other in candidates[:index]):
            del candidates[index]
    if all(candidate.outcome for candidate in candidates):
        candidates[1].outcome = ""


def _fit(lesson: Lesson, formulas: Sequence[Formula], settings: Settings) -> Proposal:
    """With a generator of its own, so that the order of the fits does not matter."""
    random = np.random.default_rng(settings.seed)
    return learn_by_method(replace(lesson, settings=settings, random=random), formulas)


def _trial(
    lesson: Lesson, formulas: Sequence[Formula], held: np.ndarray, settings: Settings
) -> tuple[np.ndarray, int]:
    """Which held rows the rules from the other rows get wrong, and the size of those rules."""
    known, labels = lesson.rows(~held), lesson.labels.rows(held)
    features = [feature.sampled(held) for feature in lesson.features]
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
