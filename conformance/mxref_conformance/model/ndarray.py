"""Chapter 6: element types and NDArray."""

import struct
from collections.abc import Iterable, Sequence

from . import shape
from .errors import Refusal
from .wire import Handler, Json, float32, float_to_json, one_of

MAX_BYTES = 2**34

# NDARRAY-TYPES, each with its letter in the struct module.
_LETTERS = {"float32": "f", "float64": "d", "uint8": "B", "int32": "i", "int64": "q"}
INTEGER_RANGES = {
    "uint8": range(2**8),
    "int32": range(-(2**31), 2**31),
    "int64": range(-(2**63), 2**63),
}


def element_size(dtype: str) -> int:
    return struct.calcsize("<" + _LETTERS[one_of(dtype, *_LETTERS)])


def byte_size(dims: Sequence[int], dtype: str) -> int:
    """The memory that an array takes, if NDARRAY-CREATE allows it."""
    size = element_size(dtype) * shape.size(dims)
    if size > MAX_BYTES:
        raise Refusal("out_of_range", "an array of more than 2^34 bytes")
    return size


def from_bytes(raw: bytes, dtype: str) -> list[float]:
    return [value for (value,) in struct.iter_unpack("<" + _LETTERS[dtype], raw)]


def from_json(values: Iterable[float | str], dtype: str) -> list[float]:
    if dtype in INTEGER_RANGES:
        return [int(value) for value in values]
    return [float32(float(value)) if dtype == "float32" else float(value) for value in values]


def to_json(values: Iterable[float], dtype: str) -> list[float | str]:
    if dtype in INTEGER_RANGES:
        return [str(int(value)) if dtype == "int64" else int(value) for value in values]
    return [float_to_json(float(value)) for value in values]


def _create(args: Json, result: Json) -> None:
    size = byte_size(args["dims"], args["dtype"])
    result.update(dims=args["dims"], dtype=args["dtype"], bytes=str(size), all_zero=True)


OPS: dict[str, Handler] = {"ndarray.create": _create}
