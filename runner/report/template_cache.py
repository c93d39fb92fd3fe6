"""Keeps compiled templates where Python keeps compiled modules, since compiling takes longer than publishing."""

import contextlib
import zlib
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket


class TemplateCache(jinja2.FileSystemBytecodeCache):
    def __init__(self, settings: Path) -> None:
        """`settings` is the module that sets Jinja up. Jinja itself notices only that a template has changed."""
        stamp = zlib.crc32(settings.read_bytes() + jinja2.__version__.encode())
        super().__init__(str(settings.with_name("__pycache__")), f"template-{stamp:x}-%s")

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):  # The installation may be read-only.
            super().dump_bytecode(bucket)
