"""A controller as a data file: its processor, memory and compilers."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..codegen.tuning import Tuning
from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing, suggest
from ..rulelang.files import decode_text
from ..rulelang.visible import visible

_BUILT_IN = Path(__file__).with_name("profiles")
_PROCESSORS = ("host", "arm", "riscv", "avr")
_KEYS = {
    "based_on": str,
    "description": str,
    "processor": str,
    "cpu": str,
    "flash_bytes": int,
    "ram_bytes": int,
    "fpu": bool,
    "float64": bool,
    "compilers": list,
}
_COMPILER_KEYS = {"command": str, "flags": str, "install": str}


@dataclass(frozen=True)
class CompilerChoice:
    command: str
    flags: str = ""
    install: str = ""


@dataclass(frozen=True)
class Profile:
    name: str
    processor: str
    compilers: tuple[CompilerChoice, ...]
    description: str = ""
    cpu: str = ""
    flash_bytes: int = 0
    ram_bytes: int = 0
    fpu: bool = False
    float64: bool = True

    @property
    def is_host(self) -> bool:
        return self.processor == "host"

    def tuning(self, optimize: Literal["speed", "size"] = "speed") -> Tuning:
        return Tuning(self.name, not self.is_host, optimize, self.fpu)

    def require_exact(self, rules: RuleSet) -> None:
        if rules.precision == "float64" and not self.float64:
            message = f"{self.name} has no 64-bit floats, so it cannot run {rules.name} exactly"
            raise RulestandError(f"{message}; use float32 rules or another target")


def profile_files() -> dict[str, Path]:
    """By name: the built-in files, then those in the folders listed in $RULESTAND_TARGETS."""
    folders = [_BUILT_IN, *filter(None, os.environ.get("RULESTAND_TARGETS", "").split(os.pathsep))]
    if absent := [str(folder) for folder in folders if not os.path.isdir(folder)]:
        raise RulestandError(f"$RULESTAND_TARGETS names {listing(absent)}, which is no folder")
    return {path.stem: path for folder in folders for path in sorted(Path(folder).glob("*.toml"))}


def load_profile(target: str | os.PathLike[str]) -> Profile:
    """`target` is a profile's name, or the path of its file."""
    path = _locate(os.fspath(target))
    facts = _read(path, seen=())
    on_host = facts.get("processor") == "host"
    needed = ["processor", "compilers", *(() if on_host else ("cpu", "flash_bytes", "ram_bytes"))]
    if absent := [key for key in needed if not facts.get(key)]:
        raise RulestandError(f"{path}: {listing(absent)} must be given, here or in 'based_on'")
    if facts["processor"] not in _PROCESSORS:
        raise RulestandError(f"{path}: 'processor' must be one of {listing(_PROCESSORS)}")
    facts["compilers"] = tuple(CompilerChoice(**entry) for entry in facts["compilers"])
    return Profile(visible(path.stem), **facts)


def _locate(target: str) -> Path:
    known = profile_files()
    if target not in known and not target.endswith(".toml"):
        advice = suggest(target, known, f"choose from {listing(known)}, or give a .toml file")
        raise RulestandError(f"unknown target {target!r}; {advice}")
    return known.get(target, Path(target))


def _read(path: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    if path in seen:
        raise RulestandError(f"{path}: 'based_on' leads back to this file")
    text = decode_text(path.read_bytes(), path)
    try:
        facts = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise RulestandError(f"{path}: {error}") from None
    _check_keys(path, facts, _KEYS)
    for entry in facts.get("compilers", ()):
        if not isinstance(entry, dict) or not entry.get("command"):
            raise RulestandError(f"{path}: each [[compilers]] entry needs a 'command'")
        _check_keys(path, entry, _COMPILER_KEYS)
    base = facts.pop("based_on", None)
    if not base:
        return facts
    try:
        base_path = path.parent / base if base.endswith(".toml") else _locate(base)
    except RulestandError as error:
        raise RulestandError(f"{path}: {error}") from None
    return _read(Path(os.path.realpath(base_path)), (*seen, path)) | facts


def _check_keys(path: Path, facts: dict[str, Any], kinds: dict[str, type]) -> None:
    words = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list"}
    for key, value in facts.items():
        if key not in kinds:
            advice = suggest(key, kinds, f"the keys are {listing(kinds)}")
            raise RulestandError(f"{path}: unknown key {key!r}; {advice}")
        if type(value) is not kinds[key]:
            raise RulestandError(f"{path}: {key!r} must be {words[kinds[key]]}")
        if kinds[key] is int and value <= 0:
            raise RulestandError(f"{path}: {key!r} must be above 0")
        if kinds[key] is str and "\0" in value:
            raise RulestandError(f"{path}: {key!r} holds a null character; remove it")
