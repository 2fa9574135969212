#!/usr/bin/env python3
"""A RecordIO driver to start from: copy it, and call your own code in the first two functions.

mxref-conform --driver 'python3 recordio_driver.py'
"""

import json
import struct
import sys
from collections.abc import Iterator
from typing import Any

MAGIC = bytes.fromhex("0a23d7ce")
WHOLE, FIRST, MIDDLE, LAST = range(4)
LENGTH_BITS = 29

HELLO = {
    "protocol": 1,
    "name": "python-starter",
    "version": "1",
    "ops": ["recordio.read", "recordio.write"],
    # Leave this out if your reader cannot tell a truncated file from a corrupt one.
    "features": ["error-codes"],
}


class DamageError(Exception):
    """Its arguments are an error code of the protocol and a message."""


def read_records(data: bytes) -> Iterator[bytes]:
    """Gives each whole record, and raises at the first fault (REC-READ, REC-FAULT)."""
    offset = 0
    pieces: list[bytes] = []
    while offset < len(data) or pieces:
        header = data[offset : offset + 8]
        if not MAGIC.startswith(header[:4]):
            raise DamageError("corrupt", f"no magic at offset {offset}")
        if len(header) < 8:
            raise DamageError("truncated", f"no whole header at offset {offset}")
        flag, length = divmod(int.from_bytes(header[4:], "little"), 1 << LENGTH_BITS)
        if flag not in ((MIDDLE, LAST) if pieces else (WHOLE, FIRST)):
            raise DamageError("corrupt", f"flag {flag} out of order at offset {offset}")
        if flag in (FIRST, MIDDLE) and length % 4:
            raise DamageError("corrupt", f"an unaligned cut at offset {offset}")
        end = offset + 8 + length + -length % 4
        if end > len(data):
            raise DamageError("truncated", f"the file ends in the fragment at offset {offset}")
        pieces.append(data[offset + 8 : offset + 8 + length])
        offset = end
        if flag in (WHOLE, LAST):
            yield MAGIC.join(pieces)
            pieces = []


def write_record(record: bytes) -> bytes:
    """Cuts the record at each aligned magic, and frames the pieces (REC-WRITE)."""
    cuts = [i for i in range(0, len(record), 4) if record.startswith(MAGIC, i)]
    flags = [FIRST, *[MIDDLE] * (len(cuts) - 1), LAST] if cuts else [WHOLE]
    output = bytearray()
    start = 0
    for flag, end in zip(flags, [*cuts, len(record)], strict=True):
        length = end - start
        output += MAGIC + struct.pack("<I", flag << LENGTH_BITS | length)
        output += record[start:end] + bytes(-length % 4)
        start = end + len(MAGIC)
    return bytes(output)


def answer(op: str, args: dict[str, Any]) -> dict[str, Any]:
    """Translates one request. A driver never repairs what the implementation gives."""
    if op == "hello":
        return {"ok": HELLO}
    if op == "recordio.write":
        data = b"".join(write_record(bytes.fromhex(record)) for record in args["records"])
        return {"ok": {"bytes": data.hex()}}
    if op == "recordio.read":
        records: list[str] = []
        try:
            for record in read_records(bytes.fromhex(args["bytes"])):
                records += [record.hex()]
        except DamageError as damage:
            code, message = damage.args
            return {"error": code, "message": message, "partial": {"records": records}}
        return {"ok": {"records": records}}
    return {"unsupported": op}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        reply = answer(request["op"], request["args"])
        print(json.dumps({"id": request["id"], **reply}), flush=True)
