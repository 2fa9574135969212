"""The image header of `mxnet.recordio`, and its image functions with Pillow in place of OpenCV.

Arrays follow OpenCV's conventions, because the callers were written for them: channels are in the
order blue, green, red, alpha, and a grey image has no channel axis.
"""

import io
import numbers
import operator
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ._calls import Bytes, call, copy_of
from ._native import ffi, lib
from .errors import CorruptError, InvalidArgumentError, OutOfRangeError

# Pillow knows more formats, but would hand some of them to other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM", "JPEG2000", "GIF")

# The formats in which OpenCV keeps 16 bits, and the grey images whose depth Pillow keeps too.
_DEEP_FORMATS = ("PNG", "TIFF", "PPM", "JPEG2000")
_DEEP_GREYS = (("PNG", "uint16"), ("TIFF", "uint16"), ("TIFF", "float32"))

# What sets an image upright, for each value of its EXIF orientation.
_ORIENTATION_TAG = 0x0112
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# The values of OpenCV's IMREAD_ flags.
_UNCHANGED, _COLOR, _ANY_DEPTH, _ANY_COLOR, _IGNORE_ORIENTATION = -1, 1, 2, 4, 128


class IRHeader(NamedTuple):
    """What precedes an image. `label` is a float if `flag` is 0, else `flag` floats in an array."""

    flag: int
    label: Any
    id: int
    id2: int


def pack(header: Iterable[Any], s: Bytes) -> bytes:
    """Puts a header before a payload. The flag is derived from the label, whatever was given.

    Raises OutOfRangeError for a label above 2^24 that float32 would turn into another.
    """
    _, label, first_id, second_id = header
    fields = ffi.new("mxr_image_header *")
    fields.id, fields.id2 = operator.index(first_id), operator.index(second_id)
    if isinstance(label, numbers.Number):
        fields.label = label
    else:
        labels = ffi.from_buffer("double[]", np.array(label, np.float64).ravel())
        fields.labels, fields.num_labels = labels, len(labels)
    payload, size = ffi.from_buffer(s), ffi.new("size_t *")
    call(lib.mxr_image_record_size, fields, len(payload), size)
    record = ffi.new("char[]", size[0])
    call(lib.mxr_image_record_pack, fields, (payload, len(payload)), record, len(record))
    packed: bytes = ffi.unpack(record, len(record))
    return packed


def unpack(s: Bytes) -> tuple[IRHeader, bytes]:
    """Splits a record into its header and its payload, or raises CorruptError."""
    record, image = ffi.from_buffer(s), ffi.new("mxr_image_record *")
    call(lib.mxr_image_record_unpack, (record, len(record)), image)
    if image.flag:
        stored = ffi.buffer(image.label_bytes, 4 * image.num_labels)
        label = np.frombuffer(stored, "<f4").astype(np.float32)
    else:
        label = lib.mxr_image_record_label(image, 0)
    return IRHeader(image.flag, label, image.id, image.id2), copy_of(image.payload)


