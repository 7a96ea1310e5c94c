"""Ask z3 for a row on which an artifact and the reference differ."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import z3

from ...codegen import compile_rules
from ...codegen.artifacts import MANIFEST
from ...codegen.tuning import Tuning
from ...review.asking import Unfinished, solve, solver_for_floats
from ...review.deadline import Deadline, OutOfTime
from ...review.floats import OnFloats
from ...review.symbolic_row import SymbolicRow
from ...review.symbols import Float
from ...review.wholes import Truth, Whole, any_of, negated
from ...rulelang import RuleSet
from ...runtime.evaluator import Ending, Evaluator
from ..differences import Difference
from ..proofs import Proof
from ..running import NotRun
from ..toolchain import Toolchain
from .claims import Behaviour, Unreadable
from .leads import rows_at, rows_near
from .oddities import first_changed_line, numbers_in
from .pairing import paired_steps, paired_sums

Replay: TypeAlias = Callable[[np.ndarray], Difference | None]


def prove(
    rules: RuleSet,
    folder: Path,
    toolchain: Toolchain | None,
    replay: Replay,
    seconds: float,
) -> Proof:
    """Of the C in `folder` or, without a toolchain, of the graph. `replay` runs the real thing."""
    if rules.policy == "strongest":
        return Proof.not_proved("fuzzy rules are only tested")
    deadline = Deadline(seconds)
    tuning = toolchain.profile.tuning() if toolchain else Tuning()
    generated = compile_rules(rules, ["c" if toolchain else "onnx"], tuning)
    files = {name: (folder / name).read_bytes() for name in generated if name != MANIFEST}
    try:
        with deadline.minding_interrupts():
            proof = _Prover(rules, deadline).prove(folder, toolchain, replay)
    except (Unreadable, NotRun) as reason:
        proof = Proof.not_proved(str(reason))
    except RecursionError:
        proof = Proof.not_proved("it nests too deeply to be read")
    except (OutOfTime, Unfinished):
        proof = Proof.not_proved(f"not decided in {seconds:g} seconds; raise --time-limit")
    if all(content == generated[name] for name, content in files.items()):
        return proof
    if proof.status == "not proved":
        return _refuted_by_own_numbers(rules, files, generated, replay) or proof
    for name in filter(lambda name: name.endswith(".h") and proof.status == "proved", files):
        # A caller depends on names in it that the C itself never uses.
        if line := first_changed_line(files[name], generated[name]):
            return Proof.not_proved(f"{name}:{line} is not what is generated from these rules")
    return proof


def _refuted_by_own_numbers(
    rules: RuleSet, files: dict[str, bytes], generated: dict[str, bytes], replay: Replay
) -> Proof | None:
    """An edit that the solver cannot follow mostly names the reading at which it shows."""
    odd: set[float] = set()
    for name, content in files.items():
        own, usual = (
            numbers_in(name, text, rules.precision) for text in (content, generated[name])
        )
        odd |= own - usual
    with suppress(NotRun):
        if difference := replay(rows_at(rules, sorted(filter(math.isfinite, odd)))):
            return Proof.refuted(difference)
    return None


class _Prover:
    def __init__(self, rules: RuleSet, deadline: Deadline) -> None:
        self.rules, self.deadline = rules, deadline
        self.algebra = OnFloats(rules.precision)
        self.ties: list[Truth] = []
        self.row = SymbolicRow(self.algebra, rules, ties=self.ties)
        evaluator = Evaluator(rules, self.algebra)
        self.values, faults = evaluator.values(self.row)
        self.is_faulty = any_of(faults)
        conditions, scores = evaluator(self.row)
        self.expected = {
            field: [self._chosen(conditions, [ending[at] for ending in evaluator.endings])]
            for at, field in enumerate(Ending._fields)
        }
        on_fault = self.algebra.real(np.nan) if rules.output else Whole()
        results = [self.algebra.select(self.is_faulty, on_fault, score) for score in scores]
        self.expected["output" if rules.output else "scores"] = results

    def _chosen(self, conditions: list[Truth], numbers: list[int]) -> Whole:
        result = Whole(numbers[-1])
        for condition, number in reversed(list(zip(conditions, numbers, strict=False))):
            self.deadline.check()
            result = Whole(number).where(condition, result)
        return result

    def prove(
        self,
        folder: Path,
        toolchain: Toolchain | None,
        replay: Replay,
    ) -> Proof:
        algebra = self.algebra
        own_steps, own_sums = len(algebra.steps), len(algebra.sums)
        behaviour = self._read(folder, toolchain)
        differs = any_of([*self._differences(behaviour), *behaviour.hazards])
        steps, sums = list(algebra.steps.values()), list(algebra.sums.values())
        known = [*algebra.facts, *paired_steps(steps[:own_steps], steps[own_steps:])]
        known += self._paired_sums(known, sums[:own_sums], sums[own_sums:])
        # Whatever is left out only allows more solutions, so a proof without it stands.
        for more in [[differs], *filter(None, [self.ties, algebra.definitions])]:
            known += more
            solver = solver_for_floats(in_bits=False)
            solver.add(known)
            solution = solve(solver, self.deadline)
            if solution is None:
                return Proof.proved(list(behaviour.calls), behaviour.assumptions, behaviour.unread)
            wanted = [value.value_in(solution) for value in self.values]
            rows = rows_near(self.rules, self.row.example(solution), wanted, self.deadline)
            if difference := replay(rows):
                return Proof.refuted(difference)
        return Proof.not_proved("the solver sees a difference that no row has shown")

    def _read(self, folder: Path, toolchain: Toolchain | None) -> Behaviour:
        if toolchain:
            from .c_reading import read_c

            return read_c(self.rules, self.row, folder, toolchain, self.deadline)
        from .onnx_reading import read_onnx  # A folder of C alone is proved without onnx.

        return read_onnx(self.rules, self.row, folder, self.deadline)

    def _differences(self, behaviour: Behaviour) -> Iterator[Truth]:
        for fields in behaviour.calls.values():
            for field, symbols in fields.items():
                wanted: list[Any] = self.expected[field]
                if list(map(_kind, symbols)) != list(map(_kind, wanted)):
                    raise Unreadable(f"its {field} has another type or length than in the manual")
                for one, other in zip(symbols, wanted, strict=True):
                    yield negated(one.is_like(other)) if isinstance(one, Float) else one != other

    def _paired_sums(
        self, known: list[Truth], own: list[Whole], theirs: list[Whole]
    ) -> list[Truth]:
        hints: list[Truth] = []
        on_sound_rows = z3.Solver()
        on_sound_rows.add(*known, negated(self.is_faulty))
        answers: dict[tuple[int, int], bool] = {}

        def seem_equal(one: Truth, other: Truth) -> bool:
            if (key := (one.get_id(), other.get_id())) not in answers:
                answers[key] = (
                    one.eq(other) or solve(on_sound_rows, self.deadline, one != other) is None
                )
            return answers[key]

        for hint in paired_sums(own, theirs, seem_equal):
            hints.append(hint)
            on_sound_rows.add(hint)
        return hints


def _kind(symbol: Any) -> object:
    return symbol.algebra if isinstance(symbol, Float) else type(symbol)
