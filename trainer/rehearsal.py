"""Compile all kernels in the first run, so that no later one waits for those of another method."""

from contextlib import suppress
from functools import cache

import numpy as np

from .catalogue import METHODS
from .evolution import watching
from .features import Feature
from .kernels import compilations
from .labels import Labels
from .learning import learn
from .sampling import select_sample
from .settings import Settings

_ROWS, _COLUMNS = 120, 3


def compile_the_rest() -> None:
    """If this process had to compile any. After the job, so that no mistake waits for it."""
    if compilations.are_kept and compilations.seconds:
        # Ctrl-C ends only this, since what was learned is worth keeping.
        with suppress(KeyboardInterrupt), watching(searches=False):
            rehearse()


@cache
def rehearse() -> None:
    """Call every kernel, on a tiny table."""
    classes = np.arange(_ROWS) % 2
    readings = np.random.default_rng(0).normal(2 * classes, size=(_COLUMNS, _ROWS))
    columns = {f"x{index}": values for index, values in enumerate(readings)}
    features = [Feature(name, name, None, values) for name, values in columns.items()]
    for method in METHODS:
        settings = Settings(method, max_conditions=8, max_inputs=_COLUMNS - 1, generations=1)
        learn(features, Labels(("good", "bad"), classes), settings)
    select_sample(columns | {"label": classes}, "label")
