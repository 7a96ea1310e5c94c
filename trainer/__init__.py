"""Learn rule files from measurements."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .classifier import RuleClassifier
    from .evolution import compare_runs
    from .regressor import RuleRegressor
    from .sampling import select_sample
    from .selector import FeatureSelector
    from .trees import from_sklearn
    from .windows import power_spectra

__all__ = [
    "FeatureSelector",
    "RuleClassifier",
    "RuleRegressor",
    "compare_runs",
    "from_sklearn",
    "power_spectra",
    "select_sample",
]
_MODULES = {
    "FeatureSelector": ".selector",
    "RuleClassifier": ".classifier",
    "RuleRegressor": ".regressor",
    "compare_runs": ".evolution",
    "from_sklearn": ".trees",
    "power_spectra": ".windows",
    "select_sample": ".sampling",
}


def __getattr__(name: str) -> Any:
    """scikit-learn takes longer to import than most tables take to learn, so it waits."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