def _swap_red_and_blue(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels if pixels.ndim == 2 else pixels.take([2, 1, 0, 3][: pixels.shape[2]], axis=2)


def _fit_depth(pixels: NDArray[Any], kind: str) -> NDArray[Any]:
    if pixels.ndim == 2 and (kind, pixels.dtype.name) in _DEEP_GREYS:
        return pixels
    if kind == "TIFF" or (kind in _DEEP_FORMATS and pixels.dtype == np.uint16):
        raise InvalidArgumentError(
            f"{kind} would lose the depth of this {pixels.dtype} image; besides uint8, there is "
            "grey uint16 in PNG and TIFF, and grey float32 in TIFF"
        )
    rounded: NDArray[Any] = np.rint(pixels)
    return rounded.clip(0, 255).astype(np.uint8)


def pack_img(
    header: Iterable[Any], img: ArrayLike, quality: int = 95, img_fmt: str = ".jpg"
) -> bytes:
    """Encodes a grey, BGR or BGRA image and packs it.

    `quality` is 0 to 100 for JPEG, and the level of compression, 0 to 9, for PNG. Pixels are
    rounded and clipped to 8 bits where OpenCV does that. Where it keeps their depth, so does this
    function, or it raises InvalidArgumentError.
    """
    kind = Image.registered_extensions().get(img_fmt.lower())
    if kind not in _FORMATS:
        raise InvalidArgumentError(f"cannot encode an image as {img_fmt!r}")
    pixels = np.asarray(img)
    if pixels.shape[2:] == (1,):
        pixels = pixels[:, :, 0]
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise InvalidArgumentError(f"an image has 1, 3 or 4 channels, last; not {pixels.shape}")
    if pixels.dtype != np.uint8:
        pixels = _fit_depth(pixels, kind)

    options: dict[str, Any] = {}
    if kind == "JPEG":
        options["quality"] = min(max(int(quality), 0), 100)
        pixels = pixels[:, :, :3] if pixels.ndim == 3 else pixels
    elif kind == "PNG":
        options["compress_level"] = min(max(int(quality), 0), 9)
    elif kind == "WEBP":
        options["lossless"] = True
    encoded = io.BytesIO()
    Image.fromarray(_swap_red_and_blue(pixels)).save(encoded, kind, **options)
    return pack(header, encoded.getvalue())


def _upright(image: Image.Image) -> Image.Image:
    """Cameras and editors often damage EXIF data. As in OpenCV, that does not cost the pixels."""
    try:
        turn = _UPRIGHT.get(image.getexif().get(_ORIENTATION_TAG, 1))
    except (SyntaxError, ValueError, struct.error):
        return image
    return image if turn is None else image.transpose(turn)


def decode(header: IRHeader, payload: bytes, iscolor: int) -> NDArray[Any]:
    """Decodes as `cv2.imdecode` would, but leaves the channels in the order red, green, blue."""
    unchanged = iscolor == _UNCHANGED
    if not unchanged and iscolor & ~(_COLOR | _ANY_DEPTH | _ANY_COLOR | _IGNORE_ORIENTATION):
        raise InvalidArgumentError(f"iscolor={iscolor} is not supported")
    try:
        image: Image.Image = Image.open(io.BytesIO(payload), formats=_FORMATS)
        grey = Image.getmodebase(image.mode) == "L" and image.mode != "LA"
        if unchanged and (image.mode.endswith("A") or ("transparency" in image.info and not grey)):
            mode = "RGBA"
        elif iscolor & _ANY_COLOR:  # -1 has every bit set.
            mode = "L" if grey and (unchanged or not iscolor & _COLOR) else "RGB"
        else:
            mode = "RGB" if iscolor & _COLOR else "L"
        image.draft(mode, image.size)  # A JPEG has its grey version ready.
        image.load()
    except (OSError, SyntaxError, ValueError) as error:
        raise CorruptError(f"the image with id {header.id} cannot be decoded: {error}") from error
    except Image.DecompressionBombError as error:
        raise OutOfRangeError(f"the image with id {header.id} is too large: {error}") from error
    has_wide_integers = image.mode == "I" and image.format == "TIFF"
    if has_wide_integers or (image.mode == "F" and not iscolor & _ANY_DEPTH):
        raise InvalidArgumentError(
            f"the image with id {header.id} has float, signed or 32-bit pixels; "
            "only floats can be read, and only with their depth (iscolor=-1)"
        )
    if not iscolor & _IGNORE_ORIENTATION:
        image = _upright(image)
    if mode != "RGBA":
        image.info.pop("transparency", None)  # Pillow would warn that it is about to be lost.
    if not image.mode.startswith(("I", "F")):
        return np.array(image if image.mode == mode else image.convert(mode))
    # Pillow would clip 16 bits where OpenCV scales them.
    deep: NDArray[Any] = np.array(image, np.float32 if image.mode == "F" else np.uint16)
    pixels = deep if iscolor & _ANY_DEPTH else (deep >> 8).astype(np.uint8)
    return pixels if mode == "L" else np.dstack([pixels] * 3)


def unpack_img(s: Bytes, iscolor: int = -1) -> tuple[IRHeader, NDArray[Any]]:
    """Splits a record into its header and its decoded image, or raises CorruptError.

    `iscolor` is OpenCV's flag: -1 for the image as stored, 0 for grey and 1 for BGR.
    """
    header, payload = unpack(s)
    return header, _swap_red_and_blue(decode(header, payload, iscolor))
