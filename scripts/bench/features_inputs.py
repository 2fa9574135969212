"""The two data sets of features.py, and the few lines that people write to do without mxref."""

import itertools
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage import data

MAGIC = 0xCED7230A
IMAGE_HEADER = struct.Struct("<IfQQ")
CLASSES = 10


class Race(NamedTuple):
    """Two ways to do one job. They must return the same, and write as much to `Inputs.out`."""

    feature: str
    peer: str
    ours: Callable[[], object]
    theirs: Callable[[], object]


def records_in(file: IO[bytes]) -> Iterator[bytes]:
    """Checks nothing, and joins no fragments."""
    while header := file.read(8):
        _, length = struct.unpack("<II", header)
        yield file.read(length)
        file.read(-length % 4)


def records_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from records_in(file)


def write_to(file: IO[bytes], record: bytes) -> None:
    """Escapes no magic."""
    file.write(struct.pack("<II", MAGIC, len(record)))
    file.write(record)
    file.write(bytes(-len(record) % 4))


def write_pack(path: Path, records: Iterable[bytes]) -> None:
    with path.open("wb") as file, path.with_suffix(".idx").open("w") as index:
        for key, record in enumerate(records):
            index.write(f"{key}\t{file.tell()}\n")
            write_to(file, record)


def image_record(key: int, payload: bytes) -> bytes:
    return IMAGE_HEADER.pack(0, key % CLASSES, key, 0) + payload


def decoded(file: bytes) -> NDArray[Any]:
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR))


class PlainReader:
    """Reads by key. It is unsafe across threads and `fork`."""

    def __init__(self, path: Path) -> None:
        with path.with_suffix(".idx").open() as lines:
            self.offsets = {int(key): int(offset) for key, offset in map(str.split, lines)}
        self.file = path.open("rb")

    def read_idx(self, key: int) -> bytes:
        self.file.seek(self.offsets[key])
        _, length = struct.unpack("<II", self.file.read(8))
        return self.file.read(length)


@dataclass
class Inputs:
    """The files of one size, all in `folder`: `count` images, and tables of `columns`.

    `photos` packs each image once. `bulk`, for jobs that decode nothing, packs it `copies` times.
    """

    folder: Path
    count: int
    copies: int
    width: int
    height: int
    columns: int

    def __post_init__(self) -> None:
        self.out, self.tree = self.folder / "out", self.folder / "tree"
        self.photos, self.bulk, self.raw, self.boxes = (
            self.folder / f"{name}.rec" for name in ("photos", "bulk", "raw", "boxes")
        )
        self.table, self.mnist = self.folder / "table.csv", self.folder / "mnist"
        self.pixels = np.stack(list(self._views()))
        self.files = [cv2.imencode(".jpg", image)[1].tobytes() for image in self.pixels]
        self.records = list(itertools.starmap(image_record, enumerate(self.files * self.copies)))
        self._write()

    def _views(self) -> Iterator[NDArray[Any]]:
        sides = self.width + 100, self.height + 75
        pictures = [cv2.resize(photo(), sides) for photo in (data.astronaut, data.coffee, data.cat)]
        for number, picture in zip(range(self.count), itertools.cycle(pictures)):
            left, top = number % 100, number % 75
            yield picture[top : top + self.height, left : left + self.width]

    def _write(self) -> None:
        for key, file in enumerate(self.files):
            path = self.tree / str(key % CLASSES) / f"{key}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file)
        write_pack(self.photos, self.records[: self.count])
        write_pack(self.bulk, self.records)
        write_pack(self.raw, (image_record(k, row.tobytes()) for k, row in enumerate(self.pixels)))
        # A detection label is the widths of its head and of an object, and then the objects.
        label = np.array([2, 5, 1, 0.1, 0.1, 0.5, 0.5, 2, 0.4, 0.3, 0.9, 0.8], "<f4")
        head = IMAGE_HEADER.pack(len(label), 0, 0, 0) + label.tobytes()
        write_pack(self.boxes, (head + file for file in self.files))

        values = np.random.default_rng(0).normal(size=(1_000_000 // self.columns, self.columns))
        np.savetxt(self.table, abs(values), "%.6f", ",")
        grey = self.pixels[..., 0]
        self.mnist.write_bytes(struct.pack(">4I", 0x803, *grey.shape) + grey.tobytes())
        labels = struct.pack(">2I", 0x801, self.count) + bytes(self.count)
        self.mnist.with_suffix(".labels").write_bytes(labels)
