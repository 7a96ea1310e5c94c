"""The delivered C as its compiler sees it: preprocessed with the same flags, and then parsed."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

from pycparser import c_ast, c_generator, c_parser

from ..running import run_program
from ..toolchain import Toolchain
from .claims import Unreadable

# The standard headers' own text is full of extensions. Their macros are expanded by now, and
# `c_values` knows these types by name.
STANDARD_TYPES = ("size_t", *(f"{u}int{width}_t" for u in ("", "u") for width in (8, 16, 32, 64)))
_STANDARD_FILES = {"float.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "string.h"}
_PRAGMAS = re.compile(
    r"clang diagnostic .*|clang fp reassociate\(off\)|float_control\(precise, on\)"
)
_MARKER = re.compile(r'# \d+ "(.*)"([ \d]*)')
_ENTERING = " 1"
_KEYWORDS = {"bool": "_Bool", "true": "1", "false": "0"}
# These steer the optimiser and the linker, and change no value.
_HINTS = re.compile(
    r"""__attribute__\(\(always_inline\)\) | \b__flash\b
      | (?<=;\n)\s*if\ \(!__builtin_constant_p\(value\)\)\s*
        \{\s*__asm__\(""\ :\ "\+r"\(number\.bits\)\);\s*\}""",
    re.VERBOSE,
)
_PREPROCESS_SECONDS = 60


class Source:
    """The declarations of `name`.c and `name`.h in `folder`."""

    def __init__(self, folder: Path, name: str, toolchain: Toolchain) -> None:
        command = [*toolchain.program, *toolchain.flags, "-w", "-E", f"{name}.c", "-o", "proof.i"]
        run_program(command, folder, _PREPROCESS_SECONDS, "it does not compile")
        text = _own_lines((folder / "proof.i").read_text("utf-8", "replace"), name)
        types = "".join(f"typedef int {standard};\n" for standard in STANDARD_TYPES)
        text = _HINTS.sub(lambda hint: "\n" * hint[0].count("\n"), text)
        # From C23 on these are keywords, which pycparser does not know.
        text = re.sub(r"\b(bool|true|false)\b", lambda m: _KEYWORDS[m[0]], text)
        try:
            tree = c_parser.CParser().parse(types + text)
        except c_parser.ParseError as error:
            raise Unreadable(f"pycparser stops at {error}") from None
        self.declarations: list[Any] = tree.ext[len(STANDARD_TYPES) :]
        for node in self.declarations:
            if isinstance(node, c_ast.Pragma) and not _PRAGMAS.fullmatch(node.string.strip()):
                raise Unreadable(f"{place_of(node)} has the unknown #pragma {node.string}")
        self.by_name: dict[str, Any] = {
            getattr(getattr(node, "decl", node), "name", ""): node for node in self.declarations
        }

    def text_of(self, name: str) -> str | None:
        node = self.by_name.get(name)
        return None if node is None else c_generator.CGenerator().visit(node)


def place_of(node: Any) -> str:
    return f"{PureWindowsPath(node.coord.file).name}:{node.coord.line}"


def _own_lines(text: str, name: str) -> str:
    """Refuses other files than the standard ones, since their code would go unseen."""
    kept: list[str] = []
    is_own = has_code = False
    for line in text.split("\n"):
        if marker := _MARKER.fullmatch(line):
            file = PureWindowsPath(marker[1]).name  # Takes either kind of slash.
            was_own, is_own = is_own, marker[1].removeprefix("./") in (f"{name}.c", f"{name}.h")
            is_standard = file in _STANDARD_FILES and marker[2].startswith(_ENTERING)
            # Compilers start with a marker for their own macros, and some with one for the folder.
            is_opening = not has_code and marker[1].endswith((">", "//"))
            if was_own and not (is_own or is_standard or is_opening):
                raise Unreadable(f"it takes in the file {file}")
        if is_own:
            # Under -g3, macros stay in the text though they have been expanded.
            kept.append("" if line.startswith(("#define ", "#undef ")) else line)
            has_code |= not marker and bool(kept[-1].strip())
    return "\n".join(kept)
