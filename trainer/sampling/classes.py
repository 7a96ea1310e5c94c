"""Number the labels of a stream as they first appear."""

from typing import Any

import numpy as np

from ...runtime import DataError
from ...runtime.columns import as_cells, is_numeric
from ...runtime.words import Words
from ..features import read_as_categories

MOST_CLASSES = 1_000


class Classes:
    def __init__(self, label: str, advice: str = "") -> None:
        self._label, self._advice, self._indices = label, advice, dict[str, int]()

    @property
    def names(self) -> list[str]:
        return list(self._indices)

    def read(self, column: Any) -> np.ndarray:
        """Each row's class, or -1 if it has no label."""
        if isinstance(cells := as_cells(column), Words):
            spellings, codes = cells.spellings, cells.codes
        elif is_numeric(cells):
            spellings, codes = np.unique(cells, return_inverse=True)
        else:
            spellings, codes = cells, np.arange(len(cells))
        indices, names = read_as_categories(spellings)
        codes = np.nan_to_num(indices, nan=-1).astype(int)[codes]
        if any(name not in self._indices for name in names):
            present, firsts = np.unique(codes[codes >= 0], return_index=True)
            for index in present[np.argsort(firsts)]:
                self._indices.setdefault(names[index], len(self._indices))
        if len(self._indices) > MOST_CLASSES:
            message = f"{self._label!r} holds over {MOST_CLASSES:,} different values"
            raise DataError(f"{message}, so it names no classes{self._advice}")
        return np.array([*(self._indices.get(name, -1) for name in names), -1])[codes]
