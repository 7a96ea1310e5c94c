"""Peak memory and seconds of the commands that stream, on simulated logs of growing length.

Each job runs in a process of its own, and its time includes starting. The peers only read the file.
The logs take 60 bytes a row in the temporary folder, and the outputs as much. Needs a Unix.
"""

import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from memory import measure

# In a process of its own, since a child's peak starts from the size of this one.
SIMULATE = """
import sys, numpy, polars
rows, noise, random = int(sys.argv[1]), float(sys.argv[2]), numpy.random.default_rng(0)
with open("log.csv", "wb") as file:
    for start in range(0, rows, 500_000):
        X = random.normal(size=(min(500_000, rows - start), 8))
        bad = (X[:, 0] > 2.4) | (X[:, 1] * X[:, 2] > 3.2) | ((X[:, 3] > 1.6) & (X[:, 4] < -1))
        bad ^= random.random(len(X)) < noise
        block = polars.DataFrame(50 + 10 * X, [f"m{index}" for index in range(8)])
        block = block.with_columns(result=polars.Series(["good", "bad"]).gather(bad.astype(int)))
        block.write_csv(file, include_header=not start, float_precision=3)
"""
RULES = """rulestand 1
model log
{}
let strain = (m1 - 50) * (m2 - 50)
verdicts good, bad
decide first
rule high: if m0 > 74 then bad
rule strained: if strain > 320 then bad
rule skewed: if m3 > 66 and m4 < 40 then bad
rule wild: if m5 > 110 or m6 > 110 or m7 > 110 then bad
otherwise good
""".format("\n".join(f"input m{index}" for index in range(8)))
CSV = "import csv\nfor row in csv.reader(open('log.csv', newline='')): pass"
POLARS = "import polars; polars.read_csv('log.csv')"
WITHOUT_POLARS = """
import sys
from rulestand.cli.main import main
sys.modules["polars"] = None
sys.exit(main())
"""


def jobs() -> dict[str, tuple[int, list[str]]]:
    """Each one's passes over the file, and its arguments."""
    command, labelled = ["-m", "rulestand.cli"], ["log.csv", "--label", "result"]
    sample = [*command, "sample", *labelled, "--train", "a.csv", "--rest", "b.csv"]
    train = [*command, "train", *labelled, "--good", "good", "-o", "learned.rules"]
    return {
        "csv module": (1, ["-c", CSV]),
        "polars": (1, ["-c", POLARS]),
        "sample": (3, sample),
        "sample --range": (2, [*sample, *(f"--range=m{index}=25:75" for index in range(5))]),
        "run": (1, [*command, "run", "log.rules", "log.csv"]),
        "run, without polars": (1, ["-c", WITHOUT_POLARS, "run", "log.rules", "log.csv"]),
        "evaluate": (1, [*command, "evaluate", "log.rules", *labelled]),
        "train --max-memory 100M": (0, [*train, "--max-memory", "100M"]),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.1], help="labels flipped")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "log.rules").write_text(RULES)

        def measured(rows: int, noise: float) -> Iterator[tuple[str, int, float, float]]:
            simulate = [sys.executable, "-c", SIMULATE, str(rows), str(noise)]
            subprocess.run(simulate, cwd=folder, check=True)
            for job, (passes, arguments) in jobs().items():
                yield job, passes, *measure(arguments, folder)
                for output in folder.glob("?.csv"):
                    output.unlink()

        list(measured(10_000, 0))  # This compiles the kernels.
        for rows, noise in product(options.rows, options.noise):
            print(f"\n{rows:,} simulated rows, {noise:.0%} of the labels flipped")
            print(f"{'':<24}{'MB':>7}{'seconds':>9}  a pass, in reads by csv and by polars")
            peers = []
            for job, passes, gigabytes, seconds in measured(rows, noise):
                ratios = [f"{seconds / passes / peer:7.2f}" for peer in peers if passes]
                peers = [*peers, seconds][:2]
                print(f"{job:<24}{gigabytes * 1000:7.0f}{seconds:9.1f}", *ratios, flush=True)


if __name__ == "__main__":
    main()
