"""Time proofs, lint and diff on learned files of up to 40 conditions, for each method.

Diff compares a file with the same one under another name, with copies in which one number is 5%
higher, and with a file learned from half of the rows.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from suite import data_folder, print_table, read, timed

from rulestand.codegen import compile_rules
from rulestand.review import diff, lint
from rulestand.rulelang import RuleFileError, RuleSet, count_conditions, parse
from rulestand.targets import load_profile
from rulestand.targets.proof.prover import prove
from rulestand.targets.toolchain import find_toolchain
from rulestand.trainer import RuleClassifier

TABLES = ["grid_stability", "steel_plates", "sonar", "german"]
METHODS = ["negative-selection", "scorecard", "fuzzy", "info-extreme", "network"]
EDITS = 5


def edited(rules: RuleSet) -> Iterator[RuleSet]:
    text = str(rules)
    numbers = list(re.finditer(r"(?<![\w.])\d+\.\d+", text))
    for index in np.linspace(0, len(numbers) - 1, EDITS, dtype=int):
        start, end = numbers[index].span()
        try:
            yield parse(f"{text[:start]}{float(text[start:end]) * 1.05:.6g}{text[end:]}")
        except RuleFileError:
            continue  # A certainty above 1, or corners out of order.


def proof_seconds(rules: RuleSet, artifact: str, target: str = "host") -> float:
    if rules.policy == "strongest":
        return np.nan
    profile = load_profile(target)
    toolchain = find_toolchain(profile) if artifact == "c" else None
    with TemporaryDirectory() as folder:
        for name, content in compile_rules(rules, [artifact], profile.tuning()).items():
            Path(folder, name).write_bytes(content)
        proof, seconds = timed(lambda: prove(rules, Path(folder), toolchain, lambda _: None, 60))
    assert proof.status == "proved", proof.summary
    return seconds


def measure(rules: RuleSet, relearned: RuleSet) -> dict[str, float]:
    linted, lint_seconds = timed(lambda: lint(rules))
    same, same_seconds = timed(lambda: diff(rules, replace(rules, name="copy")))
    edits = [timed(lambda new=new: diff(rules, new)) for new in edited(rules)]
    other, other_seconds = timed(lambda: diff(rules, relearned))
    assert same.is_same
    return {
        "conditions": count_conditions(rules),
        "C s": proof_seconds(rules, "c"),
        "M0 C s": proof_seconds(rules, "c", "cortex-m0"),
        "ONNX s": proof_seconds(rules, "onnx"),
        "lint s": lint_seconds,
        "lint open": len(linted.not_decided),
        "same s": same_seconds,
        "edits": len(edits),
        "edit median s": float(np.median([seconds for _, seconds in edits])),
        "edit most s": max(seconds for _, seconds in edits),
        "edits with open": sum(bool(result.not_decided) for result, _ in edits),
        "no answer": sum(not (result.differs or result.is_same) for result, _ in edits),
        "relearned s": other_seconds,
        "relearned open": len(other.not_decided),
    }


def main() -> None:
    folder, results = data_folder(__doc__), {}
    for name in TABLES:
        X, y = read(folder, name)
        for method in METHODS:
            learner = RuleClassifier(method=method, random_state=0)
            files = [learner.fit(X[::step], y[::step]).rules_ for step in (1, 2)]
            results[name, method] = measure(*files)
    print_table(pd.DataFrame(results).T, 1)


if __name__ == "__main__":
    main()
