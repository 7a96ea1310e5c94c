"""Cut a rule file into statements, each with its comments."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from .errors import Mistake
from .limits import MAX_NESTING, MAX_STATEMENT

CONTINUATIONS = ("and", "or", "then")

_PIECE = re.compile(
    r"""(?P<comment>\#[^\n]*) | (?P<newline>\n) | (?P<open>\() | (?P<close>\))
      | "(?:[^"\\\n]|\\.)*" | (?P<quote>") | [^\s"\#()][^\n"\#()]*""",
    re.VERBOSE,
)
_CONTINUATION = re.compile(rf"({'|'.join(CONTINUATIONS)})\b")


class Statement(NamedTuple):
    """`text[start:end]`. The last statement of a file is empty and holds the closing comments."""

    start: int
    end: int
    comments_above: list[str]
    comment_behind: str | None


def plain_lines(text: str) -> str:
    """Without a byte-order mark, and with "\\n" for every line ending."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def keyword_of(statement: str) -> str:
    return re.split(r"\W", statement, maxsplit=1)[0]


def split_statements(text: str) -> Iterator[Statement]:
    start = end = 0
    above: list[str] = []
    behind: str | None = None
    waiting: list[str] = []
    brackets: list[int] = []
    line_is_new = True
    for piece in _PIECE.finditer(text):
        kind = piece.lastgroup
        if kind == "newline":
            line_is_new = True
        elif kind == "comment" and line_is_new:
            waiting.append(piece[0].rstrip())
        elif kind == "comment":
            behind = piece[0].rstrip()
        elif kind == "quote":
            raise Mistake('this text is never closed; add a " before the line ends', piece.start())
        else:
            continues = brackets or not line_is_new or _CONTINUATION.match(piece[0])
            if not (end and continues):
                if end:
                    yield Statement(start, end, above, behind)
                start, above, behind = piece.start(), [], None
            # Comments inside a statement move above it.
            above += waiting if behind is None else [behind, *waiting]
            behind, waiting, line_is_new = None, [], False
            end = piece.start() + len(piece[0].rstrip())
            _track_brackets(brackets, kind, piece.start())
            if end - start > MAX_STATEMENT:
                unclosed = "; is this bracket never closed?" * bool(brackets)
                message = f"a statement holds at most {MAX_STATEMENT:,} characters{unclosed}"
                raise Mistake(message, brackets[0] if brackets else start)
    if brackets:
        raise Mistake("this bracket is never closed; add a ')'", brackets[-1])
    if end:
        yield Statement(start, end, above, behind)
    yield Statement(len(text), len(text), waiting, None)


def comment_spans(text: str) -> list[tuple[int, int]]:
    return [piece.span() for piece in _PIECE.finditer(text) if piece.lastgroup == "comment"]


def nests_too_deep(statement: str) -> bool:
    kinds = (piece.lastgroup for piece in _PIECE.finditer(statement))
    depths = accumulate((kind == "open") - (kind == "close") for kind in kinds)
    return statement.count("(") > MAX_NESTING and max(depths) > MAX_NESTING


def _track_brackets(brackets: list[int], kind: str | None, offset: int) -> None:
    if kind == "open":
        brackets.append(offset)
        if len(brackets) > MAX_NESTING:
            message = f"brackets nest more than {MAX_NESTING} deep; name a part with 'let'"
            raise Mistake(message, offset)
    elif kind == "close":
        if not brackets:
            raise Mistake("this bracket closes nothing; remove it or add a '('", offset)
        brackets.pop()
