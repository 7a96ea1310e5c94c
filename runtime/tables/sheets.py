"""Choose one of the tables in a file: a workbook's sheet, or a group of channels."""

from collections.abc import Callable, Sequence

from ...rulelang.errors import listing
from ..columns import DataError


def choose_sheet(
    kind: str, names: Sequence[str], given: str | int | None, merit: Callable[[str], int | None]
) -> str:
    """`merit` says how many of the columns that are needed a sheet has; None if it has no rows."""
    if given is not None:
        choices = {str(number): name for number, name in enumerate(names, 1)}
        choices |= {name.strip().casefold(): name for name in names} | {n: n for n in names}
        if (name := choices.get(str(given), choices.get(str(given).strip().casefold()))) is None:
            raise DataError(f"there is no {kind} {given!r}; the {kind}s are {listing(names)}")
        return name
    merits = {name: count for name in names if (count := merit(name)) is not None}
    best = [name for name, count in merits.items() if count == max(merits.values())]
    if not best:
        raise DataError("the file is empty")
    if len(best) > 1:
        advice = "choose one with --sheet, by its name or its number from 1"
        raise DataError(f"{len(best)} {kind}s could be meant: {listing(best)}; {advice}")
    return best[0]
