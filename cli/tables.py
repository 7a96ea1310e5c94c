"""The options that say how a table is written, for every command that reads one."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..runtime.tables import Form

_NAMED_MARKS = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "semicolon": ";",
    "comma": ",",
    "point": ".",
}


def add_form_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("where the data leaves a doubt").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet or a TDMS group, or its number")
    add("--encoding", metavar="NAME", help="such as cp1252")
    add("--separator", type=_mark, metavar="SIGN", help="comma, semicolon, tab, space, | or :")
    add("--decimal", type=_mark, metavar="SIGN", help="point or comma")
    add("--header-line", type=int, metavar="N", help="the line of names; 0 if there is none")
    add("--data-line", type=int, metavar="N", help="the first row; a row above it holds units")
    repeatable = {"action": "append", "default": []}
    add("--unit", type=_unit, metavar="COLUMN=UNIT", help="what a column is in", **repeatable)
    add("--exact", metavar="COLUMN", help="case matters in it, and NA is a name", **repeatable)


def form_of(arguments: Namespace) -> "Form":
    from ..runtime.tables import Form

    given: dict[str, Any] = vars(arguments) | {"units": dict(arguments.unit)}
    return Form(**{name: given[name] for name in Form.__dataclass_fields__})


def _mark(text: str) -> str:
    return _NAMED_MARKS.get(text.lower(), text)


def _unit(text: str) -> tuple[str, str]:
    column, _, unit = (part.strip() for part in text.rpartition("="))
    if not column or not unit:
        raise ArgumentTypeError(f"give a column and its unit, such as torque=Nm, not {text!r}")
    return column, unit
