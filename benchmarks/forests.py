"""The default rules beside emlearn's best export of a forest of 100 trees, on Cortex-M0 and M4F.

On the first fold of each table, the forest is the deepest that is no more accurate than the rules.
Its inputs are scaled to int16 beforehand at no charge, and it checks none of them. Instructions are
those of the fastest export, and flash that of the smallest. For our rules each is likewise the
better of `--optimize speed` and `size`. A second run keeps to rules without arithmetic.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import emlearn
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from suite import MANY_CLASS, TWO_CLASS, as_numbers, data_folder, folds, print_table, read

from rulestand.codegen import compile_rules
from rulestand.runtime.blocks import blocks
from rulestand.targets import load_profile
from rulestand.targets.images import read_image
from rulestand.targets.machines import Job, controller_for
from rulestand.targets.toolchain import find_toolchain
from rulestand.trainer import RuleClassifier

TARGETS = ["cortex-m0", "cortex-m4f"]
DEPTHS = (None, 12, 8, 6, 4, 3, 2, 1)
TIMED_ROWS, MOST_LOADABLE_COLUMNS = 40, 127
CALLER = "int32_t judge(const void *row) { return forest_predict(row, %d); }\n"


def no_better_forest(rows: np.ndarray, y: np.ndarray, split: tuple, accuracy: float) -> Any:
    train, test = split
    for depth in DEPTHS:
        forest = RandomForestClassifier(max_depth=depth, class_weight="balanced", random_state=0)
        forest.accuracy = balanced_accuracy_score(
            y[test], forest.fit(rows[train], y[train]).predict(rows[test])
        )
        if forest.accuracy <= accuracy:
            return forest
    return None


def footprint(
    target: str, files: dict[str, bytes], function: str, rows: np.ndarray
) -> tuple[float, int]:
    """Mean instructions and bytes of flash."""
    profile = load_profile(target)
    toolchain = find_toolchain(profile)
    sources = [
        f"-I{emlearn.includedir}",
        *(name for name in files if name.endswith(".c")),
        "-lgcc",
        "-lc",
    ]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        job = Job(toolchain, folder, sources, np.ascontiguousarray(rows))
        steps = controller_for(profile).effort(job, function).steps.mean()
        return steps, read_image(toolchain.link(folder, sources, [function])).flash_bytes


def measure(X: pd.DataFrame, y: np.ndarray, options: dict[str, Any]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    train, test = split = next(folds(y))
    model = RuleClassifier(optional="seen", **options).fit(X.iloc[train], y[train])
    accuracy = balanced_accuracy_score(y[test], model.predict(X.iloc[test]))
    scale = make_pipeline(
        SimpleImputer(strategy="median"), MinMaxScaler((-32000, 32000), clip=True)
    )
    whole = scale.fit(as_numbers(X)[train]).transform(as_numbers(X)).astype(np.int16)
    figures = {"policy": model.rules_.policy, "lets": len(model.rules_.lets), "accuracy": accuracy}
    if not (forest := no_better_forest(whole, y, split, accuracy)):
        return figures
    figures |= {"forest": forest.accuracy, "depth": forest.max_depth}
    timed, width = test[:: -(-len(test) // TIMED_ROWS)], whole.shape[1]
    readings = np.concatenate(list(blocks(model.rules_, X.iloc[timed])), axis=1).T
    # The driver passes each row by its address, so pairs of int16 can travel as floats.
    packed = np.pad(whole[timed], ((0, 0), (0, width % 2))).view(np.float32)
    exports = [
        emlearn.convert(forest, method=method, dtype="int16_t").save(
            name="forest", inference=[method]
        )
        + CALLER % width
        for method in ["inline", "loadable"][: 1 + (width <= MOST_LOADABLE_COLUMNS)]
    ]
    for target in TARGETS:
        tunings = map(load_profile(target).tuning, ("speed", "size"))
        ours = [
            footprint(target, compile_rules(model.rules_, ["c"], t), "model_predict", readings)
            for t in tunings
        ]
        theirs = [
            footprint(target, {"forest.c": code.encode()}, "judge", packed) for code in exports
        ]
        for what, own, peer in zip(
            ("instructions", "flash"), np.min(ours, 0), np.min(theirs, 0), strict=True
        ):
            figures |= {f"{target} {what}": own, f"{target} {what} saving": peer / own}
    return figures


def summary(table: pd.DataFrame) -> pd.DataFrame:
    savings = table.filter(like="saving").dropna()
    aims = [10 if "instructions" in column else 50 for column in savings]
    figures = {"geometric mean": np.exp(np.log(savings).mean()), "worst": savings.min()}
    return pd.DataFrame(figures | {f"aim met, of {len(savings)}": (savings >= aims).sum()})


def main() -> None:
    folder, names = data_folder(__doc__), sorted(TWO_CLASS + MANY_CLASS)
    for options in ({}, {"method": "scorecard", "max_derived": 0}):
        jobs = (delayed(measure)(*read(folder, name), options) for name in names)
        table = pd.DataFrame(Parallel(-1)(jobs), names)
        print(options or "The defaults")
        print_table(table)
        print_table(summary(table))
        print("Where even the forest of full depth is no better:")
        print_table(summary(table[table.depth.isna()]))


if __name__ == "__main__":
    main()
