"""Time to import the runtime and load a rule file, beside importing NumPy and lark."""

import statistics
import subprocess
import sys
from pathlib import Path

RULES = Path(__file__).parent.parent / "examples/pump.rules"
JOBS = {
    "import numpy, lark": "import numpy, lark",
    "import and load": f"import rulestand.runtime as r; r.load({str(RULES)!r})",
}


def seconds(job: str) -> float:
    script = f"import time; t = time.perf_counter(); {job}; print(time.perf_counter() - t)"
    # -E, so that bytecode is cached as in an installed package, whatever the environment says.
    return float(subprocess.check_output([sys.executable, "-E", "-c", script]))


def main() -> None:
    runs = [[seconds(job) for job in JOBS.values()] for _ in range(21)]
    theirs, ours = medians = [statistics.median(times) for times in zip(*runs, strict=True)]
    for name, median in zip(JOBS, medians, strict=True):
        print(f"{name}: {median * 1000:.0f} ms")
    print(f"ratio: {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
