"""Nanoseconds a row on a million rows: about 40 conditions, beside a tree with as many splits.

Everything runs on one thread. All C is built by the same compiler with the same flags, and each
side is given only the columns that it reads. Our input checks are on; the peers have none.
"""

import ctypes
import subprocess
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import emlearn
import numpy as np
import onnxruntime
import pandas as pd
import tl2cgen
import treelite
from skl2onnx import to_onnx
from sklearn.tree import DecisionTreeClassifier
from suite import best_seconds, data_folder, print_table, read

from rulestand.codegen import compile_rules
from rulestand.runtime import Model
from rulestand.trainer import RuleClassifier

ROWS = 1_000_000
# The tables on which the learner spends 30 to 40 conditions.
TABLES = ["steel_plates", "grid_stability", "segment"]
FLAGS = ["-O2", "-O3 -march=native"]

EMLEARN_LOOP = """
#include <stddef.h>
#include "tree.h"
void batch(const float *rows, size_t count, int32_t *out) {
    for (size_t r = 0; r < count; r++) out[r] = tree_predict(rows + r * WIDTH, WIDTH);
}
"""
TL2CGEN_LOOP = """
#include "main.c"
void batch(const float *rows, size_t count, int32_t *out) {
    for (size_t r = 0; r < count; r++) {
        union Entry entries[WIDTH];
        double scores[CLASSES] = {0};
        for (int i = 0; i < WIDTH; i++) entries[i].fvalue = rows[r * WIDTH + i];
        predict(entries, 0, scores);
        int best = 0;
        for (int c = 1; c < CLASSES; c++) best = scores[c] > scores[best] ? c : best;
        out[r] = best;
    }
}
"""


def c_nanoseconds(
    source: Path, function: str, flags: str, rows: np.ndarray, expected: Any
) -> float:
    library = source.with_name(f"{source.stem}{len(flags)}.so")
    options = [f"-DWIDTH={rows.shape[1]}", f"-DCLASSES={expected.max() + 1}", *flags.split()]
    options += ["-w", "-shared", "-fPIC", "-fno-semantic-interposition", f"-I{emlearn.includedir}"]
    subprocess.run(["cc", *options, source, "-o", library, "-lm"], check=True)
    call, out = ctypes.CDLL(str(library))[function], np.empty(len(rows), np.int32)
    time = nanoseconds(partial(call, rows.ctypes, ctypes.c_size_t(len(rows)), out.ctypes))
    assert np.mean(out == expected) > 0.99, f"{source} is not being called rightly"
    return time


def nanoseconds(job: Callable[[], object], count: int = ROWS) -> float:
    return best_seconds(job, repeats=7) / count * 1e9


def fit_tree(X: pd.DataFrame, y: np.ndarray, splits: int) -> tuple[Any, np.ndarray]:
    """The tree, fitted again on only the columns that it uses, and those columns."""
    tree = DecisionTreeClassifier(
        max_leaf_nodes=splits + 1, class_weight="balanced", random_state=0
    )
    rows, codes = X.to_numpy(np.float32), np.unique(y, return_inverse=True)[1]
    rows = rows[:, tree.fit(rows, codes).feature_importances_ > 0]
    return tree.fit(rows, codes), rows


def onnx_session(tree: Any, rows: np.ndarray) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = to_onnx(tree, rows[:1], options={"zipmap": False})
    return onnxruntime.InferenceSession(graph.SerializeToString(), options)


def measure(X: pd.DataFrame, y: np.ndarray, folder: Path) -> dict[str, float]:
    learned = RuleClassifier("negative-selection", max_derived=0).fit(X, y)
    model, columns = Model(learned.rules_), [item.column for item in learned.rules_.inputs]
    tree, tree_rows = fit_tree(X, y, learned.n_conditions_)
    drawn = np.random.default_rng(0).integers(len(X), size=ROWS)
    rows, tree_rows = X[columns].to_numpy(np.float32)[drawn], tree_rows[drawn]

    for name, content in compile_rules(model.rules, ["c"]).items():
        (folder / name).write_bytes(content)
    emlearn.convert(tree, method="inline", dtype="float").save(file=folder / "tree.h", name="tree")
    (folder / "emlearn.c").write_text(EMLEARN_LOOP)
    forest = _as_forest(tree)
    tl2cgen.generate_c_code(treelite.sklearn.import_model(forest), folder, params={})
    (folder / "tl2cgen.c").write_text(TL2CGEN_LOOP)

    session = onnx_session(tree, tree_rows)
    onnx = nanoseconds(partial(session.run, ["label"], {"X": tree_rows}))
    figures = {"conditions": learned.n_conditions_, "onnxruntime": onnx}
    verdicts, classes = model.evaluate(rows).verdict, tree.predict(tree_rows)
    for flags in FLAGS:
        ours = c_nanoseconds(folder / "model.c", "model_predict_batch", flags, rows, verdicts)
        peers = {
            f"{peer} {flags}": c_nanoseconds(
                folder / f"{peer}.c", "batch", flags, tree_rows, classes
            )
            for peer in ("emlearn", "tl2cgen")
        }
        figures |= peers | {f"our C {flags}": ours}
        figures[f"  times the fastest peer, {flags}"] = min(onnx, *peers.values()) / ours
    figures["our predict"] = nanoseconds(partial(model.predict, rows))
    figures["  times onnxruntime"] = onnx / figures["our predict"]

    parts = [dict(zip(columns, row, strict=True)) for row in rows[:1000].tolist()]
    singles = list(tree_rows[:1000, None])
    theirs = nanoseconds(lambda: list(map(tree.predict, singles)), len(singles))
    ours = nanoseconds(lambda: list(map(model.decide, parts)), len(parts))
    return figures | {"scikit-learn, one row": theirs, "our decide": ours, "  share": ours / theirs}


def _as_forest(tree: Any) -> Any:
    """treelite imports forests only, so this is one of a single tree."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(n_estimators=1)
    forest.estimators_ = [tree]
    for fact in ("classes_", "n_classes_", "n_features_in_", "n_outputs_"):
        setattr(forest, fact, getattr(tree, fact))
    return forest


def main() -> None:
    warnings.simplefilter("ignore")
    data, figures = data_folder(__doc__), {}
    for name in TABLES:
        with TemporaryDirectory() as folder:
            figures[name] = measure(*read(data, name), Path(folder))
    print_table(pd.DataFrame(figures), digits=2)


if __name__ == "__main__":
    main()
