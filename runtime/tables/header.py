"""Where a file keeps each of the table's columns."""

from collections import Counter
from collections.abc import Collection, Iterable

from ...rulelang.errors import closest, listing
from ..columns import DataError
from .files import FilePath

NOT_UTF8 = "this is not UTF-8 text; save it as CSV in UTF-8"


class Header:
    def __init__(
        self, names: list[str], line: str, path: FilePath, first: "Header | None" = None
    ) -> None:
        """`first` is that of the table's first file, whose order of columns the table has."""
        _check(names, path)
        self.names, self.line, self.path, self.width = names, line, path, len(names)
        if first:
            _check_alike(self, first)
        order = [0] * self.width
        for own, place in zip(_by_name(self), _by_name(first or self), strict=True):
            order[place] = own
        self.order = order
        """This file's place for each column of the table."""
        # No rule can name a column without a heading, such as a data frame's row numbers.
        self.places = {names[place]: place for place in order if names[place]}

    def require(self, wanted: Iterable[str]) -> None:
        require_columns(self.places, wanted, self.path)


def require_columns(table: Collection[str], wanted: Iterable[str], path: object) -> None:
    absent = [name for name in dict.fromkeys(wanted) if name not in table]
    if absent:
        match = closest(absent[0], table)
        guess = f" (did you mean {match!r}?)" if match else ""
        columns = listing(table, most=60)
        raise DataError(f"{path}: no column {listing(absent)}{guess}; its columns are {columns}")


def _by_name(header: Header) -> list[int]:
    return sorted(range(header.width), key=header.names.__getitem__)


def _check(names: list[str], path: FilePath) -> None:
    if "\0" in "".join(names):
        raise DataError(f"{path}: {NOT_UTF8}")
    if not names:
        raise DataError(f"{path}: the file is empty")
    if len(names) == 1 and any(separator in names[0] for separator in ";\t"):
        raise DataError(f"{path}: the columns are not separated by commas; save it with commas")
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise DataError(f"{path}: more than one column is called {listing(repeated)}; rename one")


def _check_alike(header: Header, first: Header) -> None:
    own, wanted = Counter(header.names), Counter(first.names)
    differences = [
        f"{verb} {listing(filter(None, names)) if any(names) else 'a column without a name'}"
        for verb, names in (("lacks", wanted - own), ("also has", own - wanted))
        if names
    ]
    if differences:
        message = f"{header.path}: its columns differ from those of {first.path}"
        raise DataError(f"{message}: it {' and '.join(differences)}")
