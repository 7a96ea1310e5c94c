"""What the C costs on a controller, and whether that fits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..codegen.naming import artifact_name
from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing
from ..rulelang.layout import lines_read
from .images import Image, read_image
from .machines import Job, controller_for
from .profile import Profile
from .rows import Rows
from .running import Lacking
from .toolchain import Toolchain

BUDGETS = ("flash_bytes", "ram_bytes", "stack_bytes", "instructions_max")
_MOST_TIMED_ROWS, _MOST_TIMED_LINES = 1000, 50_000


@dataclass(frozen=True)
class Footprint:
    """Of firmware that calls `predict`, except where a name says otherwise."""

    flash_bytes: int
    flash_bytes_all_calls: int
    ram_bytes: int
    stack_bytes: int
    instructions_mean: float
    instructions_max: int
    """The largest observed, which is no proven bound."""
    unit: str
    """What `instructions_mean` and `instructions_max` count: instructions, or cycles."""
    mean_of: str

    def excesses(self, profile: Profile, budgets: Mapping[str, int]) -> Iterator[str]:
        yield from _beyond_memory(profile, self.flash_bytes, self.ram_bytes + self.stack_bytes)
        for figure, budget in budgets.items():
            if (used := getattr(self, figure)) > budget:
                yield f"{figure} is {used:,}, over the budget of {budget:,}"


def _beyond_memory(profile: Profile, flash: int, ram: int) -> Iterator[str]:
    for what, used, has in (("flash", flash, profile.flash_bytes), ("RAM", ram, profile.ram_bytes)):
        if used > has:
            advice = "try --optimize size, or fewer conditions"
            yield f"it needs {used:,} bytes of {what}, and {profile.name} has {has:,}; {advice}"


def predict_image(rules: RuleSet, folder: Path, toolchain: Toolchain) -> Image:
    name = artifact_name(rules)
    return read_image(toolchain.link(folder, [f"{name}.c"], [f"{name}_predict"]))


def require_room(rules: RuleSet, folder: Path, toolchain: Toolchain) -> None:
    profile, row_bytes = toolchain.profile, rules.width * np.dtype(rules.precision).itemsize
    if profile.processor == "avr" and row_bytes > profile.ram_bytes:
        needed = f"{row_bytes:,} bytes of RAM"
        raise Lacking(
            f"its inputs alone need {needed}, and {profile.name} has {profile.ram_bytes:,}"
        )
    image = predict_image(rules, folder, toolchain)
    for problem in _beyond_memory(toolchain.profile, image.flash_bytes, image.ram_bytes):
        raise Lacking(problem)


def check_budgets(profile: Profile, budgets: Mapping[str, int]) -> None:
    """A budget that nothing would be compared with must not pass for one that was kept."""
    if unknown := [figure for figure in budgets if figure not in BUDGETS]:
        raise RulestandError(f"no budget is called {listing(unknown)}; use {listing(BUDGETS)}")
    if budgets and profile.is_host:
        raise RulestandError("a budget applies to a controller; name one with --target")


def measure(rules: RuleSet, rows: Rows, folder: Path, toolchain: Toolchain) -> Footprint:
    """`folder` is a scratch folder that holds copies of the artifacts."""
    name, controller = artifact_name(rules), controller_for(toolchain.profile)
    own = ["predict", "decide", "predict_batch", "self_test", *["step"] * bool(rules.history)]
    calls = [f"{name}_{call}" for call in own]
    alone = predict_image(rules, folder, toolchain)
    together = read_image(toolchain.link(folder, [f"{name}.c"], calls))
    most = min(_MOST_TIMED_ROWS, max(_MOST_TIMED_LINES // max(lines_read(rules), 1), 4))
    typical, telling = _spread(rows.typical, most), _spread(rows.witnesses.rows, most)
    job = Job(toolchain, folder, [f"{name}.c"], np.concatenate([typical, telling]))
    steps, stack_bytes = controller.effort(job, calls[0])
    return Footprint(
        alone.flash_bytes,
        together.flash_bytes,
        alone.ram_bytes,
        stack_bytes,
        round(float(steps[: len(typical)].mean()), 1),
        int(steps.max()),
        controller.UNIT,
        "your rows" if rows.from_data else "random rows",
    )


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: max(-(-len(rows) // most), 1)]
