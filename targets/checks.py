"""Run one artifact on the verification rows, and say how it did."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..rulelang import RuleSet
from ..runtime import Results
from .differences import Difference, first_difference
from .footprint import Footprint, measure, require_room
from .profile import Profile
from .rows import Rows
from .run_c import run_c
from .run_python import run_python
from .running import Calls, Lacking, NotRun
from .toolchain import find_toolchain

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

    @property
    def ok(self) -> bool:
        return not self.problems and self.difference is None


@dataclass(frozen=True)
class Checker:
    rules: RuleSet
    rows: Rows
    reference: Results
    profile: Profile
    compiler: str | None
    budgets: Mapping[str, int]

    def check(self, artifact: str, files: dict[str, bytes], problems: list[str]) -> ArtifactCheck:
        result = ArtifactCheck(artifact, list(files), problems)
        run = {"c": self._c, "python": self._python, "onnx": self._onnx}[artifact]
        # Running copies of the very bytes that were hashed leaves the user's folder untouched.
        with TemporaryDirectory(prefix="rulestand-") as scratch:
            for name, content in files.items():
                Path(scratch, name).write_bytes(content)
            try:
                return run(result, Path(scratch))
            except NotRun as reason:
                flags = "check the compiler's flags, or " * (artifact == "c")
                advice = "" if isinstance(reason, Lacking) else f"; {flags}{ADVICE}"
                return replace(result, problems=[*problems, f"{reason}{advice}"])

    def _compared(self, result: ArtifactCheck, calls: Calls, ran_with: str) -> ArtifactCheck:
        difference = first_difference(self.rules, self.rows, self.reference, calls)
        return replace(result, difference=difference, ran_with=ran_with)

    def _c(self, result: ArtifactCheck, scratch: Path) -> ArtifactCheck:
        toolchain = find_toolchain(self.profile, self.compiler)
        try:
            calls = run_c(self.rules, self.rows.readings, scratch, toolchain)
        except NotRun:
            # Being too large, if it is, is the likelier cause and the more useful thing to say.
            if not self.profile.is_host:
                require_room(self.rules, scratch, toolchain)
            raise
        result = self._compared(result, calls, str(toolchain))
        if self.profile.is_host:
            return result
        footprint = measure(self.rules, self.rows, scratch, toolchain)
        problems = [*result.problems, *footprint.excesses(self.profile, self.budgets)]
        return replace(result, problems=problems, footprint=footprint)

    def _python(self, result: ArtifactCheck, scratch: Path) -> ArtifactCheck:
        calls = run_python(self.rules, self.rows.readings, scratch)
        return self._compared(result, calls, "a clean interpreter")

    def _onnx(self, result: ArtifactCheck, scratch: Path) -> ArtifactCheck:
        try:
            from .run_onnx import run_onnx  # A folder of C alone is verified without onnxruntime.
        except ImportError as error:
            raise Lacking(f"{error}; run 'pip install onnx onnxruntime'") from None
        calls = run_onnx(self.rules, self.rows.readings, scratch)
        return self._compared(result, calls, "onnxruntime, optimisation on and off")
