"""From features and labels to a rule file, with what the user should be told about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..rulelang import RuleSet, parse
from ..rulelang.errors import listing
from ..rulelang.model import Comment
from ..runtime import DataError
from .drafts import Draft
from .features import Feature
from .interface import with_interface
from .labels import Labels
from .negative_selection import learn_labelled, learn_one_class
from .settings import Settings
from .strays import without_strays
from .writing import too_fine_for_float32, write_rules


class NothingToLearn(DataError):
    """No column offers a single rule."""


class Learned(NamedTuple):
    rules: RuleSet
    notes: list[str]


@np.errstate(all="ignore")
def learn(
    features: Sequence[Feature], labels: Labels, settings: Settings, like: RuleSet | None = None
) -> Learned:
    """With `like`, the features are its inputs, and the new rules keep its declarations."""
    random = np.random.default_rng(settings.seed)
    classes = labels.classes
    if labels.one_class:
        features, classes = [f.rows(classes == 0) for f in features], classes[classes == 0]
    if like is None:
        features = [without_strays(feature, classes) for feature in features]
    if labels.one_class:
        draft = learn_one_class(features, settings, random)
        origin = f"{len(classes):,} good parts"
    elif classes.min() == classes.max():
        raise NothingToLearn("no rule can be learned: the rows are all of one class")
    else:
        weights = row_weights(classes, settings.objective)
        draft = learn_labelled(features, classes, weights, settings, random)
        origin = f"{len(weights):,} labelled parts"
    if not draft.features():
        causes = "every column is constant, empty or alike in all classes"
        if settings.shrink == "random":
            causes += ", or no random box fits in the number of conditions allowed"
        raise NothingToLearn(f"no rule can be learned: {causes}")
    too_fine = too_fine_for_float32(draft)
    precision = like.precision if like else "float64" if too_fine else "float32"
    rules = write_rules(draft, features, labels, settings.name, precision)
    heading = Comment("rulestand", f"# Learned by negative selection from {origin}.")
    rules = replace(rules, comments=(heading,))
    # Parsed from its own text, so that what is scored is exactly what a reviewer reads.
    rules = parse(str(with_interface(rules, like) if like else rules))
    notes = list(_notes(draft, features, labels))
    if too_fine and not like:
        notes.append(f"The rules use float64: float32 would merge readings of {listing(too_fine)}.")
    return Learned(rules, notes)


def row_weights(classes: np.ndarray, objective: str) -> np.ndarray:
    """They add up to 1, so that the weight of the wrong rows is the error to be minimised."""
    if objective == "accuracy":
        return np.full(len(classes), 1 / len(classes))
    sizes = np.bincount(classes)
    return 1 / (sizes[classes] * np.count_nonzero(sizes))


def _notes(draft: Draft, features: Sequence[Feature], labels: Labels) -> Iterator[str]:
    used = draft.features()
    given = {draft.otherwise, *(rule.verdict for rule in draft.rules)}
    if never := [name for index, name in enumerate(labels.verdicts) if index not in given]:
        yield f"No rule gives {listing(never)}; none was found that pays within the size limit."
    with_gaps = [f for f in features if not f.optional and np.isnan(f.values).any()]
    if kept := [feature for feature in with_gaps if feature in used]:
        rows = np.logical_or.reduce([np.isnan(feature.values) for feature in kept]).sum()
        yield f"Gaps in {_columns(kept)} leave {rows:,} of the rows undecided; see --optional."
    if unused := [feature for feature in with_gaps if feature not in used]:
        yield f"Gaps counted against {_columns(unused)}, which the rules do not use."
    if broken := [feature for feature in features if np.isinf(feature.values).any()]:
        yield f"Text and stray extremes in {_columns(broken)} count as a broken sensor."
    if labels.one_class and (unwatched := [feature for feature in features if feature not in used]):
        yield f"No rule watches {_columns(unwatched)}; each number watched takes two conditions."
    if draft.checked:
        yield f"A new category in {_columns(draft.checked)} will leave a part undecided."


def _columns(features: Sequence[Feature]) -> str:
    return listing(feature.column for feature in features)
