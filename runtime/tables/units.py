"""Tell whether two spellings mean the same unit. Nothing is ever converted."""

import re
import unicodedata
from functools import lru_cache

_BRACKETED = re.compile(r"(.*\S)\s*[\[(]([^\[\]()]+)[\])]", re.DOTALL)
_NO_UNIT = ("", "-", "--", "–", "—", "/", "#", "none")
_PREFIXES = {
    **{"pico": "p", "nano": "n", "micro": "u", "milli": "m", "centi": "c", "deci": "d"},
    **{"hecto": "h", "kilo": "k", "mega": "M", "giga": "G"},
}
# Each symbol, and a pattern for its other spellings in lower case and without spaces.
_SCALABLE = {
    "V": "volts?|vdc|vac",
    "A": "amps?|amperes?",
    "W": "watts?",
    "Wh": "watthours?",
    "Ah": "amphours?",
    "VA": "va",
    "J": "joules?",
    "N": "newtons?",
    "Nm": "newtonmet(?:er|re)s?",
    "Pa": "pascals?",
    "bar": "bars",
    "Hz": "hertz|cps",
    "Ω": "ohms?",
    "F": "farads?",
    "H": "henry",
    "T": "tesla",
    "m": "met(?:er|re)s?",
    "g": "grams?",
    "l": "lit(?:er|re)s?",
    "s": "secs?|seconds?",
    "mol": "moles?",
    "rad": "radians?",
}
_FIXED = {
    "°C": "(?:°|o|deg|degrees?|grad)?c(?:elsius)?",
    "°F": "(?:°|o|deg|degrees?)f|(?:°|deg|degrees?)?fahrenheit",
    "K": "°k|degk|kelvin",
    "°": "deg|degrees?",
    "%": "percent|pct|%r[hf]|r[hf]%|%vol|vol%",
    "rpm": "(?:1|r|u|rev|tr)/min|min-1",
    "1/s": "s-1",
    "min": "mins|minutes?",
    "h": "hrs?|hours?",
    "d": "days?",
    "in": "inch|inches",
    "ft": "foot|feet",
    "lb": "lbs|lbf|pounds?",
    "ftlb": "ftlb[fs]|lb[fs]?ft",
    "inlb": "inlb[fs]|lb[fs]?in",
    "counts": "count|cnt|lsb",
    **{unit: unit for unit in ("psi", "atm", "torr", "mmhg", "db", "dbm", "ppm", "ppb", "ph")},
    **{unit: unit for unit in ("lx", "mph", "gpm", "cfm", "hp", "kgf", "oz")},
}
# Both milli and mega of these are measured, so that the case of an m must be believed.
_CASED = ("V", "A", "W", "Wh", "J", "N", "Pa", "Hz", "Ω")


def split_unit(heading: str) -> tuple[str, str | None]:
    """`Torque [Nm]` gives Torque and Nm. A number in brackets is an index."""
    match = _BRACKETED.fullmatch(heading)
    return (match[1], match[2]) if match and not match[2].isdigit() else (heading, None)


def unit_in_cell(cell: str) -> str | None:
    """From a row of units, where they may stand in brackets, with a dash for none."""
    unit = cell.strip()
    unit = unit[1:-1].strip() if unit[:1] + unit[-1:] in ("[]", "()") else unit
    return None if unit.lower() in _NO_UNIT else unit


def is_known(unit: str) -> bool:
    return _symbol(unit) is not None


def are_alike(one: str, other: str) -> bool:
    if is_known(one) and is_known(other):
        return _symbol(one) == _symbol(other)
    return _compact(one).lower() == _compact(other).lower()


def _compact(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", unit).replace("−", "-").replace(" per ", "/")
    return re.sub("[μΜ]", "u", re.sub(r"[\s·⋅*.^_]|-(?!\d)", "", unit))


@lru_cache(1024)
def _symbol(unit: str) -> str | None:
    if whole := _simple_symbol(unit := _compact(unit)):
        return whole
    symbols = []
    for part in unit.split("/"):
        power = part[-1:] if part[-1:] in ("2", "3") else ""
        if not (symbol := _simple_symbol(part.removesuffix(power))):
            return None
        symbols.append(symbol + power)
    return "/".join(symbols)


def _simple_symbol(unit: str) -> str | None:
    lower = unit.lower()
    if symbol := _looked_up(lower, _FIXED) or _looked_up(lower, _SCALABLE):
        return symbol
    for word, prefix in _PREFIXES.items():
        for start in (word, prefix.lower()):
            if lower.startswith(start) and (base := _looked_up(lower[len(start) :], _SCALABLE)):
                is_mega = unit.startswith("M") and start == "m" and base in _CASED
                return ("M" if is_mega else prefix) + base
    return None


def _looked_up(lower: str, spellings: dict[str, str]) -> str | None:
    found = (s for s, others in spellings.items() if re.fullmatch(f"{s.lower()}|{others}", lower))
    return next(found, None)
