"""A scorecard's single conditions, on bins."""

from typing import NamedTuple

import numpy as np

from ..binning import MISSING, UNLISTED, Binned
from ..drafts import ABOVE, ABSENT, AMONG, AT_MOST, OPPOSITES


class Clause(NamedTuple):
    feature: int
    kind: int
    code: int
    """The last bin below a bound, or a category's bin."""

    @property
    def is_bound(self) -> bool:
        return self.kind in (AT_MOST, ABOVE)

    def opposite(self) -> "Clause":
        return self._replace(kind=OPPOSITES[self.kind])

    def others_in(self, rule: "tuple[Clause, ...]") -> "tuple[Clause, ...]":
        return tuple(other for other in rule if other != self)

    def rows(self, table: Binned) -> np.ndarray:
        codes, kind = table.by_feature[self.feature], self.kind
        if kind == AT_MOST:
            return codes <= self.code
        if kind == ABOVE:
            return (codes > self.code) & (codes < UNLISTED)
        if kind in (AMONG, ABSENT):
            return codes == self.code
        return (codes != self.code) & (codes != MISSING)
