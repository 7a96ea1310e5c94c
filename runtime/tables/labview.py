"""LabVIEW's measurement files (LVM): text in segments, each of which may have its own header."""

from collections import Counter
from collections.abc import Iterator

from ..columns import DataError
from .form import Form
from .layout import Layout
from .numerals import Numerals, is_numeral
from .text import CUT_OFF, Damage, Lines
from .units import unit_in_cell
from .writing import as_line

SIGNATURE = "LabVIEW Measurement"
_NAMES, _UNITS = "X_Value", "Y_Unit_Label"
_SPECIAL_START, _SPECIAL_END = "***Start_Special***", "***End_Special***"
_PIECE_LETTERS = 1 << 18


def read_lvm(top: list[str], lines: Lines, form: Form) -> tuple[Layout, Lines]:
    """`top` are the first lines, and `lines` the others."""
    separator = "," if any(line.startswith("Separator,") for line in top[:8]) else "\t"
    rows = [_cells(line, separator) for line in top]
    start = next((at + 1 for at, row in enumerate(rows) if row[0] == _NAMES), None)
    if start is None:
        raise DataError(f"this LVM file has no line of column names, which starts with {_NAMES}")
    facts, written = {row[0]: row[1:] for row in rows[:start]}, rows[start - 1]
    names = _distinct(written)
    if facts.get("X_Columns", [""])[:1] == ["No"]:
        names[0] = ""
    units = [None, *map(unit_in_cell, facts.get(_UNITS, []))]
    mark = form.decimal or "".join(facts.get("Decimal_Separator", [])[:1])
    numerals = Numerals(mark, bool(form.decimal))
    if mark not in (".", ","):
        cells = [cell for row in rows[start:] for cell in row] + facts.get("Delta_X", [])
        numerals = Numerals.of(cells, separator)
    heading = [names, [unit or "" for unit in (units + [None] * len(names))[: len(names)]]]
    own = [as_line(row, separator) for row in heading if any(row)]
    lines.unread("".join(top[start:]))
    first = {_NAMES: written, _UNITS: [_UNITS, *facts.get(_UNITS, [])]}
    pieces = _rows_only(lines, separator, first)
    return Layout(names, units, separator, numerals, own, start), Lines(pieces)


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in line.rstrip(f"{separator}\r\n").split(separator)]


def _distinct(names: list[str]) -> list[str]:
    """Each channel may have its own X_Value."""
    times, distinct = Counter[str](), []
    for name in names:
        times[name] += 1
        distinct.append(f"{name}_{times[name]}" if name and times[name] > 1 else name)
    return distinct


def _rows_only(lines: Lines, separator: str, first: dict[str, list[str]]) -> Iterator[str]:
    """Other lines become blank, so that the count holds. A row may lack its last, empty cells."""
    separators, in_header, in_special = len(first[_NAMES]) - 1, False, False
    while text := lines.read(_PIECE_LETTERS):
        rows = []
        for line in text.removesuffix("\n").split("\n"):
            line = line.rstrip("\r")
            tag = line.partition(separator)[0]
            is_row = not tag or tag[0].isdigit() or is_numeral(tag) or tag in ("NaN", "Inf", "-Inf")
            if in_special or not is_row:
                in_special = tag == _SPECIAL_START or (in_special and tag != _SPECIAL_END)
                if not in_special and tag != _SPECIAL_END:
                    in_header = tag not in (_NAMES, "***End_of_Header***")
                if tag in first and _cells(line, separator) != first[tag]:
                    yield "".join(rows)
                    raise Damage("this segment has other channels or units than the first")
                line = ""
            elif in_header and line.strip(separator):
                yield "".join(rows)
                raise Damage("a line above this row is neither a row nor part of a header")
            elif '"' in line:
                line = as_line(line.split(separator), separator)[:-1]
            if line.strip(separator):
                line += separator * (separators - line.count(separator))
            rows.append(line.strip(separator) and line)
            rows.append("\n")
        # A last line without its end may have lost cells.
        if not text.endswith("\n") and text.rpartition("\n")[2].count(separator) < separators - 1:
            rows[-2:] = [text.rpartition("\n")[2]]
        yield "".join(rows)
    if in_header or in_special:
        raise Damage(CUT_OFF)
