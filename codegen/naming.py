"""ASCII identifiers for users' names, safe and distinct in C, C++ and Python."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass

from anyascii import anyascii

from ..rulelang import RuleSet

_C_WORDS = """
    alignas alignof asm auto bit bool break case cdecl char code const constexpr continue data
    default do double else enum errno extern false far float for fortran goto huge i386 if inline
    int interrupt linux long main mips near nullptr offsetof pascal pixel register restrict return
    short signed sizeof sparc static static_assert struct sun switch thread_local true typedef
    typeof typeof_unqual union unix unreachable unsigned vector void volatile while
"""
_OWN_WORDS = """
    all_within array award awards bits_of block compared count divide f32 fault from_bits
    greatest_of input inputs least_of push sum_of
    is_above is_below is_equal is_finite is_finite_at is_missing is_whole is_within judge_block
    lane len math not_a_number output pick pick_real ranges rank read_once readings real_bits
    result results rounded rule scores stored_zero sum_of_readings tests values verdict
    verdict_of walk width zero
"""
RESERVED = frozenset([*_C_WORDS.split(), *_OWN_WORDS.split(), *keyword.kwlist])


def ascii_identifier(text: str) -> str:
    return "_".join(re.findall("[A-Za-z0-9]+", anyascii(text)))[:48].rstrip("_")


def artifact_name(rules: RuleSet) -> str:
    """The stem of the generated files and the prefix of the C names."""
    if rules.name.isascii() and rules.name[0] != "_":
        return str(rules.name)
    name = ascii_identifier(rules.name)
    return name if name[:1].isalpha() else f"model{name}"


class Namer:
    """Hands out lower-case identifiers, each once. Macros are upper-case, so none can clash."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._repeats: dict[str, int] = {}

    def claim(self, wish: str) -> str:
        stem = ascii_identifier(wish).lower()
        if not stem[:1].isalpha():
            stem = f"value{stem}"
        # Standard types end in _t.
        if stem in RESERVED or stem.endswith("_t"):
            stem += "_value"
        name = stem
        while name in self._taken:
            self._repeats[stem] = self._repeats.get(stem, 1) + 1
            name = f"{stem}_{self._repeats[stem]}"
        self._taken.add(name)
        return name


@dataclass(frozen=True)
class Symbols:
    """The enumerators of a model, without its prefix, in the order of the rule file."""

    inputs: tuple[str, ...]
    faults: tuple[str, ...]
    verdicts: tuple[str, ...]
    rules: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    readings: tuple[str, ...]
    """For the inputs of one step."""
    lengths: tuple[str, ...]
    """One for each array."""

    @staticmethod
    def of(rules: RuleSet) -> "Symbols":
        namer = Namer(["input_count", "verdict_count", "rule_none", "fault_none", "reading_count"])

        def claim(prefix: str, names: Iterable[str]) -> tuple[str, ...]:
            stems = (ascii_identifier(name) or "unnamed" for name in names)
            return tuple(namer.claim(f"{prefix}_{stem}").upper() for stem in stems)

        return Symbols(
            inputs=claim("input", (item.name for item in rules.inputs)),
            faults=claim("fault", (value.name for value in rules.values)),
            verdicts=claim("verdict", rules.verdicts),
            rules=claim("rule", (rule.name for rule in rules.rules)),
            categories={
                name: claim(f"{name}_is", labels) for name, labels in rules.categories.items()
            },
            readings=claim("reading", (item.name for item in rules.inputs)),
            lengths=claim("length", (item.name for item in rules.arrays)),
        )
