"""Find a profile's compiler, and build programs with it."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath

from .profile import CompilerChoice, Profile
from .running import Lacking, run_program

_COMPILE_SECONDS = 600
ON_WINDOWS = os.name == "nt"
_UNUSED_CODE_DROPPED = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]


def roomier(cpu: str) -> str:
    """An AVR with the same core, code and timing, whose memory also holds the test driver."""
    return "atmega644p" if cpu in ("atmega168", "atmega168p", "atmega328", "atmega328p") else cpu


@dataclass(frozen=True)
class Toolchain:
    profile: Profile
    name: str
    program: list[str]
    flags: list[str]

    def __str__(self) -> str:
        return " ".join([self.name, *self.flags])

    def build(self, folder: Path, arguments: Sequence[str], output: str) -> Path:
        """A whole program, with the toolchain's own start-up code."""
        extra = [] if self.profile.is_host else _UNUSED_CODE_DROPPED
        # zig traps on undefined behaviour unless told, and strips the symbols without -g.
        extra = [*extra, "-g", "-fno-sanitize=undefined"] if self.name == "zig" else extra
        cpu = self.profile.cpu
        flags = [f"-mmcu={roomier(cpu)}" if flag == f"-mmcu={cpu}" else flag for flag in self.flags]
        command = [*self.program, *extra, *flags, *arguments, "-o", output]
        run_program(command, folder, _COMPILE_SECONDS, "it does not compile")
        return folder / output

    def link(self, folder: Path, arguments: Sequence[str], entries: Sequence[str]) -> Path:
        """Only the functions in `entries` and what they call, helpers included."""
        roots = [f"-Wl,-e,{entries[0]}", *(f"-Wl,-u,{name}" for name in entries[1:])]
        if self.name == "zig":
            return self.build(folder, [*roots, *arguments], "linked.elf")
        # avr-libc keeps its floating-point routines in libm.
        libraries = ["-lm", "-lgcc"] if self.profile.processor == "avr" else ["-lgcc"]
        return self.build(folder, ["-nostdlib", *roots, *arguments, *libraries], "linked.elf")


def find_toolchain(profile: Profile, named: str | None = None) -> Toolchain:
    """The profile's first installed compiler, or the one named, whose flags then come last."""
    named = named or (os.environ.get("CC") if profile.is_host else None)
    if not named:
        for choice in profile.compilers:
            if program := locate(choice.command):
                return Toolchain(profile, _name(choice.command), program, _words(choice.flags))
        raise Lacking(f"no C compiler for {profile.name} was found; {_how_to_install(profile)}")
    command, *flags = [named] if shutil.which(named) else _words(named) or [named]
    program = locate(command)
    if program is None:
        raise Lacking(f"the C compiler {command!r} was not found; {_how_to_install(profile)}")
    flags = flags[1:] if flags[:1] == ["cc"] else flags
    return Toolchain(
        profile, _name(command), program, _words(_alike(profile, command).flags) + flags
    )


def locate(command: str) -> list[str] | None:
    if command == "zig" and find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "cc"]
    path = shutil.which(command)
    return None if path is None else [os.path.abspath(path), *["cc"] * (_name(command) == "zig")]


def _alike(profile: Profile, command: str) -> CompilerChoice:
    """The profile's entry whose flags suit a compiler that the user named."""
    name = _name(command)
    choices = [choice for choice in profile.compilers if _name(choice.command) in name]
    if not choices and not profile.is_host:
        known = " or ".join(choice.command for choice in profile.compilers)
        message = f"{profile.name} has no flags for {name}"
        raise Lacking(f"{message}; use {known}, or add it to a profile of your own")
    return (choices or profile.compilers)[0]


def _how_to_install(profile: Profile) -> str:
    ways = (choice.install for choice in profile.compilers if choice.install)
    commands = dict.fromkeys(
        repr(way) for way in ways if not (ON_WINDOWS and way.startswith("apt "))
    )
    return (
        f"run {' or '.join(commands)}, or name one with --cc" if commands else "name one with --cc"
    )


def _name(command: str) -> str:
    path = PureWindowsPath(command)  # Takes either kind of slash.
    return path.stem.lower() if path.suffix.lower() in (".exe", ".bat", ".cmd") else path.name


def _words(line: str) -> list[str]:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if ON_WINDOWS:  # There a backslash or an apostrophe is part of a path.
        words.escape, words.quotes = "", '"'
    try:
        return list(words)
    except ValueError as error:
        raise Lacking(f"cannot read the command {line!r}; {str(error).lower()}") from None
