"""What a user can choose about learning."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real

from ..rulelang import RulestandError
from ..rulelang.errors import listing
from ..rulelang.limits import MAX_NAME
from .catalogue import METHOD_NAMES

CHOICES = {
    "method": METHOD_NAMES,
    "task": (None, "classification", "regression"),
    "synthesis": (None, "structural-parametric", "parametric", "structural", "simplification"),
    "variant": ("grouping", "clustering", "fixed-part", "classic", "islands"),
    "objective": ("balanced", "accuracy"),
    "shrink": ("histogram", "random"),
    "generality": ("mean", "volume"),
}


@dataclass(frozen=True)
class Settings:
    """`RuleClassifier` describes each field."""

    method: str = "auto"
    max_conditions: int = 40
    objective: str = "balanced"
    max_escape: float | None = None
    costs: tuple[float, float] | None = None
    shrink: str = "histogram"
    generality: str = "mean"
    min_generality: float = 0.1
    order: tuple[str, ...] = ()
    task: str | None = None
    synthesis: str | None = None
    variant: str = "grouping"
    max_derived: int = 4
    max_inputs: int | None = None
    generations: int | None = None
    time_limit: float | None = None
    jobs: int = 1
    verbose: bool = False
    name: str = "model"
    seed: int = 0

    def __post_init__(self) -> None:
        for field, allowed in CHOICES.items():
            named = listing(filter(None, allowed))
            self._require(field, getattr(self, field) in allowed, f"one of {named}")
        limits = [(f, 1) for f in ("max_inputs", "generations") if getattr(self, f) is not None]
        for field, least in (("max_conditions", 1), ("max_derived", 0), ("seed", 0), *limits):
            is_whole = isinstance(getattr(self, field), Integral)
            self._require(field, is_whole and getattr(self, field) >= least, f"{least} or more")
        self._require("max_conditions", self.max_conditions <= 10**6, "a million or fewer")
        self._require("generations", (self.generations or 1) <= 10**9, "a billion or fewer")
        least = self.min_generality
        self._require("min_generality", isinstance(least, Real) and 0 <= least <= 1, "from 0 to 1")
        seconds = 1 if self.time_limit is None else self.time_limit
        self._require(
            "time_limit", isinstance(seconds, Real) and 0 < seconds < math.inf, "seconds above 0"
        )
        self._require(
            "jobs", isinstance(self.jobs, Integral) and self.jobs, "a count, or -1 for all"
        )
        self._check_operating_point()
        for option, method in self._calls():
            if method != self.chosen_method:
                raise RulestandError(f"{option} is for {method}, not for {self.chosen_method}")
        is_name = isinstance(self.name, str) and self.name.isidentifier()
        self._require("name", is_name, "letters, digits and '_', with no digit first")
        self._require("name", len(self.name) <= MAX_NAME, f"at most {MAX_NAME:,} characters")

    def _check_operating_point(self) -> None:
        if self.max_escape is not None:
            is_rate = isinstance(self.max_escape, Real) and 1e-9 <= self.max_escape < 1
            self._require("max_escape", is_rate, "a share between 0 and 1, such as 0.02 for 2%")
        if self.costs is not None:
            costs = self.costs if isinstance(self.costs, tuple) and len(self.costs) == 2 else [0]
            are_costs = all(isinstance(cost, Real) and 0 < cost < math.inf for cost in costs)
            allowed = "two numbers above 0, for an escape and for a false reject"
            self._require("costs", are_costs, allowed)
            self._require("costs", max(costs) <= 1e6 * min(costs), "within a million to one")
        if self.max_escape and self.costs:
            raise RulestandError("max_escape and costs each set the operating point; give one")

    def require_good(self, is_known: bool) -> None:
        if self.moves_operating_point and not is_known:
            option = "costs need" if self.costs else "max_escape needs"
            raise RulestandError(
                f"{option} labelled parts, and to know which label is the good one"
            )

    @property
    def chosen_method(self) -> str:
        """It is still "auto" if validation is to choose."""
        if self.method != "auto":
            return self.method
        return self.implied_method or ("negative-selection" if self.shrink == "random" else "auto")

    @property
    def moves_operating_point(self) -> bool:
        return bool(self.max_escape or self.costs)

    @property
    def implied_method(self) -> str | None:
        return next((method for _, method in self._calls()), None)

    @property
    def searches(self) -> bool:
        """Whether an evolutionary search takes part, which Ctrl-C ends early."""
        return self.chosen_method == "network" or self.max_inputs is not None

    def _calls(self) -> Iterator[tuple[str, str]]:
        """The options given that only one method has, each with that method."""
        if self.task == "regression":
            yield "regression", "network"
        if self.synthesis:
            yield "a synthesis", "network"
        if self.order:
            yield "an order of classes", "info-extreme"

    def _require(self, field: str, holds: object, allowed: str) -> None:
        if not holds:
            raise RulestandError(f"{field} must be {allowed}, not {getattr(self, field)!r}")
