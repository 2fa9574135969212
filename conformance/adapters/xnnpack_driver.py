"""A driver for XNNPACK's pooling operators. Usage: xnnpack_driver.py LIBRARY

The calls are those of the build in Debian 12, which has no version number. XNNPACK has only NHWC,
so each plane of an NCHW tensor goes in as an image of one channel.
"""

import ctypes
import math
import sys
from ctypes import byref, c_float, c_size_t, c_uint32, c_void_p

import numpy as np
from layers import Floats, Layer, pooling_ops
from serving import Peer

XNNPACK = ctypes.CDLL(sys.argv[1])
EXTRA_FLOATS = 4
"""XNN_EXTRA_BYTES: how far a kernel is allowed to read past its input."""


def call(function: str, *arguments: object) -> None:
    if status := getattr(XNNPACK, function)(*arguments):
        raise RuntimeError(f"{function} gave status {status}")


def pool(layer: Layer, values: Floats) -> Floats:
    n, c, h, w = layer.src
    images, channels = (n, c) if layer.nhwc else (n * c, 1)
    (top, left), (bottom, right) = layer.before, layer.after
    kind, dilation = ("max", [1, 1]) if layer.type == "max" else ("average", [])
    source = np.pad(values, (0, EXTRA_FLOATS))
    output = np.zeros(layer.stored([n, c, *layer.floor_plane()]), np.float32)
    operator = c_void_p()
    call(
        f"xnn_create_{kind}_pooling2d_nhwc_f32",
        *map(c_uint32, [top, right, bottom, left, *layer.window, *layer.stride, *dilation]),
        *[c_size_t(channels)] * 3,
        *(c_float(-math.inf), c_float(math.inf), c_uint32(0), byref(operator)),
    )
    try:
        call(
            f"xnn_setup_{kind}_pooling2d_nhwc_f32",
            *(operator, c_size_t(images), c_size_t(h), c_size_t(w)),
            *(source.ctypes, output.ctypes, None),
        )
        call("xnn_run_operator", operator, None)
    finally:
        call("xnn_delete_operator", operator)
    return output


call("xnn_initialize", None)
Peer(
    name="XNNPACK",
    version="2022-02-16",
    ops=pooling_ops(pool),
    features=["avg", "nhwc", "uneven-pad", "wide-pad", "wide-stride", "exclude-pad", "non-finite"],
    lacks=("last-window",),
    refusals=(RuntimeError,),
).serve()
