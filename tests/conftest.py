import gc
import os

import pytest
from hypothesis.internal.conjecture import providers
from support import EFFORT

from rulestand.targets import rows

# The commands' last resort would turn a fault into a line that a careless test accepts.
os.environ["RULESTAND_TRACEBACK"] = "1"

# Hypothesis draws constants from whichever of our modules are loaded, so that even a seeded test
# would get other examples after other tests. It has no setting against that.
providers.is_local_module_file = lambda _: False

# With this many libraries loaded, the collector would keep walking a large heap for nothing.
gc.set_threshold(50_000)


@pytest.fixture(scope="module")
def fewer_random_rows():
    """For tests of many models on many targets. The rows that are aimed at limits all stay."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "_RANDOM_ROWS", min(512 * EFFORT, rows._RANDOM_ROWS))
        yield
