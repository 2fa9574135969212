"""JPEG and PNG through libmxref-image, with NumPy arrays for pixels. Each call releases the GIL."""

from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from ._calls import Bytes, CData, call, uint32
from ._native import ffi, lib
from .errors import InvalidArgumentError

Pixels: TypeAlias = npt.NDArray[Any]

_COLOURS = {1: lib.MXR_COLOUR_RGB, 0: lib.MXR_COLOUR_GREY, -1: lib.MXR_COLOUR_UNCHANGED}
_FORMATS = {"jpeg": lib.MXR_IMAGE_JPEG, "png": lib.MXR_IMAGE_PNG}
_SAMPLE_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))

# The library only reads these, so all calls share them.
_DECODE_OPTIONS = {
    (flag, bgr, orient): ffi.new("mxr_image_decode_options *", (colour, bgr, orient))
    for flag, colour in _COLOURS.items()
    for bgr in (False, True)
    for orient in (False, True)
}


def _as_array(image: CData) -> Pixels:
    """Wraps a filled `mxr_image`, with no copy. It goes with the last array that uses it."""
    view = image.view
    height, width, channels = view.height, view.width, view.channels
    pixels = ffi.gc(image.pixels, lambda _, destroy=lib.mxr_image_destroy: destroy(image))
    shape = (height, width) if channels == 1 else (height, width, channels)
    return np.ndarray(shape, _SAMPLE_TYPES[view.wide], ffi.buffer(pixels, height * view.row_stride))


def _as_view(array: Pixels) -> tuple[CData, Pixels]:
    """Describes an array to C. Keep the second result, which may be a copy, until C has done."""
    if array.ndim not in (2, 3):
        raise InvalidArgumentError(f"an image is (H, W) or (H, W, C), not {array.shape}")
    if array.dtype not in _SAMPLE_TYPES:
        raise TypeError(f"an image's pixels must be uint8, not {array.dtype}")
    array = np.ascontiguousarray(array)
    height, width = array.shape[:2]
    channels = array.shape[2] if array.ndim == 3 else 1
    fields = (ffi.from_buffer(array), 0, width, height, channels, array.itemsize == 2)
    return ffi.new("mxr_image_view *", fields), array


def handles(data: Bytes) -> bool:
    """Tells whether the bytes start as a JPEG or a PNG does."""
    source = ffi.from_buffer(data)
    return bool(lib.mxr_image_format_of(source, len(source)))


def decode(data: Bytes, flag: int, *, bgr: bool, orient: bool) -> Pixels:
    """Decodes to colour (`flag` 1), grey (0) or the file's own channels (-1). Grey is (H, W)."""
    options = _DECODE_OPTIONS.get((flag, bgr, orient))
    if options is None:
        raise InvalidArgumentError(f"flag is {flag!r}, but must be 1, 0 or -1")
    source, image = ffi.from_buffer(data), ffi.new("mxr_image *")
    call(lib.mxr_image_decode, source, len(source), options, image)
    return _as_array(image)


def encode(array: Pixels, format: Literal["jpeg", "png"], quality: int, *, bgr: bool) -> bytes:
    """Encodes uint8 pixels, or uint16 as PNG. `quality` is as in `mxr_image_encode_options`."""
    view, _kept = _as_view(array)
    options = ffi.new("mxr_image_encode_options *", (_FORMATS[format], quality, bgr))
    file = ffi.new("mxr_image_file *")
    try:
        call(lib.mxr_image_encode, view, options, file)
        encoded: bytes = ffi.buffer(file.data, file.size)[:]
    finally:
        lib.mxr_image_file_destroy(file)
    return encoded


def resize(array: Pixels, width: int, height: int, interpolation: int) -> Pixels:
    """Resizes uint8 pixels. The result has as many axes as the array."""
    view, _kept = _as_view(array)
    sides, image = (uint32("w", width), uint32("h", height)), ffi.new("mxr_image *")
    call(lib.mxr_image_resize, view, *sides, uint32("interp", interpolation), ffi.NULL, image)
    return _as_array(image).reshape(sides[::-1] + array.shape[2:])
