"""Colour rule text, for a page or a terminal.

The parser says what each word is, so a keyword is one only where the grammar expects it. Whatever
does not parse stays plain.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from lark import Token, UnexpectedInput

from .errors import Mistake
from .parser import statement_parser
from .statements import comment_spans, split_statements
from .visible import visible

# For each role: a terminal's code, then the colours on a light and on a dark ground. The first stay
# dark enough to print, and weight and slant tell the roles apart in grey.
_LOOKS = {
    "keyword": ("35", "#7b1fa2", "#d2a8ff", ""),
    "name": ("1", "inherit", "inherit", ";font-weight:700"),
    "verdict": ("1;33", "#8a3b00", "#ffa657", ";font-weight:700"),
    "function": ("35", "#7b1fa2", "#d2a8ff", ""),
    "number": ("36", "#0550ae", "#79c0ff", ""),
    "text": ("32", "#116329", "#7ee787", ""),
    "comment": ("2", "#57606a", "#9da7b1", ";font-style:italic"),
}
STYLE = "".join(
    f".rs-{role}{{color:{light}{more}}}\n" for role, (_, light, _, more) in _LOOKS.items()
)
DARK_COLOURS = {role: dark for role, (_, _, dark, _) in _LOOKS.items()}

_BEFORE_NAMES = {"model", "input", "let", "output", "rule"}
_BEFORE_CHOICES = {"precision", "decide"}
_BEFORE_VERDICTS = {"verdicts", "start", "then", "otherwise"}


def as_html(text: str) -> str:
    """A file or some of its statements, escaped, with spans of the classes in `STYLE`."""
    escaped = ((role, html.escape(piece, quote=False)) for role, piece in _pieces(text))
    return "".join(f'<span class="rs-{role}">{p}</span>' if role else p for role, p in escaped)


def as_ansi(text: str) -> str:
    """The same with a terminal's colours, which are then its only control sequences."""
    return "".join(
        f"\x1b[{_LOOKS[role][0]}m{piece}\x1b[0m" if role else piece for role, piece in _pieces(text)
    )


def _pieces(text: str) -> Iterator[tuple[str | None, str]]:
    """All of the text, in order, each piece with its role if it has one."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    spans = [(start, end, "comment") for start, end in comment_spans(text)]
    with suppress(Mistake):
        for start, end, _, _ in split_statements(text):
            spans += ((start + a, start + b, role) for a, b, role in _roles(text[start:end]))
    done = 0
    for start, end, role in sorted(spans):
        yield None, visible(text[done:start])
        yield role, visible(text[start:end])
        done = end
    yield None, visible(text[done:])


def _roles(statement: str) -> Iterator[tuple[int, int, str]]:
    tokens = _tokens(statement)
    keyword, signs_are_operators = "", False
    for index, token in enumerate(tokens):
        start, text = token.start_pos or 0, str(token)
        following = tokens[index + 1].type if index + 1 < len(tokens) else ""
        role = None
        if token.type in ("NAME", "STRING") and keyword in _BEFORE_VERDICTS:
            role = "verdict"
        elif token.type == "NAME" and index == 1 and keyword in _BEFORE_NAMES | _BEFORE_CHOICES:
            role = "name" if keyword in _BEFORE_NAMES else "keyword"
        elif token.type == "NAME":
            role = "function" if following == "LPAR" else None
        elif token.type == "_COUNT":
            role, text = "function", "count"
        elif token.type == "STRING":
            role = "text"
        elif token.type == "NUMBER" or (token.type == "SIGN" and not signs_are_operators):
            role = "number" if "NUMBER" in (token.type, following) else None
        elif text.isalpha():
            role = "keyword"
            keyword = text
        signs_are_operators = role != "verdict" and token.type in ("NAME", "NUMBER", "RPAR", "RSQB")
        if role:
            yield start, start + len(text), role


def _tokens(statement: str) -> list[Token]:
    """As far as the statement makes sense."""
    session, tokens = statement_parser().parse_interactive(statement), []
    with suppress(UnexpectedInput):
        for token in session.lexer_thread.lex(session.parser_state):
            session.feed_token(token)
            tokens.append(token)
    return tokens
