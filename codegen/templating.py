"""Load a folder of templates, compiled once and not by every process."""

import os
import zlib
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket


class _CacheIfWritable(jinja2.FileSystemBytecodeCache):
    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # Whatever is wrong with the file, the template is still there.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            os.makedirs(self.directory, exist_ok=True)
            super().dump_bytecode(bucket)


def templates_beside(module_file: str, **options: Any) -> jinja2.Environment:
    """The cache lies with the module's bytecode, which is already trusted."""
    # jinja2 notices a changed template, but not that it would now be compiled in another way.
    way = zlib.crc32(jinja2.__version__.encode() + Path(module_file).read_bytes())
    folder = os.path.dirname(cache_from_source(module_file))
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(module_file).with_name("templates")),
        bytecode_cache=_CacheIfWritable(folder, f"%s.{way:x}.jinja"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
