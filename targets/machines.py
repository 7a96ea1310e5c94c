"""Where compiled C runs: this computer, or an emulated controller."""

import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from .profile import Profile
from .running import Lacking
from .toolchain import Toolchain


class Job(NamedTuple):
    """Sources in a scratch folder, and the rows to put through them."""

    toolchain: Toolchain
    folder: Path
    sources: Sequence[str]
    rows: np.ndarray


class Effort(NamedTuple):
    steps: np.ndarray
    """For each row, the instructions or cycles of one call."""
    stack_bytes: int


class Controller(Protocol):
    UNIT: str

    def results(self, job: Job, width: int) -> np.ndarray:
        """What `verify_rows` writes: `width` words for each row."""
        ...

    def effort(self, job: Job, function: str) -> Effort:
        """The cost of calling `function` on each row."""
        ...


def rows_per_call(rows: np.ndarray) -> int:
    """Whole blocks of the batch call; fewer of very wide rows, which take long to emulate."""
    return 256 if rows.shape[1] <= 2048 else 32


def emulator_of(profile: Profile) -> tuple[str, bool, str]:
    """Its name, whether it is installed, and the command that installs it."""
    if profile.processor == "avr":
        return "simavr", bool(shutil.which("simavr")), "apt install simavr"
    return "unicorn", bool(find_spec("unicorn")), "pip install unicorn"


def controller_for(profile: Profile) -> Controller:
    name, is_installed, install = emulator_of(profile)
    if not is_installed:
        raise Lacking(f"the emulator {name} was not found; run {install!r}")
    if name == "simavr":
        from .simavr_machine import SimavrMachine

        return SimavrMachine()
    from .unicorn_machine import UnicornMachine

    return UnicornMachine()
