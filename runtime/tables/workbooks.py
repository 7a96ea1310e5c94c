"""Excel and OpenDocument workbooks. A sheet is read as the CSV file that it would be saved as."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import IO, Any

import python_calamine as calamine

from ..cells import label_text
from ..columns import DataError
from .files import Files
from .layout import Layout, find_layout
from .numerals import Numerals
from .sheets import choose_sheet
from .text import Lines
from .writing import as_line

_TOP_ROWS = 1000


def read(file: IO[bytes], files: Files) -> tuple[Layout, Lines]:
    try:
        layout, pieces = files.found.sheet or _read(calamine.load_workbook(file), files)
        # Unpacking takes longer than most jobs, and some of them read the table several times.
        files.found.sheet = (layout, pieces) if len(files) == 1 else None
        return layout, Lines(iter(pieces))
    except calamine.PasswordError:
        raise DataError("the workbook has a password; save a copy without it") from None
    except calamine.CalamineError as error:
        raise DataError(f"this is no workbook, or a damaged one ({error})") from None


def _read(book: Any, files: Files) -> tuple[Layout, list[str]]:
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]

    @cache
    def opened(name: str) -> tuple[Layout, int, Iterator[str]]:
        return _read_sheet(book.get_sheet_by_name(name, load_merged_cells=False), files)

    def merit(name: str) -> int | None:
        return opened(name)[1] if name in shown and opened(name)[0].names else None

    name = choose_sheet("sheet", [sheet.name for sheet in sheets], files.form.sheet, merit)
    layout, _, lines = opened(name)
    return layout, list(lines)


def _read_sheet(sheet: Any, files: Files) -> tuple[Layout, int, Iterator[str]]:
    """Also gives how many of the columns that are needed it has."""
    # An error such as #DIV/0! is a broken reading, and must not pass for a missing one.
    rows, form = sheet.iter_rows(preserve_errors=True) if sheet.height else iter(()), files.form
    first = list(islice(rows, _TOP_ROWS + (form.data_line or form.header_line or 0)))
    # Numbers that were typed as text have a decimal mark, and the others are given the same.
    typed = (cell for row in first for cell in row if isinstance(cell, str))
    numerals = Numerals(form.decimal, is_stated=True) if form.decimal else Numerals.of(typed, ",")
    separator = "," if numerals.mark == "." else ";"

    def line(row: list[Any]) -> str:
        return as_line([_text(cell, numerals.mark) for cell in row], separator)

    top = list(map(line, first))
    layout, merit = find_layout(top, replace(form, separator=separator), files.expected.columns)
    rest = chain(top[layout.lines :], map(line, rows))
    return layout._replace(numerals=numerals, wants_mark=True), merit, rest


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, float):
        return label_text(cell).replace(".", mark)
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)
