"""Learn rule files from measurements."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .classifier import RuleClassifier

__all__ = ["RuleClassifier"]


def __getattr__(name: str) -> Any:
    """scikit-learn takes longer to import than most tables take to learn, so it waits."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import classifier

    return getattr(classifier, name)
