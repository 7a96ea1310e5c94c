"""From features and labels to a rule file, by way of all that is done around a method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import wrap

import numpy as np

from ..rulelang import RuleSet, RulestandError, parse
from ..rulelang.errors import listing
from ..rulelang.model import Comment
from . import auto, fuzzy
from .catalogue import METHODS
from .costs import at_least_cost
from .escapes import under_bound, without_promise
from .evolution import INTERRUPTED, watching
from .features import Feature
from .flash import within_flash
from .interface import with_interface
from .labels import Labels
from .lessons import FlashLimit, Lesson, Proposal, make_lesson
from .methods import learn_by_method
from .notes import notes_on
from .parallel import fitting
from .sampling.extents import covering
from .selection import select
from .settings import Settings
from .tidying import tidied
from .windows import with_windows

_LEARNED, _TUNED = "# Learned by", "# Tuned by gradient descent on"


def learn(
    features: Sequence[Feature],
    labels: Labels,
    settings: Settings,
    like: RuleSet | None = None,
    flash: FlashLimit | None = None,
) -> Proposal:
    """With `like`, the features are its inputs, and the new rules keep its declarations."""

    def finished(rules: RuleSet, remarks: Sequence[str] = ()) -> RuleSet:
        comments = tuple(Comment("rulestand", f"# {remark}") for remark in remarks)
        rules = replace(rules, comments=rules.comments + comments)
        rules = with_interface(rules, like) if like else rules
        return _reread(replace(rules, run_column=labels.run_column if rules.history else None))

    def tidy(rules: RuleSet) -> RuleSet:
        tidier = tidied(rules, features, bool(like))
        # Reading a scorecard of many classes takes about as long as sketching it.
        return rules if str(tidier) == str(rules) else _reread(tidier)

    limit = flash and flash._replace(measure=lambda rules: flash.measure(finished(rules)))

    def attempt(settings: Settings) -> Proposal:
        learner = partial(with_windows, _taught)
        return _at_operating_point(learner, features, labels, settings, like, limit)

    with fitting(), watching(settings.verbose, settings.searches) as watch:
        used, proposal = within_flash(attempt, settings, limit)
    notes = list(proposal.notes)
    if used != settings and not proposal.flaw:
        notes.append("Larger rules were found, but did not fit in the flash allowed.")
    cut_short = [INTERRUPTED] * watch.interrupted
    remarks = wrap(proposal.flaw or "", 98) + cut_short
    proposal = proposal.rewritten(partial(finished, remarks=remarks))
    # Rules that must not be used stay as they are, and lint may help to show why.
    if not proposal.flaw:
        proposal = proposal.rewritten(tidy)
    return proposal._replace(notes=notes + cut_short)


def tune(
    features: Sequence[Feature],
    labels: Labels,
    settings: Settings,
    old: RuleSet,
    flash: FlashLimit | None = None,
) -> Proposal:
    """The old fuzzy rules with new numbers. The features are their inputs."""
    if settings.method not in ("auto", "fuzzy") or settings.implied_method:
        raise RulestandError(f"only fuzzy starts from given rules, not {settings.chosen_method}")
    name = old.name if settings.name == Settings.name else settings.name
    with fitting():
        settings = replace(settings, method="fuzzy")
        proposal = _at_operating_point(_tuned, features, labels, settings, old)
    if any(comment.text.startswith((_LEARNED, _TUNED)) for comment in old.comments):
        note = "If the starting rules came from these rows, held-out figures flatter them."
        proposal = proposal._replace(notes=[*proposal.notes, note])
        proposal = without_promise(
            proposal, "The starting rules may have seen the parts set aside."
        )
    rules = _reread(replace(proposal.rules, name=name))
    if flash and (size := flash.measure(rules)) > flash.most_bytes:
        proposal = proposal._replace(flaw=f"The tuned rules take {flash.excess(size)}.")
    return proposal._replace(rules=rules)


def _at_operating_point(
    learner: Callable[[Lesson], Proposal],
    features: Sequence[Feature],
    labels: Labels,
    settings: Settings,
    like: RuleSet | None,
    flash: FlashLimit | None = None,
) -> Proposal:
    def teach(features: Sequence[Feature], labels: Labels) -> Proposal:
        lesson = make_lesson(features, labels, settings, like, flash)
        cover = partial(covering, features=features, good_only=labels.one_class)
        proposal = learner(lesson).rewritten(cover)
        if labels.numbers is not None and (strays := len(labels.numbers) - len(lesson.weights)):
            note = f"Rows with a stray extreme in {labels.output!r} were left out: {strays:,}."
            return proposal._replace(notes=[*proposal.notes, note])
        if settings.costs:
            return at_least_cost(proposal, features, labels, settings.costs)
        return proposal

    if settings.max_escape:
        return under_bound(teach, features, labels, settings)
    return teach(features, labels)


def _taught(lesson: Lesson) -> Proposal:
    proposal = _after_selection(lesson)
    origin = f"{len(lesson.weights):,} {'good' if lesson.labels.one_class else 'labelled'} parts"
    heading = Comment("rulestand", f"{_LEARNED} {METHODS[proposal.method].title} from {origin}.")

    def headed(rules: RuleSet) -> RuleSet:
        return replace(rules, comments=(heading, *rules.comments))

    return proposal.rewritten(headed)._replace(notes=list(notes_on(proposal, lesson)))


def _tuned(lesson: Lesson) -> Proposal:
    assert lesson.like
    proposal = fuzzy.tune(lesson)
    comments = [comment for comment in lesson.like.comments if not comment.text.startswith(_TUNED)]
    comments.append(Comment("rulestand", f"{_TUNED} {len(lesson.weights):,} labelled parts."))
    rules = replace(proposal.rules, comments=tuple(comments))
    return proposal._replace(rules=rules, method="fuzzy")


def _after_selection(lesson: Lesson) -> Proposal:
    settings = lesson.settings
    learner = auto.learn if settings.chosen_method == "auto" else learn_by_method
    if len(lesson.features) <= (settings.max_inputs or len(lesson.features)):
        return learner(lesson)
    if settings.time_limit and settings.chosen_method in ("network", "auto"):
        lesson = lesson.with_settings(time_limit=settings.time_limit / 2)
    found = select(lesson)
    proposal = learner(found.lesson.only(np.flatnonzero(found.kept)))
    kept = found.columns(found.kept)
    note = f"Selection kept {len(kept)} of {len(lesson.features)} columns: {listing(kept)}."
    curves = {"selected": kept, "selection_search": found.search, **proposal.curves}
    return proposal._replace(notes=[note, *proposal.notes], curves=curves)


def _reread(rules: RuleSet) -> RuleSet:
    """Parsed from its own text, so that what is scored is exactly what a reviewer reads."""
    return parse(str(rules))
