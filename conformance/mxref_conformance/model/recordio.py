"""Chapter 3, the format: fragments, and the records that they make."""

import struct
from collections.abc import Iterator

from .errors import Refusal
from .wire import Handler, Json

MAGIC = bytes.fromhex("0a23d7ce")
WHOLE, FIRST, MIDDLE, LAST = range(4)
LENGTHS = 2**29


def padded(length: int) -> int:
    return length + -length % 4


def fragment(flag: int, data: bytes) -> bytes:
    """REC-FRAGMENT."""
    word = struct.pack("<I", flag * LENGTHS + len(data))
    return MAGIC + word + data.ljust(padded(len(data)), b"\0")


def aligned_magics(data: bytes, start: int = 0) -> Iterator[int]:
    while (at := data.find(MAGIC, start)) >= 0:
        if at % 4 == 0:
            yield at
        start = at + 1


def encode(record: bytes) -> bytes:
    """REC-WRITE."""
    cuts = list(aligned_magics(record))
    starts = [0, *(cut + 4 for cut in cuts)]
    pieces = [record[start:end] for start, end in zip(starts, [*cuts, len(record)], strict=True)]
    flags = [FIRST, *[MIDDLE] * (len(cuts) - 1), LAST] if cuts else [WHOLE]
    return b"".join(map(fragment, flags, pieces))


def read_fragment(
    data: bytes, offset: int, flags: tuple[int, ...], join: str
) -> tuple[int, bytes, int]:
    """REC-FAULT: the flag, which must be one of `flags`, the data and the end of a fragment."""
    header = data[offset : offset + 8]
    if not MAGIC.startswith(header[:4]):
        raise Refusal("corrupt", f"no magic at offset {offset}")
    if len(header) < 8:
        raise Refusal("truncated", f"the file ends in the header at offset {offset}")
    flag, length = divmod(int.from_bytes(header[4:], "little"), LENGTHS)
    if flag not in flags:
        raise Refusal("corrupt", f"flag {flag} is out of order at offset {offset}")
    if flag in (FIRST, MIDDLE) and length % 4 and join == "dmlc":
        raise Refusal("corrupt", f"dmlc cannot have cut at offset {offset}; try the join aws")
    end = offset + 8 + padded(length)
    if end > len(data):
        raise Refusal("truncated", f"the file ends in the fragment at offset {offset}")
    return flag, data[offset + 8 : offset + 8 + length], end


def join_pieces(pieces: list[bytes], join: str) -> bytes:
    """REC-JOIN."""
    return (MAGIC if join == "dmlc" else b"").join(pieces)


def read_record(data: bytes, offset: int, join: str) -> tuple[bytes, int]:
    """REC-READ: the record at `offset`, and its end."""
    flag, piece, end = read_fragment(data, offset, (WHOLE, FIRST), join)
    pieces = [piece]
    while flag in (FIRST, MIDDLE):
        flag, piece, end = read_fragment(data, end, (MIDDLE, LAST), join)
        pieces.append(piece)
    return join_pieces(pieces, join), end


def scan(data: bytes, begin: int, end: int, join: str) -> Iterator[tuple[int, bytes]]:
    """The offset and bytes of each record from `begin` to `end`, which none may straddle."""
    if begin % 4:
        raise Refusal("corrupt", f"offset {begin} is not aligned")
    while begin < end:
        try:
            record, following = read_record(data, begin, join)
        except Refusal as fault:
            raise Refusal(fault.code, f"the record at offset {begin}: {fault.message}") from fault
        if following > end:
            raise Refusal("corrupt", f"the record at offset {begin} runs past offset {end}")
        yield begin, record
        begin = following


def _read(args: Json, result: Json) -> None:
    data = bytes.fromhex(args["bytes"])
    result["records"] = []
    for _, record in scan(data, 0, len(data), args.get("join", "dmlc")):
        result["records"].append(record.hex())


def _write(args: Json, result: Json) -> None:
    result["bytes"] = b"".join(encode(bytes.fromhex(record)) for record in args["records"]).hex()


OPS: dict[str, Handler] = {"recordio.read": _read, "recordio.write": _write}
