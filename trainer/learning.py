"""From features and labels to a rule file, with what the user should be told about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from ..rulelang import RuleSet, RulestandError, parse
from ..rulelang.errors import listing
from ..rulelang.model import Comment
from ..runtime import DataError
from . import fuzzy, info_extreme, negative_selection
from .features import Feature, listed
from .gaps import Attempt, Gaps
from .interface import with_interface
from .judging import wrong_rows
from .labels import Labels, check_order
from .lessons import Lesson, NothingToLearn, Proposal, row_weights
from .settings import Settings
from .strays import without_strays

Learner = Callable[[Lesson], Proposal]

# A whole new training is not worth it to win back less than this share of the rows.
_NEGLIGIBLE_GAPS = 0.005
_TUNED = "# Tuned by gradient descent on"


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

        proposal = gaps.best(attempt, np.arange(len(features)), 2, _NEGLIGIBLE_GAPS)
        assert proposal
        return proposal

    return learn


class _Method(NamedTuple):
    learner: Learner
    title: str
    """What the file's first line calls it."""
    writes_arithmetic: bool = False


_METHODS = {
    "negative-selection": _Method(negative_selection.learn, "negative selection"),
    "fuzzy": _Method(_minding_gaps(fuzzy.learn), "a neuro-fuzzy network"),
    "info-extreme": _Method(_minding_gaps(info_extreme.learn), "the information criterion", True),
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
    lesson = _lesson(features, labels, settings, like)
    proposal = method.learner(lesson)
    origin = f"{len(lesson.weights):,} {'good' if labels.one_class else 'labelled'} parts"
    remarks = [f"Learned by {method.title} from {origin}.", *wrap(proposal.flaw or "", 98)]
    headings = tuple(Comment("rulestand", f"# {remark}") for remark in remarks)
    rules = replace(proposal.rules, comments=headings + proposal.rules.comments)
    rules = with_interface(rules, like) if like else rules
    return proposal._replace(rules=_reread(rules), notes=list(_notes(proposal, lesson)))


@np.errstate(all="ignore")
def tune(features: Sequence[Feature], labels: Labels, settings: Settings, old: RuleSet) -> Proposal:
    """The old fuzzy rules with new numbers. The features are their inputs."""
    if settings.method not in ("auto", "fuzzy") or settings.order:
        raise RulestandError(f"only fuzzy starts from given rules, not {settings.chosen_method}")
    lesson = _lesson(features, labels, replace(settings, method="fuzzy"), old)
    proposal = fuzzy.tune(lesson)
    comments = [comment for comment in old.comments if not comment.text.startswith(_TUNED)]
    comments.append(Comment("rulestand", f"{_TUNED} {len(lesson.weights):,} labelled parts."))
    name = old.name if settings.name == Settings.name else settings.name
    rules = replace(proposal.rules, name=name, comments=tuple(comments))
    return proposal._replace(rules=_reread(rules))


def _reread(rules: RuleSet) -> RuleSet:
    """Parsed from its own text, so that what is scored is exactly what a reviewer reads."""
    return parse(str(rules))


def _lesson(
    features: Sequence[Feature], labels: Labels, settings: Settings, like: RuleSet | None
) -> Lesson:
    if labels.one_class and settings.chosen_method != "negative-selection":
        message = f"{settings.chosen_method} needs labelled defects"
        raise DataError(f"{message}; only negative-selection learns from good parts alone")
    if settings.order:
        check_order(settings.order, labels.verdicts)
    if labels.one_class:
        good = labels.classes == 0
        features, labels = [feature.rows(good) for feature in features], labels.rows(good)
    elif labels.classes.min() == labels.classes.max():
        raise NothingToLearn("the rows are all of one class")
    if like is None:
        features = [without_strays(feature, labels.classes) for feature in features]
    weights = row_weights(labels.classes, settings.objective)
    return Lesson(features, labels, weights, settings, np.random.default_rng(settings.seed), like)


def _notes(proposal: Proposal, lesson: Lesson) -> Iterator[str]:
    rules, features = proposal.rules, lesson.features
    used = {item.name for item in rules.inputs}
    given = {rules.otherwise, *(rule.verdict for rule in rules.rules)}
    if never := [name for name in lesson.labels.verdicts if name not in given]:
        yield f"No rule gives {listing(never)}; none was found that pays within the size limit."
    with_gaps = [f for f in features if not f.optional and np.isnan(f.values).any()]
    if kept := [feature for feature in with_gaps if feature.name in used]:
        rows = np.logical_or.reduce([np.isnan(feature.values) for feature in kept]).sum()
        yield f"Gaps in {listed(kept)} leave {rows:,} of the rows undecided; see --optional."
    if unused := [feature for feature in with_gaps if feature.name not in used]:
        yield f"Gaps counted against {listed(unused)}, which the rules do not use."
    if broken := [feature for feature in features if np.isinf(feature.values).any()]:
        yield f"Text and stray extremes in {listed(broken)} count as a broken sensor."
    yield from proposal.notes
    if proposal.too_fine and not lesson.like:
        columns = listing(proposal.too_fine)
        yield f"The rules use float64: float32 would merge readings of {columns}."
