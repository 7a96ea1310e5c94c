"""Ask z3 for a row on which an artifact and the reference differ."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import z3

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
from .leads import rows_against_loops, rows_near
from .pairing import paired_steps, paired_sums

_STRATEGY = ("simplify", "fpa2bv", "simplify", "smt")


def prove(
    rules: RuleSet,
    folder: Path,
    toolchain: Toolchain | None,
    replay: Callable[[np.ndarray], Difference | None],
    seconds: float,
) -> Proof:
    """Of the C in `folder` or, without a toolchain, of the graph. `replay` runs the real thing."""
    if rules.policy == "strongest":
        return Proof.not_proved("fuzzy rules are only tested")
    deadline = Deadline(seconds)
    try:
        with deadline.minding_interrupts():
            return _Prover(rules, deadline).prove(folder, toolchain, replay)
    except Unreadable as reason:
        return Proof.not_proved(str(reason))
    except NotRun as reason:
        return Proof.not_proved(f"a step of the proof failed, as {reason}")
    except RecursionError:
        return Proof.not_proved("it nests too deeply to be read")
    except OutOfTime:
        return Proof.not_proved(f"not decided in {seconds:g} seconds; raise --time-limit")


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
        replay: Callable[[np.ndarray], Difference | None],
    ) -> Proof:
        algebra = self.algebra
        own_steps, own_sums = len(algebra.steps), len(algebra.sums)
        try:
            behaviour = self._read(folder, toolchain)
        except Unreadable as reason:
            has_loops = toolchain and self.rules.has_windows
            if has_loops and (
                difference := replay(rows_against_loops(self.rules, reason.suspects))
            ):
                return Proof.refuted(difference)
            raise
        differs = any_of([*self._differences(behaviour), *behaviour.hazards])
        steps, sums = list(algebra.steps.values()), list(algebra.sums.values())
        known = [*algebra.facts, *paired_steps(steps[:own_steps], steps[own_steps:])]
        known += self._paired_sums(known, sums[:own_sums], sums[own_sums:])
        # Whatever is left out only allows more solutions, so a proof without it stands.
        for more in [[differs], *filter(None, [self.ties, algebra.definitions])]:
            known += more
            solver = z3.Then(*_STRATEGY).solver()
            solver.add(known)
            solution = self._solve(solver)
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

            return read_c(self.rules, self.row, folder, toolchain, self.deadline.check)
        from .onnx_reading import read_onnx  # A folder of C alone is proved without onnx.

        return read_onnx(self.rules, self.row, folder, self.deadline.check)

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
        on_sound_rows = cache(lambda: self._solver([*known, negated(self.is_faulty)]))
        answers: dict[tuple[int, int], bool] = {}

        def seem_equal(one: Truth, other: Truth) -> bool:
            if (key := (one.get_id(), other.get_id())) not in answers:
                answers[key] = one.eq(other) or self._solve(on_sound_rows(), one != other) is None
            return answers[key]

        for hint in paired_sums(own, theirs, seem_equal):
            hints.append(hint)
            on_sound_rows().add(hint)
        return hints

    def _solver(self, truths: list[Truth]) -> z3.Solver:
        solver = z3.Solver()
        solver.add(truths)
        return solver

    def _solve(self, solver: z3.Solver, *assumed: Truth) -> z3.ModelRef | None:
        self.deadline.check()
        solver.set(timeout=int(np.clip(1000 * self.deadline.left, 1, 2**31)))
        answer = solver.check(*assumed)
        if answer != z3.unknown:
            return solver.model() if answer == z3.sat else None
        raise KeyboardInterrupt if "keyboard" in solver.reason_unknown() else OutOfTime


def _kind(symbol: Any) -> object:
    return symbol.algebra if isinstance(symbol, Float) else type(symbol)
