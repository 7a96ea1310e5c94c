"""A column of text that holds each spelling once, so that each is interpreted once."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np


class Words(Sequence[str]):
    def __init__(self, spellings: list[str], codes: np.ndarray) -> None:
        """`codes` has each row's index in `spellings`. Some spellings may be in no row."""
        self.spellings, self.codes = spellings, codes

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        indices = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
        return cls(list(indices), np.fromiter(map(indices.__getitem__, cells), np.intp, len(cells)))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        codes = self.codes[rows]
        return Words(self.spellings, codes) if codes.ndim else self.spellings[codes]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self.spellings, dtype or object)[self.codes]

    def tolist(self) -> list[str]:
        return np.asarray(self).tolist()
