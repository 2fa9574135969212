"""The races of the Python package, apart from `mxref.torch`."""

import os
import random
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

import cv2
import fsspec
import numpy as np
from features_inputs import (
    IMAGE_HEADER,
    Inputs,
    PlainReader,
    Race,
    decoded,
    image_record,
    records_in,
    records_of,
    write_pack,
    write_to,
)
from numpy.typing import NDArray
from PIL import Image

import mxref as mx

BATCH_SIZE = 50
LOOP = "a `struct` loop"


class RangeStore(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """Local files, served a range at a time as S3 serves objects, but with no wait."""

    protocol = "ranges"

    def info(self, path: str, **_: object) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": os.path.getsize(path)}

    def cat_file(self, path: str, start: int, end: int, **_: object) -> bytes:
        with open(path, "rb") as file:
            return os.pread(file.fileno(), end - start, start)


def total(items: Iterable[Sized]) -> int:
    return sum(map(len, items))


def over(items: Iterable[Any], call: Callable[[Any], Sized]) -> Callable[[], int]:
    return lambda: total(map(call, items))


def reading(inputs: Inputs) -> Iterator[Race]:
    path, index = inputs.bulk, inputs.bulk.with_suffix(".idx")

    def read(source: Any) -> int:
        return total(iter(mx.recordio.MXRecordIO(source, "r").read, None))

    def plain() -> int:
        return total(records_of(path))

    def from_object() -> int:
        with path.open("rb") as file:
            return read(file)

    yield Race("`MXRecordIO.read`", LOOP, lambda: read(path), plain)
    yield Race("`MXRecordIO.read`, file object", LOOP, from_object, plain)
    yield Race("`InputSplit`, records", LOOP, lambda: total(mx.InputSplit(path, "recordio")), plain)

    fsspec.register_implementation("ranges", RangeStore)
    url = f"ranges://{path}"

    def plain_remote() -> int:
        with fsspec.open(url) as file:
            return total(records_in(file))

    yield Race("`MXRecordIO.read`, URL", f"{LOOP} on fsspec", lambda: read(url), plain_remote)

    keys = random.Random(0).sample(range(len(inputs.records)), len(inputs.records))

    def by_key() -> int:
        return total(map(mx.recordio.MXIndexedRecordIO(index, path, "r").read_idx, keys))

    def plain_by_key() -> int:
        return total(map(PlainReader(path).read_idx, keys))

    def shuffled() -> int:
        return total(mx.InputSplit(path, "indexed_recordio", index=index, shuffle=True))

    yield Race("`read_idx`, with opening", "a dict and `seek`", by_key, plain_by_key)
    yield Race("`InputSplit`, shuffled index", "a dict and `seek`", shuffled, plain_by_key)

    def plain_lines() -> int:
        with inputs.table.open("rb") as file:
            return sum(1 for _ in file)

    def lines() -> int:
        return sum(1 for _ in mx.InputSplit(inputs.table, "text"))

    def plain_classes() -> int:
        return len({IMAGE_HEADER.unpack_from(record)[1] for record in records_of(path)})

    yield Race("`InputSplit`, lines", "iterating over the file", lines, plain_lines)
    yield Race("`survey`", LOOP, lambda: mx.survey(path, index).classes, plain_classes)


def writing(inputs: Inputs) -> Iterator[Race]:
    path = inputs.out / "a.rec"

    def write(target: Any) -> None:
        with mx.recordio.MXRecordIO(target, "w") as writer:
            for record in inputs.records:
                writer.write(record)

    def to_object() -> None:
        with path.open("wb") as file:
            write(file)

    def plain() -> None:
        with path.open("wb") as file:
            for record in inputs.records:
                write_to(file, record)

    def by_key() -> None:
        with mx.recordio.MXIndexedRecordIO(path.with_suffix(".idx"), path, "w") as writer:
            for key, record in enumerate(inputs.records):
                writer.write_idx(key, record)

    yield Race("`MXRecordIO.write`", LOOP, lambda: write(path), plain)
    yield Race("`MXRecordIO.write`, file object", LOOP, to_object, plain)
    yield Race("`write_idx`", LOOP, by_key, lambda: write_pack(path, inputs.records))


def slices(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (rows[first : first + BATCH_SIZE] for first in range(0, len(rows), BATCH_SIZE))


def loading(inputs: Inputs) -> Iterator[Race]:
    rows, batch_size = inputs.pixels, BATCH_SIZE

    def loader(make: Callable[[], Iterable[mx.DataBatch]]) -> Callable[[], int]:
        return lambda: total(batch.data for batch in make())

    def iterator(make: Callable[[], Iterable[mx.io.DataBatch]]) -> Callable[[], int]:
        return lambda: total(batch.data[0] for batch in make())

    def stacked(samples: Iterator[NDArray[Any]]) -> int:
        return total(map(np.stack, zip(*[samples] * batch_size, strict=True)))

    def plain_records() -> int:
        flat = (
            np.frombuffer(r, np.uint8, offset=IMAGE_HEADER.size) for r in records_of(inputs.raw)
        )
        return stacked(flat)

    arrays = loader(lambda: mx.ArrayLoader(rows, batch_size=batch_size))
    yield Race(
        "`ArrayLoader`", "a slice and copy", arrays, lambda: total(map(np.copy, slices(rows)))
    )
    records = loader(
        lambda: mx.RecordLoader(inputs.raw, rows.shape[1:], batch_size=batch_size, dtype="uint8")
    )
    yield Race("`RecordLoader`", f"{LOOP} and `np.stack`", records, plain_records)

    floats = mx.io.NDArrayIter(rows[..., 0], batch_size=batch_size, shuffle=True)

    def gathered() -> int:
        values = np.asarray(floats.data[0][1])
        return total(values[chosen] for chosen in slices(np.random.permutation(len(values))))

    yield Race("`NDArrayIter`, shuffled", "NumPy's indexing", iterator(lambda: floats), gathered)

    def plain_table() -> int:
        return total(slices(np.loadtxt(inputs.table, np.float32, delimiter=",")))

    shape = (inputs.columns,)
    table = loader(lambda: mx.CSVLoader(inputs.table, shape, batch_size=batch_size))
    yield Race("`CSVLoader`", "`np.loadtxt`", table, plain_table)
    table = iterator(
        lambda: mx.io.CSVIter(data_csv=inputs.table, data_shape=shape, batch_size=batch_size)
    )
    yield Race("`CSVIter`", "`np.loadtxt`", table, plain_table)

    def plain_digits() -> int:
        images = np.fromfile(inputs.mnist, np.uint8, offset=16).reshape(inputs.count, -1)
        order = np.random.permutation(len(images))
        return total(images[chosen] / np.float32(256) for chosen in slices(order))

    labels = inputs.mnist.with_suffix(".labels")
    digits = iterator(
        lambda: mx.io.MNISTIter(image=inputs.mnist, label=labels, batch_size=batch_size)
    )
    yield Race("`MNISTIter`", "`np.fromfile` and indexing", digits, plain_digits)

    side = inputs.height * 7 // 8

    def plain_image(record: bytes) -> NDArray[Any]:
        crop = decoded(record[IMAGE_HEADER.size :])[:side, :side]
        return crop.transpose(2, 0, 1).astype(np.float32, order="C")

    images = iterator(
        lambda: mx.io.ImageRecordIter(
            path_imgrec=inputs.photos, data_shape=(3, side, side), batch_size=batch_size
        )
    )
    yield Race(
        "`ImageRecordIter`",
        f"{LOOP} and OpenCV",
        images,
        lambda: stacked(map(plain_image, records_of(inputs.photos))),
    )


def picturing(inputs: Inputs) -> Iterator[Race]:
    some = slice(inputs.count // 4)
    images, files, records = list(inputs.pixels[some]), inputs.files[some], inputs.records[some]
    paths = sorted(map(str, inputs.tree.rglob("*.jpg")))[some]
    short = inputs.height * 2 // 3
    sides = inputs.width * short // inputs.height, short

    def plain_pack(image: NDArray[Any]) -> bytes:
        return image_record(0, cv2.imencode(".jpg", image)[1].tobytes())

    def plain_crop(image: NDArray[Any]) -> NDArray[Any]:
        top, left = (image.shape[0] - short) // 2, (image.shape[1] - short) // 2
        return image[top : top + short, left : left + short].copy()

    def resizing(method: int) -> Callable[[Any], Any]:
        return lambda image: cv2.resize(image, sides, interpolation=method)

    calls: list[tuple[str, list[Any], Callable[[Any], Any], Callable[[Any], Any]]] = [
        ("unpack_img", records, lambda r: mx.recordio.unpack_img(r)[1], lambda r: decoded(r[24:])),
        ("pack_img", images, lambda i: mx.recordio.pack_img((0, 0, 0, 0), i), plain_pack),
        ("imdecode", files, mx.image.imdecode, decoded),
        ("imread", paths, mx.image.imread, cv2.imread),
        ("imresize", images, lambda i: mx.image.imresize(i, *sides), resizing(cv2.INTER_LINEAR)),
        (
            "resize_short",
            images,
            lambda i: mx.image.resize_short(i, short),
            resizing(cv2.INTER_CUBIC),
        ),
        ("center_crop", images, lambda i: mx.image.center_crop(i, (short, short))[0], plain_crop),
    ]
    for name, items, ours, theirs in calls:
        peer = "a slice and copy" if theirs is plain_crop else "OpenCV"
        yield Race(f"`{name}`", peer, over(items, ours), over(items, theirs))

    def plain_sheet() -> str:
        sheet, reader = Image.new("RGB", (8 * 128, 4 * 128)), PlainReader(inputs.photos)
        for place in range(32):
            tile = Image.fromarray(decoded(reader.read_idx(place * inputs.count // 32)[24:]))
            sheet.paste(tile.resize((128, 128)), (place % 8 * 128, place // 8 * 128))
        return sheet.mode

    sheet = "Pillow, with no captions"
    yield Race("`contact_sheet`", sheet, lambda: mx.contact_sheet(inputs.photos).mode, plain_sheet)


def checkpoints(inputs: Inputs) -> Iterator[Race]:
    weights = inputs.pixels[::10].astype(np.float32)
    arrays: dict[str, Any] = {f"arg:{number}": each for number, each in enumerate(weights)}
    ours, theirs = inputs.folder / "net.params", inputs.folder / "net.npz"
    mx.nd.save(ours, arrays)
    np.savez(theirs, **arrays)
    yield Race(
        "`nd.load`", "`np.load`", lambda: len(mx.nd.load(ours)), lambda: len(dict(np.load(theirs)))
    )
    yield Race(
        "`nd.save`",
        "`np.savez`",
        lambda: mx.nd.save(inputs.out / "net.params", arrays),
        lambda: np.savez(inputs.out / "net.npz", **arrays),
    )


def races(inputs: Inputs) -> Iterator[Race]:
    for part in (reading, writing, loading, picturing, checkpoints):
        yield from part(inputs)
