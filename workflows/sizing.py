"""Measure the flash that rules would take, while they are being learned."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from ..codegen import Tuning, compile_rules
from ..rulelang import RuleSet
from ..targets.footprint import check_budgets, predict_image
from ..targets.profile import Profile
from ..targets.toolchain import Toolchain, find_toolchain
from ..trainer.lessons import FlashLimit


def flash_limit(
    most_bytes: int, profile: Profile, optimize: Literal["speed", "size"], compiler: str | None
) -> FlashLimit:
    """By the figure that verification reports, so that rules within the limit also pass that."""
    check_budgets(profile, {"flash_bytes": most_bytes})
    toolchain = find_toolchain(profile, compiler)
    return FlashLimit(most_bytes, partial(_flash_bytes, toolchain, profile.tuning(optimize)))


def _flash_bytes(toolchain: Toolchain, tuning: Tuning, rules: RuleSet) -> int:
    toolchain.profile.require_exact(rules)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in compile_rules(rules, ["c"], tuning).items():
            (folder / name).write_bytes(content)
        return predict_image(rules, folder, toolchain).flash_bytes
