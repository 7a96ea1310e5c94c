"""Read a linked program."""

from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple


class Image(NamedTuple):
    sections: list[tuple[int, bytes]]
    """Each address and what is loaded there."""
    symbols: dict[str, int]
    flash_bytes: int
    """Code, constants, and the first values of variables."""
    ram_bytes: int
    """Static variables."""


def read_image(path: Path) -> Image:
    # Imported here, since only a controller needs it.
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    elf = ELFFile(BytesIO(path.read_bytes()))
    # The linker pads an empty .persistent section to a whole word.
    sections = (section for section in elf.iter_sections() if section.name != ".persistent")
    loaded = [s for s in sections if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]]
    table: Any = elf.get_section_by_name(".symtab")
    return Image(
        [(section["sh_addr"], section.data()) for section in loaded],
        {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()} if table else {},
        sum(section["sh_size"] for section in loaded if section["sh_type"] != "SHT_NOBITS"),
        sum(section["sh_size"] for section in loaded if section["sh_flags"] & SH_FLAGS.SHF_WRITE),
    )
