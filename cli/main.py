"""The entry point, where errors become one line and an exit status.

Imports wait until `main` runs, so that it catches a Ctrl-C during them too.
"""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import process

if TYPE_CHECKING:
    from argparse import Namespace

_TRACEBACK = "RULESTAND_TRACEBACK"
_OWN_FAULT, _PIPE_CLOSED = 70, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv`, the process is the command's own and ends with it."""
    try:
        process.prepare_streams()
        if argv is None:
            process.watch_ctrl_c()
        from .arguments import parse_arguments

        return _run(parse_arguments(argv))
    except (KeyboardInterrupt, Exception) as error:
        if isinstance(error, KeyboardInterrupt) or process.had_ctrl_c():
            from .arguments import INTERRUPTED

            process.say("Interrupted.")
            return INTERRUPTED
        if os.environ.get(_TRACEBACK):
            raise
        process.say(
            f"This is a fault in rulestand: {error!r:.200}. Set {_TRACEBACK}=1 for details."
        )
        return _OWN_FAULT
    finally:
        if argv is None:
            process.end_quietly()


def _run(arguments: "Namespace") -> int:
    from .arguments import BAD_INPUT

    command = f"'rulestand {arguments.command}'"
    try:
        return _run_command(arguments)
    except ModuleNotFoundError as error:
        advice = "install rulestand again without --no-deps"
        process.say(f"{command} needs the package {error.name}; {advice}")
    except MemoryError:
        advice = "; a lower --max-memory helps" * hasattr(arguments, "max_memory")
        process.say(f"{command} ran out of memory{advice}")
    except OSError as error:
        if process.is_closed_pipe(error):
            return _PIPE_CLOSED
        from .printing import complain

        complain(f"{error.filename or 'rulestand'}: {error.strerror or error}")
    return BAD_INPUT


def _run_command(arguments: "Namespace") -> int:
    from ..rulelang import RulestandError
    from .arguments import BAD_INPUT
    from .commands import COMMANDS
    from .printing import complain

    try:
        if getattr(arguments, "data", None):
            from ..runtime.tables import Files
            from .tables import form_of

            arguments.data = Files(arguments.data, form_of(arguments))
        status = COMMANDS[arguments.command](arguments)
    except RulestandError as error:
        complain(str(error))
        return BAD_INPUT
    sys.stdout.flush()
    return status
