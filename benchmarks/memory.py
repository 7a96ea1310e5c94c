"""Peak memory and seconds to learn from a simulated table of a million rows by 50 columns.

Each job runs in a process of its own. The peak is that of the largest process, which for `build`
may be one that runs an artifact. Kernels are compiled beforehand. Needs a Unix.
"""

import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

COLUMNS, BLOCK_ROWS = 50, 10_000
FIT = """
import sys, numpy
from rulestand.trainer import RuleClassifier
table = numpy.fromfile("parts.bin").reshape(-1, int(sys.argv[2]) + 1)
RuleClassifier(sys.argv[1], good=0).fit(table[:, :-1], table[:, -1])
"""


def simulate(folder: Path, rows: int) -> None:
    """In blocks, since a child's peak starts from the size of this process."""
    random = np.random.default_rng(0)
    with open(folder / "parts.csv", "w") as text, open(folder / "parts.bin", "wb") as binary:
        print(*(f"m{index}" for index in range(COLUMNS)), "failed", sep=",", file=text)
        for start in range(0, rows, BLOCK_ROWS):
            X = random.normal(size=(min(BLOCK_ROWS, rows - start), COLUMNS))
            strain = X[:, :8].sum(axis=1) + random.normal(size=len(X))
            block = np.column_stack([50 + 10 * X, (strain > 5) | (X[:, 8] * X[:, 9] > 3)])
            np.savetxt(text, block, "%.6g", ",")
            block.tofile(binary)


def measure(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Gigabytes and seconds."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * unit / 1e9, time.perf_counter() - start


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    command, data = ["-m", "rulestand.cli"], ["parts.csv", "--label", "failed", "--good", "0"]
    learning = [*data, "--method", options.method, "-o"]
    jobs = {
        "train": [*command, "train", *learning, "parts.rules"],
        "build": [*command, "build", *learning, "out"],
        "evaluate": [*command, "evaluate", "parts.rules", *data],
        "RuleClassifier.fit": ["-c", FIT, options.method, str(COLUMNS)],
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        simulate(folder, 2_000)
        measure(jobs["train"], folder)
        simulate(folder, options.rows)
        for job, arguments in jobs.items():
            print("{:<20}{:6.2f} GB{:7.1f} s".format(job, *measure(arguments, folder)), flush=True)


if __name__ == "__main__":
    main()
