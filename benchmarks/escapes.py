"""How often the bound of `max_escape` is broken on fresh rows, over repeated splits.

A finite set of fresh rows adds chance of its own, so each public table is treated as a whole
population: training rows are drawn from it with replacement, and the true rate is that on all rows.
"""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from suite import data_folder, print_table, read

from rulestand.trainer import RuleClassifier

# The table, its good label, the rows drawn and the bound.
CASES = [
    ("grid_stability", "stable", 1000, 0.02),
    ("phoneme", "nasal", 1500, 0.05),
    ("page_blocks", "text", 1500, 0.1),
]
REPEATS = {
    "auto": 60,
    "negative-selection": 200,
    "scorecard": 200,
    "fuzzy": 100,
    "info-extreme": 60,
    "network": 60,
}


def measure(
    X: pd.DataFrame, y: np.ndarray, case: tuple, method: str, seed: int
) -> dict[str, float]:
    warnings.simplefilter("ignore")
    _, good, rows, bound = case
    drawn = np.random.default_rng(seed).integers(len(y), size=rows)
    model = RuleClassifier(method, good=good, max_escape=bound, generations=10, random_state=seed)
    passed = model.fit(X.iloc[drawn], y[drawn]).predict(X) == good
    escape, promised = passed[y != good].mean(), model.curves_["escape_bound"]["promised"]
    rates = {"escape": escape, "false reject": 1 - passed[y == good].mean()}
    return {"promised": promised, "broken": promised and escape > bound} | rates


def main() -> None:
    folder = data_folder(__doc__)
    for case in CASES:
        X, y = read(folder, case[0])
        results = {
            method: pd.DataFrame(
                Parallel(-1)(delayed(measure)(X, y, case, method, seed) for seed in range(repeats))
            )
            for method, repeats in REPEATS.items()
        }
        counts = {method: runs[["promised", "broken"]].sum() for method, runs in results.items()}
        means = {
            method: runs[["escape", "false reject"]].mean() for method, runs in results.items()
        }
        print(case)
        print_table(pd.concat([pd.DataFrame(counts).T, pd.DataFrame(means).T], axis=1))


if __name__ == "__main__":
    main()
