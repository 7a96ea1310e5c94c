"""Only a first run waits for the kernels, and it says so."""

import os
import signal
import subprocess
import sys

from rulestand.trainer import rehearsal
from rulestand.trainer.evolution import watching

SCRIPT = """
import numpy as np
from rulestand.trainer.cuts import total
from rulestand.trainer.kernels import compilations
print(total(np.ones(3), np.ones(3, bool)), compilations.seconds > 0)
"""
REHEARSED = """
import sys
import numpy as np
from numba.core.dispatcher import Dispatcher
from rulestand.trainer import FeatureSelector, RuleClassifier, RuleRegressor, select_sample
from rulestand.trainer.catalogue import METHODS
from rulestand.trainer.rehearsal import rehearse

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("rulestand")]
    kernels = [k for m in modules for k in vars(m).values() if isinstance(k, Dispatcher)]
    return {(k.__name__, signature) for k in kernels for signature in k.signatures}

rehearse()
before, y = loaded(), np.arange(150) % 3
X = np.random.default_rng(0).normal(y, size=(4, 150)).astype(np.float32).T
for method in METHODS:
    RuleClassifier(method, max_conditions=np.int32(30), generations=1, lags=1).fit(X, y)
RuleClassifier().fit(X)
RuleRegressor(generations=1).fit(X, X[:, 0] + y)
FeatureSelector(generations=1).fit(X, y)
select_sample({"x": X[:, 0], "y": y}, "y", ranges={})
print(loaded() - before)
"""


def run(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=True
    )


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    first, second = (run(SCRIPT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert (first.stdout, second.stdout) == ("3.0 True\n", "3.0 False\n")
    assert first.stderr.startswith("Compiling the learners") and not second.stderr


def test_kernels_that_cannot_be_kept_anywhere_still_run():
    nowhere = "from numba.core.caching import CacheImpl\nCacheImpl._locator_classes = []"
    done = run(nowhere + SCRIPT)
    assert done.stdout == "3.0 True\n"
    assert "NUMBA_CACHE_DIR" in done.stderr


def test_one_ctrl_c_ends_the_rehearsal_and_not_the_command(monkeypatch):
    def search():
        with watching():
            steps.append("begun")
            signal.raise_signal(signal.SIGINT)
            steps.append("went on")

    steps = []
    monkeypatch.setattr(rehearsal, "rehearse", search)
    monkeypatch.setattr(rehearsal.compilations, "seconds", 1.0)
    rehearsal.compile_the_rest()
    assert steps == ["begun"]


def test_the_rehearsal_leaves_nothing_for_another_method_to_compile():
    assert run(REHEARSED).stdout == "set()\n"
