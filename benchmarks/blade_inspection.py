"""Simulated blade tests of the shape of Oliinyk (2016): 72 good and 42 cracked parts to learn from.

Each seed draws its own training parts, and 261 good and 12 cracked fresh ones. The aim is no escape
and at most 3 false rejects. An undecided part is not passed. `blades.py` has the simulation.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from blades import blades
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from suite import print_table, timed

from rulestand.trainer import RuleClassifier

SEEDS, BUILT_SEEDS = range(100), range(5)
TRAINING, FRESH = (72, 42), (261, 12)
MOST_FALSE_REJECTS = 3


def even_bands(spectra: np.ndarray, count: int) -> np.ndarray:
    """Each band's share of the power, so that the peers need not learn to cancel the gain."""
    levels = spectra.reshape(len(spectra), count, -1).mean(axis=2)
    return np.log(levels / levels.sum(axis=1, keepdims=True))


def judged(seed: int) -> list[dict]:
    random = np.random.default_rng(seed)
    (spectra, y), (fresh, truth) = blades(*TRAINING, random), blades(*FRESH, random)
    options = {"good": "good", "spectrum": "line"}
    peer = {"class_weight": "balanced", "random_state": 0}
    results = []
    for name, model, prepare in (
        ("learned bands", RuleClassifier(**options), lambda x: {"line": x}),
        ("good parts alone", RuleClassifier(one_class=True, **options), lambda x: {"line": x}),
        ("rules, 80 even bands", RuleClassifier(good="good"), lambda x: even_bands(x, 80)),
        ("boosting, 80 bands", HistGradientBoostingClassifier(**peer), lambda x: even_bands(x, 80)),
        ("forest, 640 bands", RandomForestClassifier(**peer), lambda x: even_bands(x, 640)),
    ):
        passed = model.fit(prepare(spectra), y).predict(prepare(fresh)) == "good"
        escapes, rejects = passed[truth != "good"].sum(), np.sum(~passed[truth == "good"])
        results.append(
            {
                "learner": name,
                "escapes": escapes,
                "false rejects": rejects,
                "no escape": escapes == 0,
                "few rejects": rejects <= MOST_FALSE_REJECTS,
                "both": escapes == 0 and rejects <= MOST_FALSE_REJECTS,
                "conditions": getattr(model, "n_conditions_", np.nan),
            }
        )
    return results


def built(seed: int, folder: Path) -> dict[str, float]:
    """The whole command: reading, five folds, the final rules, three artifacts and their checks."""
    spectra, y = blades(*TRAINING, np.random.default_rng(seed))
    table, output = folder / "blades.csv", folder / str(seed)
    columns = pd.DataFrame(spectra).add_prefix("line_").assign(state=y)
    columns.to_csv(table, index=False, float_format="%.6g")
    command = [Path(sys.executable).with_name("rulestand"), "build", table, "-o", output]
    command += ["--label", "state", "--good", "good", "--spectrum", "line_"]
    _, seconds = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    source = sum((output / name).stat().st_size for name in ("blades.c", "blades.h"))
    return {"seconds": seconds, "bytes of C": source}


def main() -> None:
    results = pd.DataFrame(result for seed in SEEDS for result in judged(seed))
    print_table(results.groupby("learner", sort=False).mean(), 2)
    with TemporaryDirectory() as folder:
        print_table(pd.DataFrame(built(seed, Path(folder)) for seed in BUILT_SEEDS), 1)


if __name__ == "__main__":
    main()
