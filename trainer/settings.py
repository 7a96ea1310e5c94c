"""What a user can choose about learning."""

from dataclasses import dataclass
from numbers import Integral, Real

from ..rulelang import RulestandError
from ..rulelang.errors import listing

CHOICES = {
    "method": ("auto", "negative-selection", "fuzzy", "info-extreme"),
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
    shrink: str = "histogram"
    generality: str = "mean"
    min_generality: float = 0.1
    order: tuple[str, ...] = ()
    name: str = "model"
    seed: int = 0

    def __post_init__(self) -> None:
        for field, allowed in CHOICES.items():
            self._require(field, getattr(self, field) in allowed, f"one of {listing(allowed)}")
        for field, least in (("max_conditions", 1), ("seed", 0)):
            is_whole = isinstance(getattr(self, field), Integral)
            self._require(field, is_whole and getattr(self, field) >= least, f"{least} or more")
        self._require("max_conditions", self.max_conditions <= 10**6, "a million or fewer")
        least = self.min_generality
        self._require("min_generality", isinstance(least, Real) and 0 <= least <= 1, "from 0 to 1")
        if self.order and self.chosen_method != "info-extreme":
            raise RulestandError(f"an order of classes is for info-extreme, not for {self.method}")
        is_name = isinstance(self.name, str) and self.name.isidentifier()
        self._require("name", is_name, "letters, digits and '_', with no digit first")

    @property
    def chosen_method(self) -> str:
        if self.method != "auto":
            return self.method
        return "info-extreme" if self.order else "negative-selection"

    def _require(self, field: str, holds: object, allowed: str) -> None:
        if not holds:
            raise RulestandError(f"{field} must be {allowed}, not {getattr(self, field)!r}")
