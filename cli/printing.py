"""Progress goes to stderr, and a command's result to stdout."""

import json
import sys
from argparse import Namespace
from typing import Any


def progress(message: str) -> None:
    if sys.stderr.isatty():
        print(f"{message}...", file=sys.stderr, flush=True)


def show(arguments: Namespace, facts: dict[str, Any], text: str) -> None:
    print(json.dumps(facts, ensure_ascii=False, indent=2) if arguments.json else text)
