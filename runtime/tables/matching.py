"""Find the columns that a job names among those of a file, and check their units."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from ...rulelang.errors import listing
from ...rulelang.model import Input
from ..columns import DataError
from ..windows import numbered_families
from .form import Expected
from .spellings import folded
from .units import are_alike, is_known, split_unit


def name_key(name: str) -> str:
    return folded(name).replace(" ", "")


@lru_cache(1 << 16)
def stem_key(name: str) -> str:
    return name_key(split_unit(name)[0])


def renamings(
    units: Mapping[str, str | None], expected: Expected, others: Iterable[str]
) -> dict[str, str]:
    """From a file's names to the job's. `units` has every name, with a unit if one is stated."""
    singles = {item.column: item for item in expected.inputs if not item.length}
    named = list(dict.fromkeys([*expected.columns, *others]))
    # A column that is only copied under its own spelling may still be an input under another.
    taken = {*singles, *(name for name in named if name not in expected.exact)}
    free = {name for name in units if name and name not in taken}
    found: dict[str, str] = {}

    def match(wanted: Iterable[str], names: Iterable[str], key: Callable[[str], str]) -> None:
        done = set(found.values())
        if lacking := [name for name in wanted if name not in units and name not in done]:
            found.update(_pairs(lacking, [n for n in names if n in free and n not in found], key))

    match(singles, units, name_key)
    # A unit may stand in the name, or in a row of its own. A bare name vouches for none.
    with_unit = (name for name, unit in units.items() if unit or _unit_in_name(name))
    match((n for n, item in singles.items() if _declared_unit(item)), with_unit, _bare_key)
    free.difference_update(named)
    match(named, units, name_key)
    for prefix in expected.prefixes:
        if not numbered_families(prefix, free):
            alike = (n for n in free if n[: len(prefix)].casefold() == prefix.casefold())
            own = {prefix + name[len(prefix) :]: name for name in alike if name not in found}
            families = numbered_families(prefix, own)
            found |= {own[name]: name for _, family in families for _, name in family}
    return found


def loosely(name: str, names: Iterable[str]) -> str | None:
    """The one that differs from it only by case or spaces."""
    return next(iter(_pairs([name], names, name_key)), None)


def _pairs(
    wanted: Sequence[str], names: Iterable[str], key: Callable[[str], str]
) -> dict[str, str]:
    having, wanting = defaultdict(list), defaultdict(list)
    for groups, members in ((having, names), (wanting, wanted)):
        for name in members:
            groups[key(name)].append(name)
    for each, own in wanting.items():
        if len(having[each]) > 1 and len(own) == 1:
            raise DataError(f"{own[0]!r} could be any of {listing(having[each])}; rename one")
    return {having[k][0]: own[0] for k, own in wanting.items() if len(having[k]) == len(own) == 1}


def check_units(
    inputs: Iterable[Input],
    written: Mapping[str, str],
    stated: Mapping[str, str],
    given: Collection[str],
) -> None:
    """`written` has each column's name in the file, and `given` those whose unit the user gave."""
    for item in inputs:
        if not (declared := _declared_unit(item)):
            continue
        families = numbered_families(item.column, stated) if item.length else []
        lines = [name for _, family in families if len(family) == item.length for _, name in family]
        # Of a bracket such as (filtered), training makes a unit that is none.
        is_real = is_known(declared) or declared != split_unit(item.column)[1]
        for name in lines or written.keys() & {item.column}:
            units = [stated.get(name)] if is_real else []
            if is_known(declared) and not lines and name not in given:
                units.append(_unit_in_name(written[name]))
            for unit in filter(None, units):
                if not are_alike(unit, declared):
                    clash = f"the column {written[name]!r} is in {unit}, but the rules"
                    advice = f"if those are the same, add --unit '{name}={declared}'"
                    raise DataError(f"{clash} take {declared}, and nothing is converted; {advice}")


def _declared_unit(item: Input) -> str | None:
    return item.unit or _unit_in_name(item.column)


def _unit_in_name(name: str) -> str | None:
    unit = split_unit(name)[1]
    return unit if unit and is_known(unit) else None


def _bare_key(name: str) -> str:
    return stem_key(name) if _unit_in_name(name) else name_key(name)
