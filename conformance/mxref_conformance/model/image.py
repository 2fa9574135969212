"""Chapter 3, image records: a header, labels and a payload."""

import struct
from pathlib import Path
from typing import NamedTuple

from . import recordio
from .errors import Refusal
from .wire import Handler, Json, float32, float_to_json

HEADER = struct.Struct("<IfQQ")


class Image(NamedTuple):
    flag: int
    labels: list[float]
    id: int
    id2: int
    payload: bytes


def stored_label(label: float) -> float:
    """IMAGE-LABEL."""
    rounded = float32(label)
    if abs(label) > 2**24 and rounded != label:
        raise Refusal("out_of_range", f"float32 cannot hold the label {label:.17g}")
    return rounded


def pack(label: float | list[float], id1: int, id2: int, payload: bytes) -> bytes:
    """IMAGE-PACK."""
    scalar, labels = (0.0, label) if isinstance(label, list) else (label, [])
    holds_keys = not payload and len(labels) == 2 and 0 <= labels[0] <= labels[1] <= 2**31
    stored = map(float32 if holds_keys else stored_label, labels)
    header = HEADER.pack(len(labels), stored_label(scalar), id1, id2)
    return header + struct.pack(f"<{len(labels)}f", *stored) + payload


def unpack(record: bytes) -> Image:
    """IMAGE-UNPACK."""
    start = HEADER.size + 4 * int.from_bytes(record[:4], "little")
    if len(record) < start:
        raise Refusal("corrupt", f"{len(record)} bytes are too few for the header and its labels")
    flag, label, id1, id2 = HEADER.unpack_from(record)
    labels = list(struct.unpack_from(f"<{flag}f", record, HEADER.size)) if flag else [label]
    return Image(flag, labels, id1, id2, record[start:])


def _pack(args: Json, result: Json) -> None:
    given = args["label"]
    label = [float(item) for item in given] if isinstance(given, list) else float(given)
    payload = bytes.fromhex(args["payload"])
    result["bytes"] = pack(label, int(args["id"]), int(args["id2"]), payload).hex()


def _unpack(args: Json, result: Json) -> None:
    image = unpack(bytes.fromhex(args["bytes"]))
    result.update(
        flag=image.flag,
        labels=[float_to_json(label) for label in image.labels],
        id=str(image.id),
        id2=str(image.id2),
        payload=image.payload.hex(),
    )


def _read(args: Json, result: Json) -> None:
    data = Path(args["dir"], args["path"]).read_bytes()
    result.update(labels=[], payloads=[])
    for offset, record in recordio.scan(data, 0, len(data), "dmlc"):
        try:
            image = unpack(record)
        except Refusal as fault:
            raise Refusal(fault.code, f"offset {offset}: {fault.message}") from fault
        result["labels"].append([float_to_json(label) for label in image.labels])
        result["payloads"].append(image.payload.hex())


OPS: dict[str, Handler] = {"image.pack": _pack, "image.unpack": _unpack, "image.read": _read}
