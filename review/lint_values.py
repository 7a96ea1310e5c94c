"""Lint of inputs and `let`s: those that nothing reads, and readings that it pays to lose."""

from typing import Any

from ..rulelang import UNDECIDED
from ..rulelang.analysis import names_read, walk
from ..rulelang.model import Arithmetic, Count, Input, Let
from ..rulelang.printer import anchor_of
from .findings import Inspection
from .lint_conditions import ConditionChecks, Owner
from .questions import question
from .views import View


def _is_sound(view: View) -> Any:
    return view.sound


def _is_sound_up_to(view: View, count: int) -> Any:
    return ~view.any_of(view.is_at_fault(value.name) for value in view.rules.values[:count])


def _is_only_fault(view: View, name: str) -> Any:
    others = (view.is_at_fault(item.name) for item in view.rules.inputs)
    return view.is_at_fault(name) & ~view.any_of(others)


def _gains_by_losing(view: View, name: str) -> Any:
    """Undecided has no rank, but it is worse than passing."""
    verdicts, after = view.rules.verdicts, view.losing(name)
    gains = [view.sound & view.gives(UNDECIDED) & after.gives(verdicts[0])]
    for rank, verdict in enumerate(verdicts):
        gains.append(view.gives(verdict) & view.any_of(map(after.gives, verdicts[:rank])))
    return view.any_of(gains)


def has_sound_parts(inspection: Inspection) -> bool:
    """Without any, every other check would strike too."""
    values, search = inspection.rules.values, inspection.search
    answer = inspection.ask(question(_is_sound), values[-1].name, "any part is free of faults")
    if answer.is_impossible:
        hopeless = (
            value
            for count, value in enumerate(values, 1)
            if search.ask(question(_is_sound_up_to, count)).is_impossible
        )
        value = next(hopeless, values[-1])
        message = f"every part is undecided, since {value.name} or a value above it is never finite"
        inspection.report("always-undecided", value.name, anchor_of(value), message)
    return not answer.is_impossible


def check_unused(inspection: Inspection) -> None:
    read = names_read(inspection.rules)
    for value in (value for value in inspection.rules.values if value.name not in read):
        if isinstance(value, Input):
            message = f"nothing reads the input {value.name}; it is only checked for faults"
        elif value.is_output or _is_guard(inspection, value):
            continue
        else:
            message = f"nothing reads the let {value.name}"
            if inspection.search.ask(question(_is_only_fault, value.name), is_minor=True).exists:
                message += "; it only leaves a part undecided where it is not finite"
        inspection.report("unused", value.name, anchor_of(value), message)


def _is_guard(inspection: Inspection, let: Let) -> bool:
    """A number divided by something that may be 0 is there to leave such a part undecided."""
    match let.expression:
        case Arithmetic(float(), (("/", _),)):
            asked, doubt = question(_is_only_fault, let.name), f"{let.name} can be infinite"
            return not inspection.ask(asked, let.name, doubt, is_minor=True).is_impossible
    return False


def check_counts(inspection: Inspection, conditions: ConditionChecks) -> None:
    for let in inspection.rules.lets:
        for count in (node for node in walk(let.expression) if isinstance(node, Count)):
            for condition in count.conditions:
                conditions.check(condition, Owner(f"let {let.name}", anchor_of(let)))


def check_losses(inspection: Inspection) -> None:
    rules, search, read = inspection.rules, inspection.search, names_read(inspection.rules)
    names = [*rules.verdicts, UNDECIDED]
    for item in rules.inputs:
        if rules.output or item.name not in read or not (item.optional or item.default is not None):
            continue
        asked = question(_gains_by_losing, item.name)
        doubt = f"losing the reading of {item.name} can improve a verdict"
        if inspection.ask(asked, item.name, doubt, is_minor=True).exists:
            row = search.plain_row(asked)
            without = row.copy()
            without[search.parts.stretches.by_position[rules.positions[item.name]]] = float("nan")
            before, after = (names[inspection.result_on(r).verdict[0]] for r in (row, without))
            message = f"losing the reading of {item.name} can turn {before} into {after}"
            example = search.example(asked)
            inspection.report("lost-reading", item.name, anchor_of(item), message, example, True)
