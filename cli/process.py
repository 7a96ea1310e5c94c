"""Keep the interpreter from printing tracebacks of its own about the streams and Ctrl-C."""

import errno
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

_arrivals: list[int] = []
"""The end of a pipe on which Python notes each signal, once `watch_ctrl_c` has made it."""


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before the start.
            setattr(sys, name, open(os.devnull, "w", errors="replace"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The same bytes everywhere, whatever code page and line ending the system prefers.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def say(message: str) -> None:
    """On stderr. If that is full or gone, the exit status still tells."""
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or on_windows


def watch_ctrl_c() -> None:
    """Without a handler of its own, since the searches defer Ctrl-C only if it has none."""
    sys.unraisablehook = _raise_ctrl_c_again
    if os.name == "posix":
        reading, writing = os.pipe()
        for end in (reading, writing):
            os.set_blocking(end, False)
        signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
        _arrivals.append(reading)


def had_ctrl_c() -> bool:
    """Compiled modules turn one that comes while they load into errors of their own."""
    with suppress(BlockingIOError):
        return any(signal.SIGINT in os.read(end, 4096) for end in _arrivals)
    return False


def _raise_ctrl_c_again(lost: Any) -> None:
    """One that lands in a destructor or a callback would be printed, and the work would go on."""
    if not isinstance(lost.exc_value, KeyboardInterrupt):
        return sys.__unraisablehook__(lost)
    from _thread import interrupt_main
    from threading import Timer

    return Timer(0.02, interrupt_main).start()


def end_quietly() -> None:
    """Python tidies up and flushes once more on its way out, where nothing can catch an error."""
    # A first Ctrl-C lets it finish that, and a second ends it at once.
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.SIG_DFL))
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
