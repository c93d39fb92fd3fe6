"""Paints on a PNG of a page, and crops it. Only the rows that change are encoded anew, which takes half the time."""

import struct
import zlib
from collections.abc import Callable, Iterator

from PIL import Image, ImageDraw

LEAST_HEIGHT = 240
_BLANK_ROWS_KEPT = 40
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MODES = {(8, 2, 0): "RGB", (8, 6, 0): "RGBA"}
"""By depth, colour type and interlacing. Chromium writes no others."""
_NO_FILTER, _LEFT_FILTER = 0, 1


def size_of(png: bytes) -> tuple[int, int]:
    return struct.unpack_from(">II", png, 16)


def repainted(png: bytes, top: int, bottom: int, paint: Callable[[ImageDraw.ImageDraw], None]) -> bytes:
    """Without most of the blank rows at its end. `paint` may touch the rows from `top` to just before `bottom`."""
    width, height, depth, colour_type, interlacing = struct.unpack_from(">IIBBxxB", png, 16)
    mode, data = _MODES[depth, colour_type, interlacing], b"".join(_contents(png, b"IDAT"))
    stride = 1 + width * len(mode)  # A row begins with the number of its filter.
    rows = zlib.decompress(data, bufsize=height * stride)
    # The row after a painted one is encoded anew too, since it may be stored as its difference from that.
    top, bottom = (max(top, 0), min(bottom + 1, height)) if max(top, 0) < min(bottom, height) else (0, 0)
    alike_from = max(_start_of_repeats(rows, stride) + 1, bottom)
    cut = max(LEAST_HEIGHT, alike_from + _BLANK_ROWS_KEPT)
    picture = Image.frombytes(mode, (width, alike_from if cut < height else bottom), data, "zip", mode)
    if cut < height and picture.crop((0, alike_from - 1, width, alike_from)).getcolors(1):
        height = cut
    band = b""
    if bottom:
        paint(ImageDraw.Draw(picture))
        # The zero that pads each row says that the next has no filter.
        band = bytes([_NO_FILTER]) + picture.crop((0, top, width, bottom)).tobytes("raw", mode, stride)[:-1]
    data = zlib.compress(rows[: top * stride] + band + rows[bottom * stride : height * stride], 1)
    header = struct.pack(">IIBBxxx", width, height, depth, colour_type)
    return _SIGNATURE + _chunk(b"IHDR", header) + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")


def _start_of_repeats(rows: bytes, stride: int) -> int:
    """The row from which all look alike."""
    last, start = rows[-stride:], len(rows) // stride
    # The other filters store differences from the row above, which are equal all down a gradient too.
    if last[0] in (_NO_FILTER, _LEFT_FILTER) or not any(last[1:]):
        while rows.endswith(last, 0, start * stride):
            start -= 1
    return start


def _contents(png: bytes, kind: bytes) -> Iterator[bytes]:
    at = len(_SIGNATURE)
    while at < len(png):
        size, found = struct.unpack_from(">I4s", png, at)
        if found == kind:
            yield png[at + 8 : at + 8 + size]
        at += size + 12


def _chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(content, zlib.crc32(kind)))
