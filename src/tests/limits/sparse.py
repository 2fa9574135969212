"""Files that are mostly holes, so that gigabytes take no time and no disk."""

import struct
from pathlib import Path

from mxref_conformance.model.recordio import MAGIC


def header(length, flag=0):
    return MAGIC + struct.pack("<I", flag << 29 | length)


def write_sparse(name, size, pieces=None):
    """Zeros, but for `pieces`, which maps offsets to bytes."""
    with Path(name).open("wb") as file:
        file.truncate(size)
        for offset, piece in (pieces or {}).items():
            file.seek(offset)
            file.write(piece)
