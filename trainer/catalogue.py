"""The methods by name. It imports none of them, so that --help can list them at once."""

from typing import NamedTuple


class Method(NamedTuple):
    """Its learner is `learn` in the package of the same name."""

    title: str
    """What the file's first line calls it."""
    effort: float
    """How hard its conditions are to read, beside those of a list of thresholds."""
    ignores_gaps: bool = False
    """Whether it works through gaps as if every input were optional."""
    writes_arithmetic: bool = False
    may_need_floor: bool = False
    """Whether its rules take one more condition to be made very strict."""


METHODS = {
    "negative-selection": Method("negative selection", 1.0),
    "scorecard": Method("boosting a scorecard", 1.3),
    "fuzzy": Method("a neuro-fuzzy network", 1.6, ignores_gaps=True, may_need_floor=True),
    "info-extreme": Method(
        "the information criterion", 2.0, ignores_gaps=True, writes_arithmetic=True
    ),
    "network": Method("evolving a network", 4.0, writes_arithmetic=True),
}
METHOD_NAMES = ("auto", *METHODS)
