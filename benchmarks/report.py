"""Seconds and bytes of a review sheet on a simulated table of 100,000 rows by 20 columns.

Each is the whole command in a process of its own, and the median of three.
"""

import statistics
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

COLUMNS, LEARNED_ROWS, WRITTEN_RULES = 20, 3_000, 500
METHODS = ("negative-selection", "scorecard", "fuzzy", "info-extreme", "network")
LABEL = ["--label", "failed", "--good", "0"]


def simulate(path: Path, rows: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, COLUMNS))
    strain = X[:, :6].sum(axis=1) + random.normal(size=rows)
    table = np.column_stack([50 + 10 * X, (strain > 4) | (X[:, 8] * X[:, 9] > 3)])
    header = ",".join([*(f"m{index}" for index in range(COLUMNS)), "failed"])
    np.savetxt(path, table, "%.6g", ",", header=header, comments="")


def written_rules() -> str:
    random = np.random.default_rng(0)
    lines = ["rulestand 1", "model written", *(f"input m{index}" for index in range(COLUMNS))]
    lines += ['verdicts "0", "1"', "decide first"]
    for number in range(WRITTEN_RULES):
        columns = random.choice(COLUMNS, 3, replace=False)
        tests = " and ".join(f"m{column} > {random.uniform(60, 70):.1f}" for column in columns)
        lines.append(f'rule r{number}: if {tests} then "1"')
    return "\n".join([*lines, 'otherwise "0"', ""])


def rulestand(folder: Path, *arguments: str) -> float:
    start, command = time.perf_counter(), [sys.executable, "-m", "rulestand.cli", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def measure(folder: Path, name: str) -> None:
    report = ["report", f"{name}.rules", "parts.csv", *LABEL, "-o", "page.html"]
    rulestand(folder, "compile", f"{name}.rules", "-o", name)
    alone, verified = (
        statistics.median(rulestand(folder, *report, *more) for _ in range(3))
        for more in ([], ["--artifacts", name])
    )
    size = (folder / "page.html").stat().st_size
    print(f"| {name} | {alone:.1f} s | {verified:.1f} s | {size / 1e3:,.0f} kB |", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulate(folder / "parts.csv", parser.parse_args().rows, seed=0)
        simulate(folder / "learn.csv", LEARNED_ROWS, seed=1)
        print("| Rules | Without artifacts | With them | Size |\n|---|---|---|---|")
        for method in METHODS:
            how = ["--method", method, *["--generations", "10"] * (method == "network")]
            rulestand(folder, "train", "learn.csv", *LABEL, *how, "-o", f"{method}.rules")
            measure(folder, method)
        (folder / "written.rules").write_text(written_rules())
        measure(folder, "written")


if __name__ == "__main__":
    main()
