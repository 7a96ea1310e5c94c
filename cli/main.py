"""The entry point, where errors become one line and an exit status."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from .arguments import BAD_INPUT, INTERRUPTED, parse_arguments
from .tables import form_of

_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names may be in any script, whatever code page a redirected stream was given.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED


def _run(arguments: Namespace) -> int:
    from ..rulelang import RulestandError
    from .commands import COMMANDS
    from .printing import complain

    try:
        if getattr(arguments, "data", None):
            from ..runtime.tables import Files

            arguments.data = Files(arguments.data, form_of(arguments))
        status = COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
        return status
    except RulestandError as error:
        complain(str(error))
    except ModuleNotFoundError as error:
        message = f"'rulestand {arguments.command}' needs the package {error.name}"
        print(f"{message}; install rulestand again without --no-deps", file=sys.stderr)
    except MemoryError:
        advice = "; a lower --max-memory helps" * hasattr(arguments, "max_memory")
        print(f"'rulestand {arguments.command}' ran out of memory{advice}", file=sys.stderr)
    except BrokenPipeError:
        # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        complain(f"{error.filename or 'rulestand'}: {error.strerror or error}")
    return BAD_INPUT
