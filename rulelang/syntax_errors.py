"""Say in plain words what the parser expected."""

import re
from collections.abc import Iterable

from lark import Lark

from .errors import closest

_CLASSES = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": 'text in "quotes"',
    "COMPARE": "a comparison (<, <=, >, >=, ==)",
    "TIMES": "an operator (+, -, *, /)",
    "$END": "the end of the line",
}
# A sign goes with a number or an operator, and `count` looks like any other name.
_IMPLIED = {"SIGN", "_COUNT"}
_HABITS = {
    "=": "compare with '==', or with 'is' for a category",
    "=>": "write '>='",
    "=<": "write '<='",
    "≥": "write '>='",
    "≤": "write '<='",
    "!=": "write 'x outside 3 to 3' for a number, or 'is not' for a category",
    "&&": "write 'and'",
    "||": "write 'or'",
    "else": "write 'otherwise'",
    "**": "write a power as a product, such as x * x",
    "^": "write a power as a product, such as x * x",
    "between": "write an interval as 'a <= x <= b'",
}
_FOUND = re.compile(r'"[^"]{0,80}"|[\w.]{1,80}|[<>=!&|*]{1,80}|\S')


def describe(parser: Lark, accepted: set[str], statement: str, offset: int) -> str:
    """The message for a statement that stops making sense at `offset`."""
    keywords = {
        parser.get_terminal(name).pattern.value for name in accepted - _IMPLIED - set(_CLASSES)
    }
    choices = [repr(word) for word in sorted(keywords)]
    choices += [words for name, words in _CLASSES.items() if name in accepted]
    expected = _one_of(choices)
    found = _FOUND.match(statement, offset)
    if found is None:
        return f"the line ends too early; add {expected}"
    advice = _advice(found[0], keywords, accepted, statement[offset - 1 : offset + 2])
    return f"found {found[0]!r} where {expected} belongs" + (f"; {advice}" if advice else "")


def _advice(found: str, keywords: set[str], accepted: set[str], around: str) -> str | None:
    if re.fullmatch(r"\d,\d", around):
        return "write decimals with a point"
    if found[0].isdigit() and "NUMBER" in accepted:
        return "write a plain number, without a unit; a name cannot start with a digit"
    if found[0].isdigit() and "NAME" in accepted:
        quote = f'write "{found}" in quotes'
        return quote if "STRING" in accepted else "a name cannot start with a digit"
    if found in _HABITS and (found != "=" or "COMPARE" in accepted):
        return _HABITS[found]
    if found in ("+", "-", "*", "/", "(", "[") and "COMPARE" in accepted:
        return "compute it with 'let' first, then compare that name"
    if match := closest(found, (word for word in keywords if word.isalpha())):
        return f"did you mean {match!r}?"
    if found[0] == '"' and "NAME" in accepted:
        return 'give a column a plain name with: input name from "column"'
    if found.isidentifier() and "STRING" in accepted:
        return f'write "{found}" in quotes'
    return None


def _one_of(choices: Iterable[str]) -> str:
    *most, last = choices
    return f"{', '.join(most)} or {last}" if most else last
