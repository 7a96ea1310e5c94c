"""What each measurement costs."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from ...rulelang.errors import listing, suggest
from ...runtime import DataError
from ...runtime.cells import read_number


def checked_prices(cells: Mapping[str, Any], columns: Collection[str]) -> dict[str, float]:
    """No price is assumed, since any guess would favour or hinder that column unseen."""
    if unpriced := [column for column in columns if column not in cells]:
        spare = [str(name) for name in cells if name not in columns]
        advice = suggest(unpriced[0], spare, "").replace("did you mean", "is it misspelt as")
        raise DataError(f"no price is given for {listing(unpriced)}; {advice}".rstrip("; "))
    prices = {column: read_number(cells[column]) for column in columns}
    for column, price in prices.items():
        if not 0 <= price < math.inf:
            message = f"the price of {column!r} must be a number from 0 up"
            raise DataError(f"{message}, not {str(cells[column])!r}")
    return prices
