"""The paper's own way to make detectors, kept for comparison: shrink boxes at random."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..drafts import ABOVE, AMONG, AT_MOST, Draft, DraftRule, Limit
from ..features import Feature
from ..settings import Settings

_CANDIDATES = 200
_MOST_CENTRED = 2000


def random_detectors(
    features: Sequence[Feature],
    classes: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
) -> Draft:
    """As in the paper the worst class is self, so that whatever no rule covers is rejected.

    With one class only, that is self and the detectors give verdict 1.
    """
    self_class = int(classes.max())
    if not features:
        return Draft([], self_class)
    space = _Space(features, settings, random)
    others = range(self_class) if self_class else [1]
    rules: list[DraftRule] = []
    for done, verdict in enumerate(others):
        left = settings.max_conditions - sum(rule.cost for rule in rules)
        budget = -(-left // (len(others) - done))
        rules += space.detectors(classes == verdict, verdict, budget)
    return Draft(rules, self_class)


class _Space:
    """The features scaled to [0, 1]. A box is an array of lower and upper bounds in it."""

    def __init__(
        self, features: Sequence[Feature], settings: Settings, random: np.random.Generator
    ) -> None:
        self.features, self.settings, self.random = features, settings, random
        values = np.column_stack([feature.values for feature in features])
        values[np.isinf(values)] = np.nan
        self.lows = np.fmin.reduce(values, axis=0, initial=np.inf)
        spans = np.fmax.reduce(values, axis=0, initial=-np.inf) - self.lows
        self.spans = np.where(spans > 0, spans, 1)
        self.points = (values - self.lows) / self.spans

    def detectors(self, is_target: np.ndarray, verdict: int, budget: int) -> Iterator[DraftRule]:
        selves, missed = self.points[~is_target], self.points[is_target]
        whole = np.array([[0.0], [1.0]]).repeat(len(self.features), axis=1)
        shrunk = (self.shrink(whole, selves) for _ in range(_CANDIDATES))
        boxes = [box for box in shrunk if self.is_general(box)]
        half_edge = np.mean([box[1] - box[0] for box in boxes or [whole]], axis=0) / 2
        centres = np.nan_to_num(self.random.permutation(missed)[:_MOST_CENTRED], nan=0.5)
        around = (np.clip([centre - half_edge, centre + half_edge], 0, 1) for centre in centres)
        boxes += [b for b in (self.shrink(box, selves) for box in around) if self.is_general(b)]
        # Where the budget cannot hold every detector, those that cover most come first.
        boxes.sort(key=lambda box: (-_inside(box, missed).sum(), -np.prod(box[1] - box[0])))
        for box in boxes:
            covered, rule = _inside(box, missed), self.as_rule(box, verdict)
            if rule and rule.cost <= budget and (covered.any() or not is_target.any()):
                budget -= rule.cost
                missed = missed[~covered]
                yield rule

    def shrink(self, box: np.ndarray, selves: np.ndarray) -> np.ndarray:
        box, random = box.copy(), self.random
        inside = selves[_inside(box, selves)]
        while len(inside) and (box[0] <= box[1]).all():
            feature = random.integers(len(self.features))
            value = np.nan_to_num(inside[0, feature], nan=box[:, feature].mean())
            step = (1 - random.random()) * max(box[1, feature] - box[0, feature], 1e-9)
            if random.random() < 0.5:
                bound = box[0, feature] = min(value + step, (value + box[1, feature]) / 2 + 1e-9)
                inside = inside[inside[:, feature] > bound]
            else:
                bound = box[1, feature] = max(value - step, (value + box[0, feature]) / 2 - 1e-9)
                inside = inside[inside[:, feature] <= bound]
        return box

    def is_general(self, box: np.ndarray) -> bool:
        widths = box[1] - box[0]
        generality = widths.mean() if self.settings.generality == "mean" else widths.prod()
        return bool((widths > 0).all() and generality >= self.settings.min_generality)

    def as_rule(self, box: np.ndarray, verdict: int) -> DraftRule | None:
        """Bounds on the edge of a feature's range are left out."""
        limits = []
        for feature, bounds, low, span in zip(
            self.features, box.T, self.lows, self.spans, strict=True
        ):
            lower, upper = low + bounds * span
            sides = [(ABOVE, lower)] * int(bounds[0] > 0) + [(AT_MOST, upper)] * int(bounds[1] < 1)
            if feature.categories and sides:
                inside = [i for i in range(len(feature.categories)) if lower <= i <= upper]
                if not inside:
                    return None
                limits.append(Limit(feature, AMONG, categories=tuple(inside)))
                continue
            for kind, bound in sides:
                values = feature.values[np.isfinite(feature.values)]
                below, above = values[values <= bound], values[values > bound]
                if not (len(below) and len(above)):
                    return None
                limits.append(Limit(feature, kind, ((float(below.max()), float(above.min())),)))
        return DraftRule(verdict, tuple(limits)) if limits else None


def _inside(box: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A missing reading fails every bound, but not a side that is left open."""
    lower, upper = box
    return (((points > lower) | (lower <= 0)) & ((points <= upper) | (upper >= 1))).all(axis=1)
