"""RecordIO files for the command's tests, made from the spec without the library."""

import struct
from pathlib import Path

M = bytes.fromhex("0a23d7ce")
JPEG = b"\xff\xd8\xff\xe0 not much of a picture \xff\xd9"
PNG = b"\x89PNG\r\n\x1a\n nor this"


def fragment(flag, data):
    return M + struct.pack("<I", flag << 29 | len(data)) + data + bytes(-len(data) % 4)


def frame(record):
    cuts = [at for at in range(0, len(record), 4) if record[at : at + 4] == M]
    if not cuts:
        return fragment(0, record)
    starts, ends = [0, *(at + 4 for at in cuts)], [*cuts, len(record)]
    flags = [1, *[2] * (len(cuts) - 1), 3]
    return b"".join(fragment(flags[i], record[starts[i] : ends[i]]) for i in range(len(flags)))


def framed(records):
    return b"".join(map(frame, records))


def offsets(records):
    return [len(framed(records[:i])) for i in range(len(records))]


def index_text(records, keys=None):
    keys = keys or range(len(records))
    return "".join(f"{keys[i]}\t{offset}\n" for i, offset in enumerate(offsets(records)))


def image(label, id, payload=JPEG, id2=0):
    if isinstance(label, list):
        return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, id, id2, *label) + payload
    return struct.pack("<IfQQ", 0, label, id, id2) + payload


FACES = [image(0, 1), image(0, 2), image([3, 4], 0, b""), image([1, 3], 3, b"")]
FACE_KEYS = [1, 2, 0, 3]


def write_pack(records, keys=None, *, name="a", index=True):
    Path(f"{name}.rec").write_bytes(framed(records))
    if index:
        Path(f"{name}.idx").write_text(index_text(records, keys))


def patch(offset, data, name="a.rec"):
    with Path(name).open("r+b") as file:
        file.seek(offset)
        file.write(data)


def read(name):
    return Path(name).read_bytes()


def snapshot():
    """Everything under the current folder, hidden names included."""
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def findings(result):
    return [(each["cause"], each["key"], each["offset"]) for each in result["findings"]]
