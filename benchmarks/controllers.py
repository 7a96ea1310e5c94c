"""Instructions and flash on emulated controllers: the same trees through three exporters.

Each tree is fitted on four fifths of a table and measured on the rest. All C is built with the
profile's first installed compiler and its flags. Our input checks are on; the peers have none.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import emlearn
import m2cgen
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.tree import DecisionTreeClassifier
from suite import data_folder, folds, print_table, read

from rulestand.codegen import compile_rules
from rulestand.targets import load_profile
from rulestand.targets.images import read_image
from rulestand.targets.machines import Job, controller_for
from rulestand.targets.run_c import run_c
from rulestand.targets.toolchain import find_toolchain
from rulestand.trainer import from_sklearn

# Every table of the suite with numbers alone, no gaps, and rows enough for 64 leaves.
TABLES = """
    grid_stability hydraulic_pump_leakage mammography page_blocks phoneme pima segment
    steel_plates wine_red_3class
""".split()  # noqa: SIM905
TARGETS = ["cortex-m0", "cortex-m4f", "rv32imc", "atmega328p"]
MOST_ROWS = 300

# m2cgen takes doubles and gives each class's share, so a caller with floats needs this.
M2CGEN_CALLER = """
#include <stddef.h>
#include <stdint.h>
void *memcpy(void *, const void *, size_t);
%(code)s
int32_t m2cgen_predict(const float *row) {
    double input[%(width)d], output[%(classes)d];
    int32_t best = 0;
    for (int i = 0; i < %(width)d; i++) input[i] = row[i];
    score(input, output);
    for (int c = 1; c < %(classes)d; c++) best = output[c] > output[best] ? c : best;
    return best;
}
"""


def threshold_rows(tree: Any, rows: np.ndarray) -> np.ndarray:
    """For each split, a row that reaches it, moved to the float nearest it and to both beside."""
    nodes, reaching = tree.tree_, tree.decision_path(rows).tocsc()
    made = []
    for node in np.flatnonzero(nodes.children_left >= 0):
        nearest = np.float32(nodes.threshold[node])
        for value in (np.nextafter(nearest, -np.inf), nearest, np.nextafter(nearest, np.inf)):
            made.append(rows[reaching[:, node].indices[0]].copy())
            made[-1][nodes.feature[node]] = value
    return np.array(made)


def measure(X: pd.DataFrame, y: np.ndarray, leaves: int, target: str) -> dict[str, float]:
    warnings.simplefilter("ignore")
    train, test = next(folds(y))
    rows, codes = X.to_numpy(np.float32), np.unique(y, return_inverse=True)[1]
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, class_weight="balanced", random_state=0)
    rules = from_sklearn(tree.fit(rows[train], codes[train]), X.columns)
    used = [X.columns.get_loc(item.column) for item in rules.inputs]
    timed, edges = rows[test[:: -(-len(test) // MOST_ROWS)]], threshold_rows(tree, rows[train])
    profile = load_profile(target)
    toolchain, controller, figures = find_toolchain(profile), controller_for(profile), {}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def record(who: str, source: str, function: str, readings: np.ndarray) -> None:
            sources = [source] if toolchain.name == "zig" else [source, "-lgcc", "-lc"]
            sources = sources[:1] if profile.processor == "avr" else sources
            job = Job(toolchain, folder, sources, np.ascontiguousarray(readings))
            figures[f"{who} steps"] = controller.effort(job, function).steps.mean()
            if who != "m2cgen":
                image = read_image(toolchain.link(folder, sources, [function]))
                figures[f"{who} flash"] = image.flash_bytes

        figures["disagreements"] = 0
        for optimize in ("speed", "size"):
            for name, content in compile_rules(rules, ["c"], profile.tuning(optimize)).items():
                (folder / name).write_bytes(content)
            record(optimize, "model.c", "model_predict", timed[:, used])
            got = run_c(rules, edges[:, used], folder, toolchain)["model_predict"]["verdict"]
            figures["disagreements"] += np.sum(got != tree.predict(edges))
        export = emlearn.convert(tree, method="inline", dtype="float")
        (folder / "emlearn.c").write_text(export.save(name="tree"))
        record("emlearn", "emlearn.c", "tree_predict", timed)
        if target == "cortex-m0":
            code = m2cgen.export_to_c(tree).replace("#include <string.h>", "")
            facts = {"code": code, "width": rows.shape[1], "classes": tree.n_classes_}
            (folder / "m2cgen.c").write_text(M2CGEN_CALLER % facts)
            record("m2cgen", "m2cgen.c", "m2cgen_predict", timed)
    return {"inputs": len(used), "threshold rows": len(edges)} | figures


def main() -> None:
    folder = data_folder(__doc__)
    trees = pd.MultiIndex.from_product([TABLES, [16, 64]])
    for target in TARGETS:
        jobs = (delayed(measure)(*read(folder, name), leaves, target) for name, leaves in trees)
        table = pd.DataFrame(Parallel(-1)(jobs), trees)
        print(f"{target}: {find_toolchain(load_profile(target))}")
        print_table(table, digits=0)
        pairs = [("speed steps", "emlearn steps"), ("speed steps", "m2cgen steps")]
        pairs += [("speed flash", "emlearn flash"), ("size flash", "emlearn flash")]
        ratios = pd.DataFrame({f"{a} / {b}": table[a] / table[b] for a, b in pairs if b in table})
        summary = {"geometric mean": np.exp(np.log(ratios).mean()), "worst": ratios.max()}
        print_table(pd.DataFrame(summary | {"on": ratios.idxmax()}))


if __name__ == "__main__":
    main()
