"""A fitted scikit-learn decision tree as rules."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from ..rulelang import UNDECIDED, RuleSet, RulestandError, parse
from ..rulelang.model import Chain, Comparison, Condition, Input, Rule, join
from ..runtime.cells import label_text
from .names import names_and_units
from .settings import Settings
from .tidying import with_acceptances

# For each feature on a path: the reading is above the first number and at most the second.
_Box = dict[int, tuple[float, float]]


def from_sklearn(
    tree: DecisionTreeClassifier, feature_names: Sequence[str] | None = None, name: str = "model"
) -> RuleSet:
    """Rules with exactly the tree's predictions on every finite row; `str()` gives their text.

    Each leaf is a rule, and the verdicts are `tree.classes_` as text. Only the features
    that decide something are declared. `feature_names` defaults to those seen in `fit`, or to
    x0, x1 and so on.
    """
    if not isinstance(tree, DecisionTreeClassifier):
        raise RulestandError(f"expected a DecisionTreeClassifier, not {type(tree).__name__}")
    check_is_fitted(tree)
    if tree.n_outputs_ != 1:
        raise RulestandError("a tree with several outputs cannot become one rule file")
    columns = _columns(tree, feature_names)
    verdicts = tuple(map(label_text, tree.classes_))
    if UNDECIDED in verdicts or "" in verdicts or len(set(verdicts)) < len(verdicts):
        raise RulestandError("classes must differ as text, and none be empty or 'undecided'")
    names, units = zip(*names_and_units(columns), strict=True)
    *leaves, (last, _) = _leaves(tree.tree_)
    rules = [
        Rule(f"leaf_{number}", join("and", _conditions(box, names)), verdicts[verdict])
        for number, (verdict, box) in enumerate(leaves, 1)
    ]
    used = sorted({feature for _, box in leaves for feature in box}) or [0]
    inputs = tuple(Input(names[index], columns[index], units[index]) for index in used)
    checked_name = Settings(name=name).name
    written = RuleSet(checked_name, inputs, verdicts, "first", tuple(rules), verdicts[last])
    if_unread = dict.fromkeys(names, "the tree has no split, but a model needs an input")
    return parse(str(with_acceptances(written, if_unread)))


def _columns(tree: Any, feature_names: Sequence[str] | None) -> list[str]:
    count = tree.n_features_in_
    seen = getattr(tree, "feature_names_in_", [f"x{index}" for index in range(count)])
    columns = list(map(str, seen if feature_names is None else feature_names))
    if len(set(columns)) != count or len(columns) != count:
        raise RulestandError(f"feature_names must be {count} different names, one for each feature")
    return columns


def _leaves(nodes: Any) -> Iterator[tuple[int, _Box]]:
    """From left to right. A subtree whose leaves all agree counts as one."""
    left, right, features = nodes.children_left, nodes.children_right, nodes.feature
    verdicts = nodes.value[:, 0].argmax(axis=1)
    for node in reversed(np.flatnonzero(left >= 0)):  # Children come after their parents.
        verdicts[node] = (
            verdicts[left[node]] if verdicts[left[node]] == verdicts[right[node]] else -1
        )
    limits = _in_float32(nodes.threshold)
    pending: list[tuple[int, _Box]] = [(0, {})]
    while pending:
        node, box = pending.pop()
        if verdicts[node] >= 0:
            yield int(verdicts[node]), box
            continue
        feature, limit = int(features[node]), limits[node]
        low, high = box.get(feature, (-np.inf, np.inf))
        # A tree fitted with gaps has splits that only a missing reading takes.
        if not low < limit < high:
            pending.append((left[node] if limit >= high else right[node], box))
            continue
        pending.append((right[node], box | {feature: (limit, high)}))
        pending.append((left[node], box | {feature: (low, limit)}))


def _in_float32(thresholds: np.ndarray) -> list[float]:
    """The tree compares float32 readings with binary64 thresholds, so those are rounded down."""
    nearest = thresholds.astype(np.float32)
    floors = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
    # A shortest decimal could, rarely, round to a neighbour on its way through binary64.
    shortest = floors.astype(str).astype(float)
    return np.where(shortest.astype(np.float32) == floors, shortest, floors).tolist()


def _conditions(box: _Box, names: Sequence[str]) -> Iterator[Condition]:
    for feature, (low, high) in box.items():
        name = names[feature]
        if low == -np.inf:
            yield Comparison(name, "<=", high)
        elif high == np.inf:
            yield Comparison(name, ">", low)
        else:
            yield Chain((Comparison(low, "<", name), Comparison(name, "<=", high)))
