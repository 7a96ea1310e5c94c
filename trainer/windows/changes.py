"""Earlier readings of an input, its changes since then, and its sum over them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ...rulelang.model import Arithmetic, Expression, Previous
from ..features import Feature
from .window import largest

_LONGEST_SUM = 8
# A divisor stays away from zero if no reading is below this share of the usual one.
_CLEAR = 0.05


class Change(NamedTuple):
    subject: str
    kind: Literal["before", "change", "percent", "sum"]
    steps: int

    @property
    def name(self) -> str:
        words = {
            "before": f"{self.steps} before",
            "change": f"change {self.steps}",
            "percent": f"percent change {self.steps}",
            "sum": f"sum of {self.cost}",
        }
        return f"{self.subject} {words[self.kind]}"

    @property
    def cost(self) -> int:
        return {"before": 1, "sum": self.steps + 1}.get(self.kind, 2)

    @property
    def expression(self) -> Expression:
        earlier = Previous(self.subject, self.steps)
        match self.kind:
            case "before":
                return earlier
            case "change":
                return Arithmetic(self.subject, (("-", earlier),))
            case "percent":
                share = Arithmetic(Arithmetic(self.subject, (("/", earlier),)), (("-", 1.0),))
                return Arithmetic(100.0, (("*", share),))
            case "sum":
                terms = tuple(("+", Previous(self.subject, k)) for k in range(1, self.cost))
                return Arithmetic(self.subject, terms)

    def values(self, readings: np.ndarray) -> tuple[np.ndarray, float]:
        """A bad reading anywhere in the history that this needs leaves the part undecided."""
        sums = readings[:, : self.steps + 1].sum(axis=1)
        now, earlier = readings[:, 0], np.where(np.isnan(sums), np.nan, readings[:, self.steps])
        if self.kind == "percent":
            return 100 * (now / earlier - 1), 100 * largest(now / earlier)
        values = {"before": earlier, "change": now - earlier, "sum": sums}[self.kind]
        return values, max(largest(now), largest(values))


def changes_of(feature: Feature, most_steps: int) -> Iterator[Change]:
    """The plainest first. Of a long history, the steps are ever further apart."""
    steps = np.arange(1, feature.history + 1)
    if len(steps) > most_steps:
        steps = np.unique(np.geomspace(1, feature.history, most_steps).round().astype(int))
    now = feature.values[np.isfinite(feature.values[:, 0]), 0]
    divides = len(now) > 0 and (now / np.median(now) > _CLEAR).all()
    for step in steps.tolist():
        yield Change(feature.name, "change", step)
        yield Change(feature.name, "before", step)
        if divides:
            yield Change(feature.name, "percent", step)
        if step < _LONGEST_SUM:
            yield Change(feature.name, "sum", step)
