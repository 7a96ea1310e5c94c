"""A rule file's bytes as text."""

import os

# JSON has the same problem and answer: UTF-8, -16 or -32, told apart by the first four bytes.
from json import detect_encoding as encoding_of

from .errors import RulestandError
from .limits import MAX_BYTES, TOO_LARGE


def read_rule_text(path: str | os.PathLike[str]) -> str:
    """With its own line endings."""
    return decode_text(read_rule_bytes(path), path)


def read_rule_bytes(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise RulestandError(f"{path}: {TOO_LARGE}")
    return content


def decode_text(content: bytes, path: str | os.PathLike[str]) -> str:
    """A code page is never guessed: a wrong guess would rename a column or a category."""
    try:
        return content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        message = f"this is not {error.encoding.upper()} text; save it as UTF-8, not as ANSI"
        raise RulestandError(f"{path}:{line}: {message}") from None
