"""Thirty learned fuzzy rules as generated C, beside the fuzzylite C++ library and pyfuzzylite.

Needs Debian's libfuzzylite-dev, and `pip install --no-deps pyfuzzylite` (it asks for NumPy 1, but
what is used here runs on 2). Both C and C++ are built at -O2 and run on one thread.
"""

import ctypes
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fuzzylite
import numpy as np
import pandas as pd
from suite import best_seconds, data_folder, print_table, read

from rulestand.codegen import compile_rules
from rulestand.rulelang import RuleSet, count_conditions
from rulestand.rulelang.model import join, weighted_parts
from rulestand.runtime import Model
from rulestand.trainer import RuleClassifier

TABLES = ["grid_stability", "steel_plates", "phoneme"]
RULES, ROWS = 30, 100_000

SINGLE_ROWS = """
#include "model.h"
void singly(const float *rows, size_t count, int32_t *out) {
    for (size_t r = 0; r < count; r++) out[r] = model_predict(rows + r * MODEL_INPUT_COUNT);
}
"""
FUZZYLITE = """
#include <cstdint>
#include <fl/Headers.h>
static fl::Engine *engine;
extern "C" void load(const char *text) { engine = fl::FllImporter().fromString(text); }
extern "C" void batch(const float *rows, size_t count, int32_t *out) {
    for (size_t r = 0; r < count; r++) {
        for (fl::InputVariable *input : engine->inputVariables()) input->setValue(*rows++);
        engine->process();
        out[r] = (int32_t)(engine->getOutputVariable(0)->getValue() + 0.5);
    }
}
"""


def as_fll(rules: RuleSet) -> str:
    """The same rules in fuzzylite's language: only the strongest fires, and gives its index."""
    names = {item.name: f"x{index}" for index, item in enumerate(rules.inputs)}
    lines = ["Engine: model"]
    for name, alias in names.items():
        lines.append(f"InputVariable: {alias}")
        for term in (term for term in rules.terms if term.subject == name):
            corners = term.corners[:: -1 if term.shape == "falling" else 1]
            shape = "Trapezoid" if term.shape == "trapezoid" else "Ramp"
            lines.append(f"  term: {term.label} {shape} {' '.join(map(repr, corners))}")
    lines += ["OutputVariable: verdict", "  defuzzifier: WeightedAverage TakagiSugeno"]
    lines.append(f"  default: {rules.verdict_index(rules.otherwise)}")
    lines += [f"  term: v{index} Constant {index}" for index in range(len(rules.verdicts))]
    lines += ["RuleBlock: rules", "  conjunction: Minimum", "  activation: Highest 1"]
    for rule in (rules.rules[index] for index in rules.tie_order()):
        parts = (f"{names[p.subject]} is {p.labels[0]}" for p, _ in weighted_parts(rule.condition))
        outcome = f"verdict is v{rules.verdict_index(rule.verdict)} with {rule.certainty}"
        lines.append(f"  rule: if {' and '.join(parts)} then {outcome}")
    return "\n".join(lines)


def pyfuzzylite_verdicts(text: str, rows: np.ndarray) -> np.ndarray:
    engine, verdicts = fuzzylite.FllImporter().from_string(text), []
    for row in rows:
        for variable, value in zip(engine.input_variables, row, strict=True):
            variable.value = float(value)
        engine.process()
        verdicts.append(round(np.asarray(engine.output_variables[0].value).item()))
    return np.array(verdicts)


def library(folder: Path, compiler: str, *arguments: str) -> ctypes.CDLL:
    command = [compiler, "-O2", "-w", "-shared", "-fPIC", "-fno-semantic-interposition"]
    subprocess.run([*command, *arguments, "-o", f"{compiler}.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / f"{compiler}.so"))


def thirty_rules(X: pd.DataFrame, y: np.ndarray) -> RuleSet:
    """No table earns so many at once, so they come from several samples of its rows."""
    rules, terms, inputs = [], [], {}
    while len(rules) < RULES:
        learned = (
            RuleClassifier("fuzzy", max_conditions=80, max_derived=0, random_state=len(rules))
            .fit(X, y)
            .rules_
        )
        mark = f"_{len(rules)}"
        inputs |= {item.name: item for item in learned.inputs}
        terms += [replace(term, label=term.label + mark) for term in learned.terms]
        for rule in learned.rules:
            parts = [
                replace(p, labels=(p.labels[0] + mark,)) for p, _ in weighted_parts(rule.condition)
            ]
            rules.append(replace(rule, name=rule.name + mark, condition=join("and", parts)))
    kept = tuple(rules[:RULES])
    read = {part.subject for rule in kept for part, _ in weighted_parts(rule.condition)}
    values = tuple(replace(item, valid=None) for name, item in inputs.items() if name in read)
    terms = tuple(term for term in terms if term.subject in read)
    return replace(learned, values=values, terms=terms, rules=kept)


def measure(X: pd.DataFrame, y: np.ndarray, folder: Path) -> dict[str, float]:
    rules = thirty_rules(X, y)
    table, text = X[[item.column for item in rules.inputs]].to_numpy(np.float32), as_fll(rules)
    rows = table[np.random.default_rng(0).integers(len(table), size=ROWS)]
    sources = {"singly.c": SINGLE_ROWS.encode(), "peer.cpp": FUZZYLITE.encode()}
    for name, content in (compile_rules(rules, ["c"]) | sources).items():
        (folder / name).write_bytes(content)
    ours = library(folder, "cc", "model.c", "singly.c")
    peer = library(folder, "c++", "peer.cpp", "-lfuzzylite")
    peer.load(text.encode())
    expected, out = Model(rules).evaluate(rows).verdict, np.empty(ROWS, np.int32)
    figures: dict[str, float] = {"conditions": count_conditions(rules)}
    calls = {"fuzzylite": peer.batch, "predict": ours.singly, "batch": ours.model_predict_batch}
    for name, call in calls.items():
        seconds = best_seconds(partial(call, rows.ctypes, ctypes.c_size_t(ROWS), out.ctypes))
        assert np.mean(out == expected) > 0.97, f"{name} is not being called rightly"
        figures[f"{name}, ns a row"] = seconds / ROWS * 1e9
    for name in ("predict", "batch"):
        figures[f"{name}, times as fast"] = (
            figures["fuzzylite, ns a row"] / figures[f"{name}, ns a row"]
        )
    differing = pyfuzzylite_verdicts(text, table) != Model(rules).evaluate(table).verdict
    return figures | {"rows given to pyfuzzylite": len(table), "other verdicts": differing.sum()}


def main() -> None:
    data, figures = data_folder(__doc__), {}
    for name in TABLES:
        with TemporaryDirectory() as folder:
            figures[name] = measure(*read(data, name), Path(folder))
    print_table(pd.DataFrame(figures), digits=1)


if __name__ == "__main__":
    main()
