"""Run AVR programs in simavr.

simavr takes no input, so the rows travel in flash, as many at a time as fit. The answers come
back as lines of hexadecimal digits on the serial port, which simavr prints.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from .images import read_image
from .machines import Effort, Job
from .running import Lacking, NotRun, write_driver
from .toolchain import roomier

SECONDS_OF_SILENCE = 10
_MARKER = b"rulestand rows:\0"
# Plain program-memory reads reach no further, and one array may be no larger.
_MOST_ROW_BYTES = 30_000
_ROOMIER_FLASH_BYTES = 1 << 16
_BUFFER_BYTES = 1280
_LINE = re.compile(rb"=([0-9a-f]+);")


class SimavrMachine:
    UNIT: str = "cycles"

    def results(self, job: Job, width: int) -> np.ndarray:
        # Eight rows fill a block of the batch call, if there is RAM for them.
        group = 8 if 8 * (job.rows[0].nbytes + 4 * width) <= _BUFFER_BYTES else 1
        return self._run(job, words=width, group=group, function=None)

    def effort(self, job: Job, function: str) -> Effort:
        cycles, stack = self._run(job, words=2, group=1, function=function).reshape(-1, 2).T
        return Effort(cycles, int(stack.max()))

    def _run(self, job: Job, words: int, group: int, function: str | None) -> np.ndarray:
        profile, rows = job.toolchain.profile, job.rows
        facts = {"width": rows.shape[1], "words": words, "group": group, "function": function}

        def firmware(capacity: int) -> Any:
            driver = write_driver(job.folder, "avr_main.c", capacity=capacity, **facts)
            return job.toolchain.build(job.folder, [*job.sources, driver], "firmware.elf")

        cpu = roomier(profile.cpu)
        flash_bytes = profile.flash_bytes if cpu == profile.cpu else _ROOMIER_FLASH_BYTES
        spare = flash_bytes - read_image(firmware(1)).flash_bytes - 64
        capacity = min(spare, _MOST_ROW_BYTES) // rows[0].nbytes // group * group
        if capacity <= 0:
            raise Lacking("the flash has no room for test rows; compile it with --optimize size")
        path = firmware(capacity)
        before, marker, after = path.read_bytes().partition(_MARKER)
        digits = b""
        for start in range(0, len(rows), capacity):
            chunk = rows[start : start + capacity]
            payload = len(chunk).to_bytes(2, "little") + chunk.tobytes()
            path.write_bytes(before + marker + payload + after[len(payload) :])
            command = ["simavr", "-v", "-m", cpu, "-f", "16000000", str(path)]
            digits += b"".join(_answers(command, 8 * words * len(chunk)))
        return np.frombuffer(bytes.fromhex(digits.decode()), "<u4")


def _answers(command: list[str], expected_digits: int) -> Iterator[bytes]:
    """simavr waits for a debugger after a crash, so it is stopped from here."""
    lines: SimpleQueue[bytes] = SimpleQueue()
    pipes: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **pipes) as process:
        assert process.stderr
        stream = process.stderr.fileno()

        def forward() -> None:
            # Not line by line, since its word of a crash has no line end.
            rest = b""
            while b"crashed" not in rest and (chunk := os.read(stream, 1 << 16)):
                *whole, rest = (rest + chunk).split(b"\n")
                for line in whole:
                    lines.put(line)
            lines.put(rest)
            lines.put(b"simavr stopped")

        reader = Thread(target=forward, daemon=True)
        reader.start()
        try:
            while expected_digits > 0:
                line = lines.get(timeout=SECONDS_OF_SILENCE)
                if answer := _LINE.search(line):
                    expected_digits -= len(answer[1])
                    yield answer[1]
                elif line := re.sub(rb"\x1b\[\d*m", b"", line).strip():
                    raise NotRun(f"it crashes in the emulator: {line.decode(errors='replace')}")
        except Empty:
            raise NotRun(
                f"it hangs in the emulator: silent for {SECONDS_OF_SILENCE} seconds"
            ) from None
        finally:
            process.kill()
            reader.join()
