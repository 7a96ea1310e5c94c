"""What the single-row calls of the delivered C give, as symbols."""

import math
from pathlib import Path
from typing import Any

from ...codegen import compile_rules
from ...codegen.naming import artifact_name
from ...review.deadline import Deadline
from ...review.symbolic_row import SymbolicRow
from ...review.symbols import Float
from ...review.wholes import all_of, negated
from ...rulelang import RuleSet
from ..running import result_fields
from ..toolchain import Toolchain
from .c_machine import Machine
from .c_memory import Pointer, PointerType, RecordType, allocate
from .c_source import Source
from .claims import Behaviour, Unreadable

_TABLES = {"tests", "ranges"}
_LONG_DIVISION = ("divide", "bits_of", "from_bits", "real_bits")
_ASSUMPTIONS = (
    "The compiler keeps to C99, with two's complement and little-endian numbers.",
    "Each float operation of the C rounds once, to nearest, as in IEEE 754, and keeps subnormals.",
)
_DIVISION = "The long division in the C is the generated one, and rounds as IEEE 754 does."


def read_c(
    rules: RuleSet, row: SymbolicRow, folder: Path, toolchain: Toolchain, deadline: Deadline
) -> Behaviour:
    name = artifact_name(rules)
    source = Source(folder, name, toolchain)
    if _TABLES & source.by_name.keys():
        raise Unreadable("the tables of --optimize size are only tested; compile for speed")
    known = (
        {"divide": _long_division} if _has_long_division(rules, source, folder, toolchain) else {}
    )
    machine = Machine(source, row.algebra, toolchain.profile, known, deadline)
    try:
        calls = _calls(rules, machine, Pointer(row.algebra, row))
    except Unreadable as error:
        raise Unreadable(f"{machine.place()} {error}") from None
    others = (f"{name}_predict_batch", *[f"{name}_step"] * bool(rules.history))
    return Behaviour(
        calls, tuple(machine.hazards), _ASSUMPTIONS + (_DIVISION,) * len(known), others
    )


def _calls(rules: RuleSet, machine: Machine, inputs: Pointer) -> dict[str, dict[str, list[Any]]]:
    decide, predict = (f"{artifact_name(rules)}_{call}" for call in ("decide", "predict"))
    fields = result_fields(rules)
    match machine.signature(decide):
        case [None, _, PointerType(RecordType(members) as record)] if dict(members).keys() >= set(
            fields
        ):
            result = allocate(record, 0, 0)
        case _:
            raise Unreadable(f"declares {decide} or its result otherwise than the manual")
    machine.call(decide, [inputs, Pointer(record, [result])])

    def symbols(place: Any) -> list[Any]:
        numbers = map(machine.load, place.items if isinstance(place, Pointer) else [place])
        return [x if isinstance(x, Float) else x.whole() for x in numbers]

    return {
        decide: {field: symbols(result.members[field]) for field in fields},
        predict: {fields[0]: symbols(machine.call(predict, [inputs]))},
    }


def _has_long_division(rules: RuleSet, source: Source, folder: Path, toolchain: Toolchain) -> bool:
    """Its loops are beyond the solver, so only the very one that is generated counts."""
    if "while" not in (source.text_of("divide") or ""):
        return False
    (fresh := folder / "generated").mkdir(exist_ok=True)
    # The C for a PC may have been built for a controller, and the other way round.
    for is_controller in (True, False):
        tuning = toolchain.profile.tuning()._replace(controller=is_controller)
        for name, content in compile_rules(rules, ["c"], tuning).items():
            (fresh / name).write_bytes(content)
        generated = Source(fresh, artifact_name(rules), toolchain)
        if all(source.text_of(part) == generated.text_of(part) for part in _LONG_DIVISION):
            return True
    raise Unreadable("its long division is not the one that is generated")


def _long_division(left: Float, right: Float) -> Float:
    algebra, is_plain = (
        left.algebra,
        all_of([left.is_finite, right.is_finite, negated(right.is_zero)]),
    )
    return algebra.select(is_plain, left / right, algebra.real(math.nan))
