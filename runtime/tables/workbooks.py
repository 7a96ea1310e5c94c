"""Excel and OpenDocument workbooks. A sheet is read as the CSV file that it would be saved as."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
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
        return _read(calamine.CalamineWorkbook.from_filelike(file), files)
    except calamine.PasswordError:
        raise DataError("the workbook has a password; save a copy without it") from None
    except calamine.CalamineError as error:
        raise DataError(f"this is no workbook, or a damaged one ({error})") from None


def _read(book: Any, files: Files) -> tuple[Layout, Lines]:
    form, wanted = replace(files.form, separator=","), files.expected.columns
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]

    @cache
    def opened(name: str) -> tuple[list[str], Iterator[str]]:
        lines = _lines(book.get_sheet_by_name(name, load_merged_cells=False))
        return list(islice(lines, _TOP_ROWS + (form.data_line or form.header_line or 0))), lines

    def merit(name: str) -> int | None:
        if name not in shown or not opened(name)[0]:
            return None
        return find_layout(opened(name)[0], form, wanted)[1]

    top, lines = opened(choose_sheet("sheet", [s.name for s in sheets], form.sheet, merit))
    layout, rest = find_layout(top, form, wanted)[0], Lines(lines)
    rest.unread("".join(top[layout.lines :]))
    # Whatever mark the numbers that were typed as text have, the others are written with a point.
    return layout._replace(numerals=Numerals(is_stated=form.decimal == "."), wants_mark=True), rest


def _lines(sheet: Any) -> Iterator[str]:
    # An error such as #DIV/0! is a broken reading, and must not pass for a missing one.
    for row in sheet.iter_rows(preserve_errors=True) if sheet.height else ():
        yield as_line(map(_text, row))


def _text(cell: Any) -> str:
    if isinstance(cell, calamine.CellError):
        return cell.value
    return cell if isinstance(cell, str) else label_text(cell)
