"""What a rule file makes of the rows of a training table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import Input
from ..runtime import Model
from .features import Feature
from .labels import Labels


def readings(rules: RuleSet, features: Sequence[Feature]) -> np.ndarray:
    """One row for each position. A fold may have other categories than the rules declare."""
    by_name = {feature.name: feature for feature in features}
    return np.vstack([_as_declared(by_name[item.name], item) for item in rules.inputs])


def cells_read(rules: RuleSet, table: Mapping[str, Any]) -> dict[str, Any]:
    """The rules' columns of a table whose windows may reach further back than they do."""
    columns = ((item, table[item.column]) for item in rules.inputs)
    return {
        item.column: cells[:, 0] if cells.ndim == 2 and not item.is_window else cells
        for item, cells in columns
    }


def _as_declared(feature: Feature, item: Input) -> np.ndarray:
    categories = item.categories
    if feature.categories == categories:
        return feature.values.T[: item.width] if feature.is_window else feature.values
    known = {category: index for index, category in enumerate(categories)}
    indices = np.array([*(known.get(category, -1) for category in feature.categories), np.nan])
    return indices[np.nan_to_num(feature.values, nan=-1).astype(int)]


def as_classes(rules: RuleSet, verdicts: np.ndarray, labels: Labels) -> np.ndarray:
    """Kept verdicts may stand in another order than the table's, or be more than it has."""
    known = {verdict: index for index, verdict in enumerate(labels.verdicts)}
    return np.array([*(known.get(verdict, -1) for verdict in rules.verdicts), -1])[verdicts]


def given_classes(rules: RuleSet, features: Sequence[Feature], labels: Labels) -> np.ndarray:
    return as_classes(rules, Model(rules).evaluate(readings(rules, features).T).verdict, labels)


def wrong_rows(rules: RuleSet, features: Sequence[Feature], labels: Labels) -> np.ndarray:
    return given_classes(rules, features, labels) != labels.classes
