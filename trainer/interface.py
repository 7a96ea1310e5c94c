"""Learn new rules for the inputs and verdicts of old ones, so that calling code stays as it is."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.errors import listing
from ..rulelang.printer import anchor_of
from ..runtime import DataError, Model
from ..runtime.blocks import blocks
from .features import Feature
from .labels import Labels


def sound_rows(old: RuleSet, table: Mapping[str, Any]) -> tuple[np.ndarray, list[str]]:
    """Rows that the kept inputs make undecided can teach nothing. The others, and a note."""
    only_checks = RuleSet(old.name, old.inputs, old.verdicts, "first", precision=old.precision)
    faults = Model(only_checks).evaluate(table).fault
    sound = faults < 0
    if sound.all():
        return sound, []
    culprits = listing(old.inputs[index].column for index in np.unique(faults[~sound]))
    causes = f"gaps, readings outside 'valid' or new categories in {culprits}"
    if not sound.any():
        raise DataError(f"the old inputs make every row undecided, through {causes}")
    counts = f"{np.sum(~sound):,} of {len(faults):,} rows"
    return sound, [
        f"The kept inputs make {counts} undecided, through {causes}. Those were left out."
    ]


def features_like(old: RuleSet, table: Mapping[str, Any]) -> list[Feature]:
    """The inputs as the old rules read them."""
    features, readings = [], windows_like(old, table)
    for item in old.inputs:
        values = readings[item.name] if item.is_window else readings[item.name][:, 0]
        if item.default_reading is not None:
            values[np.isnan(values)] = item.default_reading
        kind = item.categories, item.optional, bool(item.length)
        features.append(Feature(item.column, item.name, item.unit, values, *kind))
    return features


def windows_like(old: RuleSet, table: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Each input by name, as a matrix of the rows and its positions."""
    with np.errstate(over="ignore"):
        readings = np.concatenate(list(blocks(old, table)), axis=1).astype(float, order="C")
    return {item.name: readings[old.positions[item.name] :][: item.width].T for item in old.inputs}


def with_old_history(old: RuleSet, table: Mapping[str, Any]) -> dict[str, Any]:
    """Each row holds its earlier readings, so that any of the rows can be left out."""
    earlier = windows_like(old, table) if old.history else {}
    return {**table, **{item.column: earlier[item.name] for item in old.inputs if item.history}}


def as_old_verdicts(old: RuleSet, labels: list[str]) -> list[str]:
    """A label 1.0 is the verdict "1", as it would be in Python."""
    labels = [label if label in old.verdicts else label.removesuffix(".0") for label in labels]
    if unknown := [label for label in labels if label not in old.verdicts]:
        message = f"the old rules have no verdict {listing(unknown)}"
        raise DataError(f"{message}; theirs are {listing(old.verdicts)}")
    return labels


def labels_like(old: RuleSet, labels: Labels) -> Labels:
    """Where learning makes up a verdict for rejected parts, it is the old rules' worst."""
    good, *others = labels.verdicts
    if all(other in old.verdicts for other in others):
        return labels
    if good == old.verdicts[-1]:
        raise DataError(f"the old rules have no verdict worse than {good!r} to reject parts with")
    return labels._replace(verdicts=(good, old.verdicts[-1]))


def declared_like(new: RuleSet, old: RuleSet) -> RuleSet:
    """With the old verdicts, and the old declarations of the inputs in use.

    On rows that the other old inputs find sound, it decides as `with_interface` of it does.
    """
    used = {item.name for item in new.inputs}
    inputs = tuple(item for item in old.inputs if item.name in used)
    return replace(new, values=inputs + new.lets, verdicts=old.verdicts)


def with_interface(new: RuleSet, old: RuleSet) -> RuleSet:
    """The new rules under the old declarations, and the comments on those."""
    anchors = {"model", "run", "verdicts", *map(anchor_of, old.inputs)}
    comments = new.comments + tuple(c for c in old.comments if c.anchor in anchors)
    return replace(new, values=old.inputs + new.lets, verdicts=old.verdicts, comments=comments)
