"""Numbers as tables spell them: with a point or a comma, in groups of digits, or as NA."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from ..columns import DataError, read_numbers
from ..words import Words

MISSING = frozenset({"?", "NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN"})
_SIGN, _POWER = "[-+−]?", "(?:[eE][-+]?[0-9]+)?"
_BARE = re.compile(rf"{_SIGN}(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+){_POWER}")
_GROUPED = re.compile(
    rf"{_SIGN}[1-9][0-9]{{0,2}}(?P<gap>[.,'’\xa0\u202f\u2009])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    r"(?:(?!(?P=gap))(?P<mark>[.,])[0-9]+)?"
)
_DOUBTFUL = re.compile(rf"{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}")
_NOT_PLAIN = re.compile("[,'’\xa0\u202f\u2009−．－]")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．－", "0123456789.-")
# The point becomes a letter that no number has, so that its cell gets a second look.
_FROM_COMMAS = ",.", ".!"


def is_numeral(cell: str) -> bool:
    cell = cell.strip()
    return bool(_BARE.fullmatch(cell) or _GROUPED.fullmatch(cell))


class Numerals(NamedTuple):
    """Either mark is read wherever it can only be a decimal one. `mark` settles 1,500 and 1.500."""

    mark: str = "."
    is_stated: bool = False
    """Then the other mark stands between thousands wherever it can."""

    @classmethod
    def of(cls, cells: Iterable[str], separator: str) -> Self:
        """From some cells of the numeric columns."""
        marks = []
        for cell in map(str.strip, cells):
            if ("." in cell or "," in cell) and not _DOUBTFUL.fullmatch(cell):
                if _BARE.fullmatch(cell):
                    marks.append("," if "," in cell else ".")
                elif match := _GROUPED.fullmatch(cell):
                    marks.append(match["mark"])
        commas, points = marks.count(","), marks.count(".")
        if commas == points:
            return cls("," if separator == ";" else ".")
        return cls("," if commas > points else ".")

    @property
    def translation(self) -> tuple[str, str] | None:
        """Letters to replace, after which a library reads most cells, and none of them wrongly."""
        return _FROM_COMMAS if self.mark == "," else None

    def quickly(self, cells: Sequence[str]) -> np.ndarray:
        """The finite readings are right. Any other needs `read`."""
        if self.translation:
            table = str.maketrans(*self.translation)
            whole = "\0".join(cells).translate(table).split("\0")
            cells = whole if len(whole) == len(cells) else [c.translate(table) for c in cells]
        return read_numbers(cells)

    def read(self, cells: Sequence[str]) -> np.ndarray:
        words = Words.of(cells)
        return read_numbers(self.all_plain(words.spellings))[words.codes]

    def all_plain(self, cells: list[str]) -> list[str]:
        if self.mark == "," or _NOT_PLAIN.search("".join(cells)):
            return list(map(self.plain, cells))
        return ["" if cell.strip() in MISSING else cell for cell in cells]

    def plain(self, cell: str) -> str:
        """A number as Python spells it, nothing for a missing one, and other text as it is."""
        text, other = cell.strip(), "." if self.mark == "," else ","
        if text in MISSING:
            return ""
        text = text if text.isascii() else text.translate(_FULL_WIDTH)
        if _BARE.fullmatch(text) and (other in text or _NOT_PLAIN.search(cell)):
            if other not in text or not _DOUBTFUL.fullmatch(text):
                return text.replace(",", ".").replace("−", "-")
            if not self.is_stated:
                both = f"{float(text.replace(',', '.').replace('−', '-')):g} or {_ungrouped(text)}"
                advice = "give the decimal mark with --decimal . or --decimal ,"
                raise DataError(f"{text!r} could mean {both}; {advice}")
        match = _GROUPED.fullmatch(text)
        # Without a decimal part, 192.168.100.200 is more likely a name.
        if match and (match["mark"] or match["gap"] not in ".," or self._groups_with(match["gap"])):
            whole, mark, part = text.partition(match["mark"] or "e")
            return _ungrouped(whole) + "." * bool(mark) + part
        return cell

    def spelt(self, cell: str, wanted: "Numerals") -> str:
        """As a file with the other mark would have it. Only a number changes."""
        if wanted.mark == self.mark or not is_numeral(cell):
            return cell
        return self.plain(cell).replace(".", wanted.mark)

    def _groups_with(self, gap: str) -> bool:
        return self.is_stated and gap != self.mark


def _ungrouped(whole: str) -> str:
    return re.sub("[^-0-9]", "", whole.replace("−", "-"))
