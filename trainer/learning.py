"""From features and labels to a rule file, with what the user should be told about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from ..rulelang import RuleSet, RulestandError, parse
from ..rulelang.errors import listing
from ..rulelang.model import Comment
from . import fuzzy, info_extreme, negative_selection, network, scorecard
from .derived import with_derived
from .evolution import INTERRUPTED, remarks_on, watching
from .features import Feature, listed, with_gaps
from .gaps import Attempt, Gaps
from .interface import with_interface
from .judging import wrong_rows
from .labels import Labels
from .lessons import Learner, Lesson, NothingToLearn, Proposal, make_lesson
from .selection import select
from .settings import Settings
from .strays import broken_sensor_notes

# A whole new training is not worth it to win back less than this share of the rows.
_NEGLIGIBLE_GAPS = 0.005
_LEARNED, _TUNED = "# Learned by", "# Tuned by gradient descent on"


def _minding_gaps(learner: Learner) -> Learner:
    """For a learner that works through gaps as if every input were optional."""

    def learn(lesson: Lesson) -> Proposal:
        features = lesson.features
        gaps = Gaps(features, lesson.weights)

        def attempt(kept: np.ndarray) -> Attempt[Proposal | None]:
            try:
                proposal = learner(lesson.only(kept))
            except NothingToLearn:
                if len(kept) == len(features):
                    raise
                return Attempt(None, [], np.ones(len(lesson.weights), bool))
            read = {item.name for item in proposal.rules.inputs}
            used = [index for index in kept if features[index].name in read]
            return Attempt(proposal, used, wrong_rows(proposal.rules, features, lesson.labels))

        proposal = gaps.best(attempt, np.arange(len(features)), 2, _NEGLIGIBLE_GAPS, lesson.merits)
        assert proposal
        return proposal

    return learn


class _Method(NamedTuple):
    learner: Learner
    title: str
    """What the file's first line calls it."""
    writes_arithmetic: bool = False


_METHODS = {
    "negative-selection": _Method(with_derived(negative_selection.learn), "negative selection"),
    "scorecard": _Method(with_derived(_minding_gaps(scorecard.learn)), "boosting a scorecard"),
    "fuzzy": _Method(with_derived(_minding_gaps(fuzzy.learn)), "a neuro-fuzzy network"),
    "info-extreme": _Method(_minding_gaps(info_extreme.learn), "the information criterion", True),
    "network": _Method(network.learn, "evolving a network", True),
}


@np.errstate(all="ignore")
def learn(
    features: Sequence[Feature], labels: Labels, settings: Settings, like: RuleSet | None = None
) -> Proposal:
    """With `like`, the features are its inputs, and the new rules keep its declarations."""
    method = _METHODS[settings.chosen_method]
    if like and method.writes_arithmetic:
        # The kept declarations cannot be given defaults, so a gap leaves the part undecided.
        features = [replace(feature, optional=False) for feature in features]
    lesson = make_lesson(features, labels, settings, like)
    with watching(settings.verbose, settings.searches) as watch:
        proposal = _after_selection(method.learner, lesson)
    origin = f"{len(lesson.weights):,} {'good' if labels.one_class else 'labelled'} parts"
    cut_short = [INTERRUPTED] * watch.interrupted
    remarks = [f"# {remark}" for remark in wrap(proposal.flaw or "", 98) + cut_short]
    headings = tuple(
        Comment("rulestand", text)
        for text in [f"{_LEARNED} {method.title} from {origin}.", *remarks]
    )

    def finished(rules: RuleSet) -> RuleSet:
        rules = replace(rules, comments=headings + rules.comments)
        return _reread(with_interface(rules, like) if like else rules)

    notes = [*_notes(proposal, lesson), *cut_short]
    if labels.numbers is not None and (strays := len(labels.numbers) - len(lesson.weights)):
        notes.append(f"Rows with a stray extreme in {labels.output!r} were left out: {strays:,}.")
    return proposal._replace(
        rules=finished(proposal.rules),
        notes=notes,
        alternatives=list(map(finished, proposal.alternatives)),
    )


@np.errstate(all="ignore")
def tune(features: Sequence[Feature], labels: Labels, settings: Settings, old: RuleSet) -> Proposal:
    """The old fuzzy rules with new numbers. The features are their inputs."""
    if settings.method not in ("auto", "fuzzy") or settings.implied_method:
        raise RulestandError(f"only fuzzy starts from given rules, not {settings.chosen_method}")
    lesson = make_lesson(features, labels, replace(settings, method="fuzzy"), old)
    proposal = fuzzy.tune(lesson)
    comments = [comment for comment in old.comments if not comment.text.startswith(_TUNED)]
    comments.append(Comment("rulestand", f"{_TUNED} {len(lesson.weights):,} labelled parts."))
    name = old.name if settings.name == Settings.name else settings.name
    rules = replace(proposal.rules, name=name, comments=tuple(comments))
    notes = list(proposal.notes)
    if any(comment.text.startswith((_LEARNED, _TUNED)) for comment in old.comments):
        notes.append("If the starting rules came from these rows, held-out figures flatter them.")
    return proposal._replace(rules=_reread(rules), notes=notes)


def _after_selection(learner: Learner, lesson: Lesson) -> Proposal:
    settings = lesson.settings
    if len(lesson.features) <= (settings.max_inputs or len(lesson.features)):
        return learner(lesson)
    if settings.time_limit and settings.chosen_method == "network":
        lesson = replace(lesson, settings=replace(settings, time_limit=settings.time_limit / 2))
    found = select(lesson)
    proposal = learner(found.lesson.only(np.flatnonzero(found.kept)))
    kept = found.columns(found.kept)
    note = f"Selection kept {len(kept)} of {len(lesson.features)} columns: {listing(kept)}."
    curves = {"selected": kept, "selection_search": found.search, **proposal.curves}
    return proposal._replace(notes=[note, *proposal.notes], curves=curves)


def _reread(rules: RuleSet) -> RuleSet:
    """Parsed from its own text, so that what is scored is exactly what a reviewer reads."""
    return parse(str(rules))


def _notes(proposal: Proposal, lesson: Lesson) -> Iterator[str]:
    rules, features = proposal.rules, lesson.features
    used = {item.name for item in rules.inputs}
    given = {rules.otherwise, *(rule.verdict for rule in rules.rules)}
    if never := [name for name in lesson.labels.verdicts if name not in given]:
        yield f"No rule gives {listing(never)}; none was found that pays within the size limit."
    gappy = with_gaps(features)
    if kept := [feature for feature in gappy if feature.name in used]:
        rows = np.logical_or.reduce([np.isnan(feature.values) for feature in kept]).sum()
        yield f"Gaps in {listed(kept)} leave {rows:,} of the rows undecided; see --optional."
    if unused := [feature for feature in gappy if feature.name not in used]:
        yield f"Gaps counted against {listed(unused)}, which the rules do not use."
    yield from broken_sensor_notes(features)
    yield from proposal.notes
    yield from remarks_on(proposal.curves)
    if proposal.too_fine and not lesson.like:
        columns = listing(proposal.too_fine)
        yield f"The rules use float64: float32 would merge or overflow readings of {columns}."
