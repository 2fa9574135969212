"""The same calls on mxref.recordio and on the real mxnet.recordio, which runs on OpenCV."""

import inspect
import io
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from mxnet import recordio as theirs
from PIL import Image
from support import image_record, write_pack

from mxref import recordio as ours
from mxref_conformance.model.recordio import MAGIC

HEADER = (0, 1.0, 2, 3)
RECORDS = [b"", b"a", b"four", MAGIC, MAGIC * 2 + b"x", b"AAAA" + MAGIC + b"BBBB", bytes(300_001)]
ROWS, COLUMNS = np.mgrid[:24, :40]
BGRA = np.dstack([ROWS * 10, COLUMNS * 6, 255 - ROWS * 5, ROWS + COLUMNS * 5]).astype(np.uint8)
BGR, GREY = BGRA[..., :3], BGRA[..., 1]


def typed(value):
    """Spells a result out, so that equality also compares types."""
    if isinstance(value, np.ndarray):
        return "array", value.dtype, value.shape, value.tobytes()
    if isinstance(value, (tuple, list)):
        return isinstance(value, list), [typed(item) for item in value]
    if isinstance(value, dict):
        return "dict", typed(list(value.items()))
    return type(value), value


def assert_same(scenario):
    assert typed(scenario(ours)) == typed(scenario(theirs))


def test_every_function_and_method_has_the_same_parameters():
    def parameters(function):
        given = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in given if p.kind != p.KEYWORD_ONLY]

    public = [n for n, v in vars(theirs).items() if getattr(v, "__module__", "") == theirs.__name__]
    assert sorted(public) == ours.__all__
    for name in public:
        assert_same(lambda module, name=name: repr(parameters(getattr(module, name))))
    for kind in (theirs.MXRecordIO, theirs.MXIndexedRecordIO):
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_"):
                assert parameters(getattr(getattr(ours, kind.__name__), name)) == parameters(method)


def test_sequential_files():
    def scenario(module):
        writer = module.MXRecordIO("a.rec", "w")
        writer.write(b"emptied by reset")
        writer.reset()
        seen = [writer.write(record) for record in RECORDS]
        del writer
        reader = module.MXRecordIO(uri=f"file://{Path.cwd()}/a.rec", flag="r")
        seen += [reader.read() for _ in range(len(RECORDS) + 2)]
        seen += [reader.reset(), reader.read(), reader.read(), reader.flag, reader.writable]
        seen += [pickle.loads(pickle.dumps(reader)).read(), reader.close(), reader.is_open]
        return seen, Path("a.rec").read_bytes()

    assert_same(scenario)


@pytest.mark.parametrize("key_type", [int, str, float, np.int64])
def test_indexed_files(key_type):
    keys = [9, -4, np.int64(2**40), 0, 8, "7", 3]

    def scenario(module):
        writer = module.MXIndexedRecordIO("a.idx", "a.rec", "w", key_type)
        seen = [
            (writer.write_idx(*entry), writer.tell()) for entry in zip(keys, RECORDS, strict=True)
        ]
        seen += [writer.close(), writer.keys, writer.idx]
        reader = module.MXIndexedRecordIO("a.idx", "a.rec", "r", key_type=key_type)
        seen += [(reader.read_idx(key_type(key)), reader.read()) for key in keys]
        seen += [reader.reset(), reader.seek(key_type(0)), reader.read(), reader.idx_path]
        seen += [reader.close(), reader.keys, reader.idx, reader.open(), reader.read()]
        reader.idx[key_type(100)] = 8
        seen += [reader.read_idx(key_type(100))]
        with pytest.raises(KeyError):
            reader.read_idx(key_type(1))
        return seen, Path("a.rec").read_bytes(), Path("a.idx").read_bytes()

    assert_same(scenario)


def test_only_mxnet_stops_reading_by_key_once_it_has_met_the_end():
    write_pack([b"record"])
    for module, expected in [(ours, b"record"), (theirs, None)]:
        reader = module.MXIndexedRecordIO("a.idx", "a.rec", "r")
        assert [reader.read(), reader.read(), reader.read_idx(0)] == [b"record", None, expected]


@pytest.mark.parametrize(
    "label",
    [
        *[3, 0.1, True, np.float32(2.5), np.int64(7), float("inf"), *struct.unpack("<f", MAGIC)],
        *[[3], [], (1, 2.5), np.array(4), np.arange(6).reshape(2, 3).T, np.float32([0.1, 2**25])],
    ],
)
def test_headers(label):
    def scenario(module):
        record = module.pack(module.IRHeader(5, label, np.uint64(2**64 - 1), 9), b"payload")
        return record, module.unpack(record), module.IRHeader._fields

    assert_same(scenario)


@pytest.mark.parametrize(
    "image",
    [
        BGR,
        GREY,
        BGRA,
        GREY[..., None],
        BGR[::2, ::-1],
        BGR * 1.3 - 20,
        GREY * np.uint16(99),
        BGR * np.uint16(99),
    ],
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"quality": 50, "img_fmt": ".JPEG"},
        {"img_fmt": ".png"},
        {"quality": 3, "img_fmt": ".png"},
    ],
)
def test_packed_images_decode_to_the_same_pixels(image, options):
    assert_same(lambda module: theirs.unpack_img(module.pack_img(HEADER, image, **options)))


@pytest.mark.parametrize("image", [GREY, GREY * np.uint16(99), GREY / np.float32(-7)])
def test_a_tiff_keeps_its_depth_in_both_directions(image):
    for writer, reader in [(ours, theirs), (theirs, ours)]:
        record = writer.pack_img(HEADER, image, img_fmt=".tiff")
        assert typed(reader.unpack_img(record)[1]) == typed(image)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_large_image_is_coded_alike(suffix):
    image = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
    assert_same(lambda module: module.unpack_img(module.pack_img(HEADER, image, img_fmt=suffix)))


def saved(mode, kind, **options):
    image = Image.fromarray(GREY * np.uint16(257) if mode == "I;16" else BGRA)
    encoded = io.BytesIO()
    (image if mode == "I;16" else image.convert(mode)).save(encoded, kind, **options)
    return image_record(1, 2, encoded.getvalue())


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved("RGB", "JPEG", exif=exif)


STORED = {
    **{f"png-{m}": saved(m, "PNG") for m in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")},
    **{f"jpeg-{m}": saved(m, "JPEG") for m in ("L", "RGB", "CMYK")},
    "png-keyed": saved("RGB", "PNG", transparency=(0, 0, 255)),
    **{f"jpeg-turned-{orientation}": oriented(orientation) for orientation in range(1, 10)},
    "jpeg-bad-exif": saved("RGB", "JPEG", dpi=(72, 72), exif=b"Exif\0\0garbage garbage"),
    "png-deep-colour": theirs.pack_img(HEADER, BGRA * np.uint16(251), img_fmt=".png"),
    "bmp": saved("RGB", "BMP"),
}


@pytest.mark.parametrize("iscolor", [-1, 0, 1, 2, 3, 4, 129])
@pytest.mark.parametrize("name", STORED)
def test_stored_images_decode_alike(name, iscolor):
    got, expected = (module.unpack_img(STORED[name], iscolor)[1] for module in (ours, theirs))
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert got.flags.c_contiguous and got.flags.writeable
    # The two libraries round differently when they turn colour into grey, or CMYK into colour.
    slack = 2 if "CMYK" in name else 1 if got.ndim == 2 and iscolor != -1 else 0
    assert np.abs(got.astype(int) - expected).max() <= slack
