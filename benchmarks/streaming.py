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
# Notes how long each pass of `sample` but the last one takes.
WITH_PASSES = """
import sys, time
from rulestand.cli.main import main
from rulestand.workflows import sampling

def timed(call):
    def timing(*arguments, **options):
        start, result = time.perf_counter(), call(*arguments, **options)
        print(time.perf_counter() - start, file=seconds)
        return result
    return timing

sampling.find_ranges = timed(sampling.find_ranges)
sampling.select_sample = timed(sampling.select_sample)
with open("passes.txt", "w") as seconds:
    sys.exit(main())
"""


def jobs() -> dict[str, list[str]]:
    command, labelled = ["-m", "rulestand.cli"], ["log.csv", "--label", "result"]
    sample = ["-c", WITH_PASSES, "sample", *labelled, "--train", "a.csv", "--rest", "b.csv"]
    train = [*command, "train", *labelled, "--good", "good", "-o", "learned.rules"]
    return {
        "csv module": ["-c", CSV],
        "polars": ["-c", POLARS],
        "sample": sample,
        "sample --range": [*sample, *(f"--range=m{index}=25:75" for index in range(5))],
        "run": [*command, "run", "log.rules", "log.csv"],
        "run, without polars": ["-c", WITHOUT_POLARS, "run", "log.rules", "log.csv"],
        "evaluate": [*command, "evaluate", "log.rules", *labelled],
        "train --max-memory 100M": [*train, "--max-memory", "100M"],
    }


def measured(folder: Path, rows: int, noise: float) -> Iterator[tuple[str, float, list[float]]]:
    """Each job's megabytes, and the seconds of its passes. Starting counts towards the last."""
    subprocess.run([sys.executable, "-c", SIMULATE, str(rows), str(noise)], cwd=folder, check=True)
    for job, arguments in jobs().items():
        (folder / "passes.txt").write_text("")
        gigabytes, seconds = measure(arguments, folder)
        passes = list(map(float, (folder / "passes.txt").read_text().split()))
        yield job, 1000 * gigabytes, [*passes, seconds - sum(passes)]
        for output in folder.glob("?.csv"):
            output.unlink()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.1], help="labels flipped")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "log.rules").write_text(RULES)
        list(measured(folder, 10_000, 0))  # This compiles the kernels.
        for rows, noise in product(options.rows, options.noise):
            print(f"\n{rows:,} simulated rows, {noise:.0%} of the labels flipped")
            print(f"{'':<24}{'MB':>7}{'seconds':>9}  the longest pass, in reads by csv and polars")
            peers = []
            for job, megabytes, passes in measured(folder, rows, noise):
                ratios = [f"{max(passes) / peer:7.2f}" for peer in peers if "train" not in job]
                peers = [*peers, sum(passes)][:2]
                print(f"{job:<24}{megabytes:7.0f}{sum(passes):9.1f}", *ratios, flush=True)


if __name__ == "__main__":
    main()
