"""The chapter on pixels, decoding. Only PNG: a JPEG's levels are defined as another library's."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from itertools import islice

from .errors import Refusal

Pixel = tuple[int, ...]
Picture = list[list[Pixel]]
"""Rows from the top, each of pixels from the left."""

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
_SAMPLES = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
_ADAM7 = (
    *((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)),
    *((0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)),
)
"""The first column and row of each pass of an interlaced file, and its steps across and down."""


def grey_of(pixel: Pixel, gamma: float = 1.0) -> int:
    """PIXEL-DECODE. A level is light to the power of `gamma`."""
    weighted = zip((0.299, 0.587, 0.114), pixel, strict=False)
    return round(255 * math.pow(sum(w * math.pow(v / 255, 1 / gamma) for w, v in weighted), gamma))


def chunks_of(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's name and as much of its content as is there, less damaged ancillary ones."""
    at = len(SIGNATURE)
    while at + 8 <= len(data) and (name := data[at + 4 : at + 8]) != b"IEND":
        end = at + 8 + int.from_bytes(data[at : at + 4], "big")
        crc = data[end : end + 4]
        if len(crc) < 4 or int.from_bytes(crc, "big") == zlib.crc32(data[at + 4 : end]):
            yield name, data[at + 8 : end]
        elif name[:1].isupper():
            raise Refusal("corrupt", f"the CRC of {name!r} is wrong")
        at = end + 4


def unfiltered(line: bytes, above: bytes, step: int) -> bytes:
    """A line without its filter byte, given the line above and the bytes in a pixel."""
    if line[0] > 4:
        raise Refusal("corrupt", f"there is no filter {line[0]}")
    row, above = bytearray(step), bytes(step) + above
    for i, byte in enumerate(line[1:]):
        left, up, corner = row[i], above[i + step], above[i]
        paeth = min((left, up, corner), key=lambda v: abs(left + up - corner - v))
        row.append((byte + (0, left, up, (left + up) // 2, paeth)[line[0]]) % 256)
    return bytes(row[step:])


def stored_pixels(header: bytes, compressed: bytes) -> Picture:
    """The samples of each pixel, as they are stored."""
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", header)
    try:
        stream = io.BytesIO(zlib.decompressobj().decompress(compressed))
    except zlib.error as fault:
        raise Refusal("corrupt", "the pixels do not inflate") from fault
    count = _SAMPLES[colour]
    found: dict[tuple[int, int], Pixel] = {}
    for left, top, across, down in _ADAM7 if interlaced else [(0, 0, 1, 1)]:
        columns = range(left, width, across)
        row = bytes(size := (len(columns) * count * depth + 7) // 8)
        for y in range(top, height if columns else 0, down):
            if len(line := stream.read(1 + size)) <= size:
                raise Refusal("truncated", "the file ends before its last pixel")
            row = unfiltered(line, row, max(count * depth // 8, 1))
            bits = "".join(f"{byte:08b}" for byte in row)
            samples = (int(bits[i : i + depth], 2) for i in range(0, len(bits), depth))
            found |= {(x, y): tuple(islice(samples, count)) for x in columns}
    return [[found[x, y] for x in range(width)] for y in range(height)]


def _check_header(header: bytes) -> None:
    if len(header) < 13:
        raise Refusal("truncated", "the file ends in its head")
    width, height, depth, colour = struct.unpack_from(">IIBB", header)
    if width * height > 2**28 or max(width, height) > 65500:
        raise Refusal("out_of_range", f"{width} by {height} pixels are too many")
    if not width * height or colour not in _SAMPLES or depth not in (1, 2, 4, 8, 16):
        raise Refusal("corrupt", "the head describes no image")


def decode(data: bytes, channels: int) -> Picture:
    """PIXEL-DECODE, PIXEL-WHOLE and PIXEL-LIMIT."""
    if not data.startswith(SIGNATURE):
        raise Refusal("corrupt", "the bytes are no PNG")
    rest = chunks_of(data)
    _check_header(header := next(rest, (b"", b""))[1])
    chunks: dict[bytes, bytes] = {}
    for name, content in rest:
        chunks[name] = chunks.get(name, b"") + content
    depth, colour, clear = header[8], header[9], chunks.get(b"tRNS")
    stored = stored_pixels(header[:13], chunks.get(b"IDAT", b""))
    if channels == 4 and colour not in (GREY_ALPHA, RGBA) and (clear is None or colour == GREY):
        raise Refusal("corrupt", "the image has no alpha")
    gamma = 1 / 2.2 if b"sRGB" in chunks else int.from_bytes(chunks.get(b"gAMA", b""), "big") / 1e5

    def rgba(samples: Pixel) -> Pixel:
        if colour == PALETTE:
            entry = chunks.get(b"PLTE", b"")[3 * samples[0] :][:3].ljust(3, b"\0")
            return (*entry, (clear or b"").ljust(256, b"\xff")[samples[0]])
        levels = [v >> 8 if depth == 16 else v * 255 // (2**depth - 1) for v in samples]
        is_clear = clear == struct.pack(f">{len(samples)}H", *samples)
        alpha = levels.pop() if colour in (GREY_ALPHA, RGBA) else 0 if is_clear else 255
        return (*(levels * 3)[:3], alpha)

    def converted(samples: Pixel) -> Pixel:
        return (grey_of(rgba(samples), gamma or 1),) if channels == 1 else rgba(samples)[:channels]

    return [[*map(converted, row)] for row in stored]
