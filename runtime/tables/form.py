"""What the user says about a table's files, and what a job looks for in them."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...rulelang.model import Input
from ..columns import DataError


@dataclass(frozen=True)
class Form:
    """Whatever is left out is found in each file. The fields are the command line's options."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    """Counted from 1, and 0 if the columns have no names."""
    data_line: int | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    exact: Collection[str] = ()
    """Columns in which case matters, and NA is a name."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                codecs.getincrementaldecoder(self.encoding)
                "".encode(self.encoding)  # Not every codec is one of text.
            except (LookupError, ValueError):
                advice = "give one such as cp1252, cp1251 or utf-16"
                raise DataError(f"there is no encoding {self.encoding!r}; {advice}") from None
        if self.separator is not None and self.separator not in list(",;\t|: "):
            raise DataError(f"the separator is one of , ; | : tab or space, not {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"the decimal mark is . or , and not {self.decimal!r}")
        if (self.header_line or 0) < 0:
            raise DataError("--header-line counts from 1, and 0 says that there is no header")
        if self.data_line is not None and self.data_line <= (self.header_line or 0):
            raise DataError("--data-line counts from 1, and lies below the header")


@dataclass(frozen=True)
class Expected:
    """A file is read under these spellings, where its own differ only by case or spaces."""

    inputs: Sequence[Input] = ()
    names: Sequence[str] = ()
    """Other columns that the job names."""
    prefixes: Sequence[str] = ()
    """Those of arrays."""
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The categories or labels that a column is known to hold."""
    exact: Collection[str] = ()
    """Columns whose text is only copied or compared with itself, such as serial numbers."""
    readings: Collection[str] = ()
    """The columns of the inputs of every rule file that the job applies."""

    @property
    def columns(self) -> list[str]:
        """Of an array, only the ends can be known."""
        own = (item.ends if item.length else [item.column] for item in self.inputs)
        return [*(name for names in own for name in names), *self.names]
