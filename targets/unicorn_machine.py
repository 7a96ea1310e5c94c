"""Run Arm and RISC-V programs in unicorn."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import unicorn
from unicorn import Uc, UcError  # pyright: ignore[reportPrivateImportUsage]
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from ..rulelang.errors import suggest
from .images import Image, read_image
from .machines import Effort, Job, rows_per_call
from .profile import Profile
from .running import Lacking, NotRun

_PAGE = 0x1000
# Away from where controllers keep their flash and RAM, in case the flags place a program there.
_RETURN, _STACK, _ROWS, _RESULTS = 0x1F000000, 0x70000000, 0x71000000, 0x78000000
# Far more than any controller has: the report compares the use with the profile's own memory.
_STACK_BYTES = 1 << 20
_PAINT = 0xA5
SECONDS_PER_CALL = 10


class _Family(NamedTuple):
    architecture: int
    mode: int
    models: dict[str, int]
    arguments: tuple[int, ...]
    stack: int
    link: int
    counter: int


def _models(constants: Any, prefix: str) -> dict[str, int]:
    names = (name for name in dir(constants) if name.startswith(prefix))
    return {name.removeprefix(prefix).lower(): getattr(constants, name) for name in names}


_FAMILIES = {
    "arm": _Family(
        unicorn.UC_ARCH_ARM,
        unicorn.UC_MODE_THUMB,
        _models(arm, "UC_CPU_ARM_"),
        (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2),
        arm.UC_ARM_REG_SP,
        arm.UC_ARM_REG_LR,
        arm.UC_ARM_REG_PC,
    ),
    "riscv": _Family(
        unicorn.UC_ARCH_RISCV,
        unicorn.UC_MODE_RISCV32,
        _models(riscv, "UC_CPU_RISCV32_"),
        (riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1, riscv.UC_RISCV_REG_A2),
        riscv.UC_RISCV_REG_SP,
        riscv.UC_RISCV_REG_RA,
        riscv.UC_RISCV_REG_PC,
    ),
}


class UnicornMachine:
    UNIT: str = "instructions"

    def results(self, job: Job, width: int) -> np.ndarray:
        core = Core(job.toolchain.profile, _link(job, "verify_rows"))
        row_bytes, per_call, parts = width * job.rows.itemsize, rows_per_call(job.rows), []
        core.map(_ROWS, job.rows[:per_call].nbytes)
        core.map(_RESULTS, per_call * row_bytes)
        for start in range(0, len(job.rows), per_call):
            rows = job.rows[start : start + per_call]
            core.engine.mem_write(_ROWS, rows.tobytes())
            core.call("verify_rows", (_ROWS, len(rows), _RESULTS))
            parts.append(core.engine.mem_read(_RESULTS, len(rows) * row_bytes))
        return np.frombuffer(b"".join(parts), f"<u{job.rows.itemsize}")

    def effort(self, job: Job, function: str) -> Effort:
        core = Core(job.toolchain.profile, _link(job, function))
        core.map(_ROWS, job.rows.nbytes)
        core.engine.mem_write(_ROWS, job.rows.tobytes())
        core.engine.mem_write(_STACK, bytes([_PAINT]) * _STACK_BYTES)
        lengths: dict[tuple[int, int], int] = {}
        lowest, executed, deadline = _STACK + _STACK_BYTES, 0, 0.0

        # A hook for each straight run of code costs a fraction of one for each instruction.
        def on_block(engine: Uc, address: int, size: int, _: object) -> None:
            nonlocal executed, lowest
            if (address, size) not in lengths:
                lengths[address, size] = core.count_instructions(engine.mem_read(address, size))
                lowest = min(lowest, engine.reg_read(core.family.stack))
            executed += lengths[address, size]
            if executed > 100_000 and time.monotonic() > deadline:
                engine.emu_stop()

        core.engine.hook_add(unicorn.UC_HOOK_BLOCK, on_block)
        counts = []
        for row in range(len(job.rows)):
            executed, deadline = 0, time.monotonic() + SECONDS_PER_CALL
            core.call(function, (_ROWS + row * job.rows[0].nbytes,), timed=False)
            counts.append(executed)
        # The paint misses space that is reserved but not written, and the pointer short frames.
        written = len(core.engine.mem_read(_STACK, _STACK_BYTES).lstrip(bytes([_PAINT])))
        return Effort(np.array(counts), max(-(-written // 4) * 4, _STACK + _STACK_BYTES - lowest))


def _link(job: Job, entry: str) -> Image:
    return read_image(job.toolchain.link(job.folder, job.sources, [entry]))


class Core:
    """An emulated processor with a program loaded, whose functions can be called."""

    def __init__(self, profile: Profile, image: Image) -> None:
        self.family, self.symbols = _FAMILIES[profile.processor], image.symbols
        self._thumb = int(profile.processor == "arm")
        if profile.cpu not in self.family.models:
            advice = suggest(profile.cpu, self.family.models, "see the manual's page on targets")
            raise Lacking(f"unicorn has no processor {profile.cpu!r}; {advice}")
        self.engine = Uc(self.family.architecture, self.family.mode)
        self.engine.ctl_set_cpu_model(self.family.models[profile.cpu])
        self._pages: set[int] = set()
        for address, data in sorted(image.sections):
            self.map(address, len(data))
            self.engine.mem_write(address, data)
        self.map(_RETURN, _PAGE)
        self.map(_STACK, _STACK_BYTES)
        if not self._thumb:
            self.engine.reg_write(riscv.UC_RISCV_REG_GP, self.symbols.get("__global_pointer$", 0))
            self.engine.reg_write(riscv.UC_RISCV_REG_MSTATUS, 1 << 13)  # Enables any FPU.

    def map(self, address: int, size: int) -> None:
        """Sections may share their first page with the one before."""
        pages = [
            page
            for page in range(address // _PAGE, -(-(address + size) // _PAGE))
            if page not in self._pages
        ]
        if pages:
            self._pages.update(pages)
            self.engine.mem_map(pages[0] * _PAGE, len(pages) * _PAGE)

    def call(self, function: str, arguments: Sequence[int], timed: bool = True) -> int:
        engine, family = self.engine, self.family
        if function not in self.symbols:
            raise NotRun(f"the program has no function {function}")
        for register, value in zip(family.arguments, arguments, strict=False):
            engine.reg_write(register, value)
        engine.reg_write(family.stack, _STACK + _STACK_BYTES)
        engine.reg_write(family.link, _RETURN | self._thumb)
        limit = int(SECONDS_PER_CALL * unicorn.UC_SECOND_SCALE) if timed else 0
        try:
            engine.emu_start(self.symbols[function], _RETURN, limit)
        except UcError as error:
            raise NotRun(f"it crashes in the emulator: {error}") from None
        if engine.reg_read(family.counter) != _RETURN:
            raise NotRun(f"it hangs in the emulator: no end after {SECONDS_PER_CALL} seconds")
        return engine.reg_read(family.arguments[0])

    def count_instructions(self, code: bytearray) -> int:
        """Both instruction sets mix two-byte and four-byte instructions."""
        position = count = 0
        while position < len(code):
            is_long = code[position + 1] >= 0xE8 if self._thumb else code[position] & 3 == 3
            position, count = position + (4 if is_long else 2), count + 1
        return count
