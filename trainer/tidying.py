"""Leave lint nothing to find in learned rules.

What has no effect is pruned. What is there on purpose gets the comment by which lint accepts it, so
that the reviewer reads the reason too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import names_read
from ..rulelang.gaps import term_gaps
from ..rulelang.model import Comment
from ..rulelang.printer import anchor_of, format_label
from ..runtime import Model
from .features import Feature
from .judging import readings
from .pruning import without_idle_limits, without_outbid_rules

_FOR_CALLERS = "kept so that calling code stays as it is"
_WATCHED = "it is only checked, and a fault in it leaves the part undecided"
_NO_RULE = "no rule was found for it"
_NO_PART = "no training part gets it"
_BETWEEN = "a part between the terms is left to the other rules and 'otherwise'"
_REASONS = _FOR_CALLERS, _WATCHED, _NO_RULE, _NO_PART, _BETWEEN
_ROWS_AT_ONCE = 16_384


def tidied(rules: RuleSet, features: Sequence[Feature], keeps_interface: bool) -> RuleSet:
    read, given = names_read(rules), None
    rules = without_idle_limits(rules)
    if rules.policy == "strongest":
        rules = without_outbid_rules(rules, _seen(rules, features, "rule", len(rules.rules)))
    if rules.policy == "score":
        given = _seen(rules, features, "verdict", len(rules.verdicts))
    # Pruning leaves the declarations, since without one a faulty part could pass.
    watched = read | rules.categories.keys()
    unread = dict.fromkeys(watched, _WATCHED)
    unread |= {item.name: _FOR_CALLERS for item in rules.inputs if keeps_interface}
    return with_acceptances(rules, unread, given)


def with_acceptances(
    rules: RuleSet, if_unread: dict[str, str], given: Collection[int] | None = None
) -> RuleSet:
    """`if_unread` has reasons to declare values, and `given` a scorecard's verdicts in training."""
    # Those that came with kept declarations were about other rules.
    others = (comment for comment in rules.comments if not comment.text.endswith(_REASONS))
    return replace(rules, comments=(*others, *_acceptances(rules, if_unread, given)))


def _acceptances(
    rules: RuleSet, if_unread: dict[str, str], given: Collection[int] | None
) -> Iterator[Comment]:
    read = names_read(rules)
    for value in rules.values:
        if value.name not in read and value.name in if_unread:
            yield Comment(anchor_of(value), f"# accept unused: {if_unread[value.name]}")
    named = {rules.otherwise, *(rule.verdict for rule in rules.rules)}
    for index, verdict in enumerate(rules.verdicts):
        if verdict not in named if given is None else index not in given:
            reason = _NO_RULE if given is None else _NO_PART
            yield Comment("verdicts", f"# accept never-given {format_label(verdict)}: {reason}")
    for _, above, _ in term_gaps(rules.terms):
        yield Comment(anchor_of(above), f"# accept gap: {_BETWEEN}")


def _seen(rules: RuleSet, features: Sequence[Feature], field: str, most: int) -> set[int]:
    """The rules or verdicts among the results for the training parts."""
    model, seen, names = Model(rules), set(), {item.name for item in rules.inputs}
    features = [feature for feature in features if feature.name in names]
    for start in range(0, len(features[0].values), _ROWS_AT_ONCE):
        some = [feature.sampled(slice(start, start + _ROWS_AT_ONCE)) for feature in features]
        indices = getattr(model.evaluate(readings(rules, some).T), field)
        seen |= set(np.unique(indices[indices >= 0]).tolist())
        if len(seen) == most:
            break
    return seen
