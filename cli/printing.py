"""Progress goes to stderr, and a command's result to stdout."""

import json
import os
import sys
from argparse import Namespace
from typing import Any

from ..rulelang.visible import visible
from .process import say

_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 4


def progress(message: str) -> None:
    if sys.stderr.isatty():
        complain(f"{message}...")


def complain(message: str) -> None:
    say(visible(message))


def show(arguments: Namespace, facts: dict[str, Any], text: str) -> None:
    print(visible(json.dumps(facts, ensure_ascii=False, indent=2)) if arguments.json else text)


def rule_text(text: str) -> str:
    """A rule file or some of its statements, fit for stdout: coloured if that is a terminal."""
    if not _takes_colour():
        return visible(text)
    from ..rulelang.colouring import as_ansi

    return as_ansi(text)


def _takes_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return False
    if sys.platform != "win32":
        return True
    import ctypes
    import msvcrt

    # A console prints the codes as they are until it is told otherwise, and an old one refuses.
    kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
    console = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdout.fileno()))
    return bool(
        kernel.GetConsoleMode(console, ctypes.byref(mode))
        and kernel.SetConsoleMode(console, mode.value | _ENABLE_VIRTUAL_TERMINAL_PROCESSING)
    )
