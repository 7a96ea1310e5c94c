"""Seconds of each command on a random rule file, and on one ten times as large along one axis.

Each is the processor time of the whole command, with the compilers and interpreters that it starts.
Lint and diff get ten seconds. Each cell gives the small file's, the large one's and their ratio.
"""

import resource
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    policy: str = "first"
    rules: int = 40
    inputs: int = 30
    verdicts: int = 3
    categories: int = 0
    bands: int = 0
    rows: int = 1000


AXES = {
    "first": (Shape(), "rules"),
    "score": (Shape("score"), "rules"),
    "strongest": (Shape("strongest", rules=10), "rules"),
    "inputs": (Shape(), "inputs"),
    "verdicts": (Shape("score", verdicts=30), "verdicts"),
    "categories": (Shape(categories=300), "categories"),
    "bands": (Shape(bands=8, rows=200), "bands"),
    "rows": (Shape(rows=10_000), "rows"),
}
COMMANDS = {
    "run": "run m.rules t.csv",
    "evaluate": "evaluate m.rules t.csv --label label",
    "explain": "explain m.rules t.csv --row 1",
    "fmt": "fmt m.rules --print",
    "compile": "compile m.rules -o all",
    "compile --to c": "compile m.rules -o m0 --to c --target cortex-m0",
    "verify --data": "verify m.rules all --data t.csv",
    "verify --target": "verify m.rules m0 --target cortex-m0",
    "verify --prove": "verify m.rules all --prove",
    "lint": "lint m.rules --time-limit 10",
    "diff": "diff m.rules edited.rules --time-limit 10",
    "report": "report m.rules t.csv --label label -o page.html",
}
BAND_LINES = 32
TERMS = {"low": "falling(30, 50)", "usual": "triangle(30, 50, 70)", "high": "rising(50, 70)"}


def rule_text(shape: Shape, shift: float = 0) -> str:
    """`shift` moves one limit of the first rule."""
    random = np.random.default_rng(0)
    names = [f"x{n}" for n in range(shape.inputs)]
    lines = ["rulestand 1", "model m", *(f"input {name} valid 0 to 100" for name in names)]
    if shape.categories:
        lines.append(f"input lot one of {', '.join(f'c{n}' for n in range(shape.categories))}")
    if shape.bands:
        lines.append(f"input s[{shape.bands * BAND_LINES}] valid 0 to 100")
        for n in range(shape.bands):
            lines.append(f"let b{n} = mean(s[{n * BAND_LINES}:{(n + 1) * BAND_LINES}])")
            names.append(f"b{n}")
    if is_fuzzy := shape.policy == "strongest":
        lines += [f"term {name} is {term} = {TERMS[term]}" for name in names for term in TERMS]
    lines.append(f"verdicts {', '.join(f'v{n}' for n in range(shape.verdicts))}")
    lines.append(f"decide {shape.policy}")
    for n in range(shape.rules):
        limits = random.uniform(5, 35, 3).round(1)
        limits[0] += shift * (n == 0)
        tests = [
            f"{name} is {random.choice(list(TERMS))}"
            if is_fuzzy and (n, place) != (0, 0)
            else random.choice([f"{name} < {limits[place]:g}", f"{name} > {100 - limits[place]:g}"])
            for place, name in enumerate(random.choice(names, 3, replace=False))
        ]
        if shape.categories and n % 4 == 0:
            lots = random.choice(shape.categories, shape.categories // 50, replace=False)
            tests.append(f"lot in ({', '.join(f'c{lot}' for lot in lots)})")
        result = f"v{random.integers(shape.verdicts)}"
        result += f" +{random.integers(1, 9)}" * (shape.policy == "score")
        lines.append(f"rule r{n}: if {' and '.join(tests)} then {result}")
    return "\n".join([*lines, "" if shape.policy == "score" else "otherwise v0", ""])


def write_files(folder: Path, shape: Shape) -> None:
    (folder / "m.rules").write_text(rule_text(shape))
    (folder / "edited.rules").write_text(rule_text(shape, shift=2))
    random, lines = np.random.default_rng(1), shape.bands * BAND_LINES
    header = [*(f"x{n}" for n in range(shape.inputs)), *(f"s{n}" for n in range(lines))]
    numbers = random.uniform(0, 100, (shape.rows, len(header)))
    codes = random.integers([max(shape.categories, 1), shape.verdicts], size=(shape.rows, 2))
    formats, table = ["%.4g"] * len(header) + ["c%d", "v%d"], np.hstack([numbers, codes])
    titles = ",".join([*header, "lot", "label"])
    np.savetxt(folder / "t.csv", table, formats, ",", header=titles, comments="")


def seconds(folder: Path, *arguments: str) -> float:
    # -E, so that bytecode is cached as in an installed package, whatever the environment says.
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, "-E", *arguments], cwd=folder, capture_output=True)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr.decode()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(shape: Shape) -> list[float]:
    with TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch), shape)
        return [seconds(folder, "-m", "rulestand.cli", *c.split()) for c in COMMANDS.values()]


def start_up() -> None:
    jobs = {
        "import numpy, lark": ["-c", "import numpy, lark"],
        "load": ["-c", "import rulestand.runtime as r; r.load('pump.rules')"],
        "--help": ["-m", "rulestand.cli", "--help"],
        "targets": ["-m", "rulestand.cli", "targets"],
    }
    examples = Path(__file__).parent.parent / "examples"
    for name, job in jobs.items():
        print(f"{name}: {np.median([seconds(examples, *job) for _ in range(11)]):.3f} s")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", default=list(AXES), help=f"of {', '.join(AXES)}")
    parser.add_argument("--scale", type=int, default=1, help="make both files this much larger")
    arguments = parser.parse_args()
    start_up()
    print(f"\n| | {' | '.join(f'`{name}`' for name in COMMANDS)} |\n|{'---|' * len(COMMANDS)}---|")
    for axis in arguments.axes:
        shape, field = AXES[axis]
        sizes = [getattr(shape, field) * arguments.scale * factor for factor in (1, 10)]
        small, large = (measure(shape._replace(**{field: size})) for size in sizes)
        cells = [f"{a:.1f}, {b:.1f} ({b / a:.1f})" for a, b in zip(small, large, strict=True)]
        title = f"{sizes[0]:,} and {sizes[1]:,} {field}" + f", `{axis}`" * (axis != field)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
