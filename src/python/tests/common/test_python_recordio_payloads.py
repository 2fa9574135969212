"""The headers and images that mxref.recordio packs into a record and out of it."""

import io
import struct

import numpy as np
import pytest
from PIL import Image
from support import image_record

import mxref
from mxref.recordio import IRHeader, pack, unpack, unpack_img


@pytest.mark.parametrize("label", [16880353, [1, 16880353], np.int64(16880353)])
def test_a_label_that_float32_would_change_is_refused(label):
    with pytest.raises(mxref.OutOfRangeError, match="16880353"):
        pack(IRHeader(0, label, 0, 0), b"image")


def test_headers_unpack_to_a_float_or_an_array():
    header, payload = unpack(image_record(1.5, 7, b"AB"))
    assert (header, type(header.label), payload) == ((0, 1.5, 7, 0), float, b"AB")
    header, payload = unpack(image_record([3, 4], 7, b"AB"))
    assert (header.flag, header.label.dtype, header.label.tolist()) == (2, np.float32, [3, 4])
    assert payload == b"AB"


@pytest.mark.parametrize("record", [b"", bytes(23), struct.pack("<IfQQ", 2**32 - 1, 0, 0, 0)])
def test_a_short_header_is_corrupt(record):
    with pytest.raises(mxref.CorruptError):
        unpack(record)


@pytest.mark.parametrize("payload", [b"", b"no image", b"\xff\xd8\xff\xe0"])
def test_an_undecodable_image_is_named(payload):
    with pytest.raises(mxref.CorruptError, match="id 7"):
        unpack_img(image_record(0, 7, payload))


def stored(image, kind, **options):
    encoded = io.BytesIO()
    image.save(encoded, kind, **options)
    return image_record(0, 7, encoded.getvalue())


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("exif", [b"garbage garbage", b"MM\0*\0"])
def test_damaged_exif_data_does_not_cost_the_image(kind, exif):
    record = stored(Image.new("L", (3, 2), 9), kind, dpi=(72, 72), exif=b"Exif\0\0" + exif)
    assert unpack_img(record, 0)[1].tolist() == [[9, 9, 9]] * 2


def test_an_image_past_pillows_limit_is_named():
    with pytest.raises(mxref.OutOfRangeError, match="id 7"):
        unpack_img(image_record(0, 7, b"P5 20000 20000 255 "))


@pytest.mark.parametrize(
    ("dtype", "channels", "suffix"),
    [("u2", 1, ".pgm"), ("u2", 1, ".jp2"), ("i2", 1, ".tif"), ("f4", 3, ".tif")],
)
def test_a_depth_that_cannot_be_written_is_refused(dtype, channels, suffix):
    with pytest.raises(mxref.InvalidArgumentError, match="depth"):
        mxref.recordio.pack_img((0, 0, 0, 0), np.full((2, 2, channels), 300, dtype), img_fmt=suffix)


@pytest.mark.parametrize(("mode", "iscolor"), [("F", 0), ("F", 1), ("I", -1)])
def test_a_depth_that_cannot_be_read_is_refused(mode, iscolor):
    with pytest.raises(mxref.InvalidArgumentError, match="id 7"):
        unpack_img(stored(Image.new(mode, (2, 2), 70000), "TIFF"), iscolor)


def test_floats_keep_their_values_in_a_tiff():
    depths = np.float32([[0.25, -0.75, 300.5]])
    image = unpack_img(mxref.recordio.pack_img((0, 0, 0, 0), depths, img_fmt=".tiff"))[1]
    assert (image.dtype, image.tolist()) == (np.float32, depths.tolist())


def test_images_are_bgr():
    red = np.tile(np.uint8([0, 0, 255]), (2, 3, 1))
    assert np.array_equal(unpack_img(image_record(0, 0, b"P6 3 2 255 " + b"\xff\0\0" * 6))[1], red)
    record = mxref.recordio.pack_img((0, 0, 0, 0), red, img_fmt=".png")
    assert np.array_equal(unpack_img(record)[1], red)


def test_a_pil_image_is_not_taken_for_bgr():
    with pytest.raises(TypeError, match="BGR"):
        mxref.recordio.pack_img((0, 0, 0, 0), Image.new("RGB", (2, 2), "red"))


def test_half_a_jpeg_is_an_error_whatever_pillow_is_told(monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    record = stored(Image.effect_noise((64, 64), 50), "JPEG")
    with pytest.raises(mxref.CorruptError, match="id 7"):
        unpack_img(record[: len(record) // 2])


def test_only_exif_turns_an_image():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.new("RGB", (3, 2))
    assert unpack_img(stored(image, "JPEG", exif=exif), 1)[1].shape == (3, 2, 3)
    xmp = b'http://ns.adobe.com/xap/1.0/\0<x:xmpmeta tiff:Orientation="6"/>'
    segment = b"\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp
    record = stored(image, "JPEG").replace(b"\xff\xd8", b"\xff\xd8" + segment, 1)
    assert unpack_img(record, 1)[1].shape == (2, 3, 3)


@pytest.mark.parametrize("kind", [".bmp", ".tiff", ".gif", ".ppm", ".webp", ".jp2"])
def test_half_of_any_image_is_an_error_whatever_pillow_is_told(kind, monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    record = mxref.recordio.pack_img((0, 0, 0, 0), pixels, img_fmt=kind)
    assert unpack_img(record, 1)[1].shape == pixels.shape
    with pytest.raises(mxref.CorruptError):
        unpack_img(record[: len(record) // 2])
