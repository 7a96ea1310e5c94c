"""Run one artifact on the verification rows, and say how it did."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..rulelang import RuleSet
from ..runtime import Model, Results
from .differences import Difference, first_difference
from .footprint import Footprint, measure, require_room
from .profile import Profile
from .proofs import Proof
from .rows import Rows
from .run_c import run_c
from .run_python import run_python
from .running import Calls, Lacking, NotRun
from .toolchain import Toolchain, find_toolchain

ADVICE = "run 'rulestand compile' again"


@dataclass(frozen=True)
class ArtifactCheck:
    artifact: str
    files: list[str]
    problems: list[str]
    """Why it is stale, too large, or could not be run."""
    difference: Difference | None = None
    ran_with: str | None = None
    footprint: Footprint | None = None
    proof: Proof | None = None
    """Only if one was asked for, and never of the Python."""

    @property
    def agrees(self) -> bool:
        """On the rows that were run."""
        return not self.problems and self.difference is None

    @property
    def ok(self) -> bool:
        return self.agrees and (self.proof is None or self.proof.status == "proved")


@dataclass(frozen=True)
class Checker:
    rules: RuleSet
    rows: Rows
    reference: Results
    compiler: str | None
    budgets: Mapping[str, int]
    prove_within: float | None

    def check(
        self, artifact: str, profile: Profile, files: dict[str, bytes], problems: list[str]
    ) -> ArtifactCheck:
        result = ArtifactCheck(artifact, list(files), problems)
        run = {"c": partial(self._c, profile), "python": self._python, "onnx": self._onnx}[artifact]
        # Running copies of the very bytes that were hashed leaves the user's folder untouched.
        # On Windows a virus scanner may still hold a program that has just run.
        with TemporaryDirectory(prefix="rulestand-", ignore_cleanup_errors=True) as scratch:
            for name, content in files.items():
                Path(scratch, name).write_bytes(content)
            try:
                return run(result, Path(scratch))
            except NotRun as reason:
                flags = "check the compiler's flags, or " * (artifact == "c")
                advice = "" if isinstance(reason, Lacking) else f"; {flags}{ADVICE}"
                return replace(result, problems=[*problems, f"{reason}{advice}"])

    def _compared(self, result: ArtifactCheck, calls: Calls, ran_with: str) -> ArtifactCheck:
        readings, from_data = self.rows.readings, self.rows.from_data
        difference = first_difference(self.rules, readings, self.reference, calls, from_data)
        return replace(result, difference=difference, ran_with=ran_with)

    def _proved(
        self,
        result: ArtifactCheck,
        scratch: Path,
        run: Callable[[np.ndarray], Calls],
        toolchain: Toolchain | None = None,
    ) -> ArtifactCheck:
        if self.prove_within is None:
            return result
        from .proof.prover import prove

        def is_covered(call: str) -> bool:
            return toolchain is None or call.endswith(("_decide", "_predict"))

        def replay(rows: np.ndarray) -> Difference | None:
            calls = {call: fields for call, fields in run(rows).items() if is_covered(call)}
            return first_difference(self.rules, rows, Model(self.rules).evaluate(rows), calls)

        # This also keeps a proof from standing where a test has shown its assumptions to be wrong.
        if result.difference and is_covered(result.difference.call):
            return replace(result, proof=Proof.refuted(result.difference))
        return replace(
            result, proof=prove(self.rules, scratch, toolchain, replay, self.prove_within)
        )

    def _c(self, profile: Profile, result: ArtifactCheck, scratch: Path) -> ArtifactCheck:
        toolchain = find_toolchain(profile, self.compiler)
        run = partial(run_c, self.rules, folder=scratch, toolchain=toolchain)
        try:
            calls = run(self.rows.readings)
        except NotRun:
            # Being too large, if it is, is the likelier cause and the more useful thing to say.
            if not profile.is_host:
                require_room(self.rules, scratch, toolchain)
            raise
        result = self._compared(result, calls, str(toolchain))
        result = self._proved(result, scratch, run, toolchain)
        if profile.is_host:
            return result
        footprint = measure(self.rules, self.rows, scratch, toolchain)
        problems = [*result.problems, *footprint.excesses(profile, self.budgets)]
        return replace(result, problems=problems, footprint=footprint)

    def _python(self, result: ArtifactCheck, scratch: Path) -> ArtifactCheck:
        calls = run_python(self.rules, self.rows.readings, scratch)
        return self._compared(result, calls, "a clean interpreter")

    def _onnx(self, result: ArtifactCheck, scratch: Path) -> ArtifactCheck:
        try:
            from .run_onnx import run_onnx  # A folder of C alone is verified without onnxruntime.
        except ImportError as error:
            raise Lacking(f"{error}; run 'pip install onnxruntime'") from None
        run = partial(run_onnx, self.rules, folder=scratch)
        calls = run(self.rows.readings)
        result = self._compared(result, calls, "onnxruntime, optimisation on and off")
        return self._proved(result, scratch, run)
