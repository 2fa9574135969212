"""A driver for oneDNN. Usage: onednn_driver.py LIBRARY, where LIBRARY is built from onednn.cc."""

import ctypes
import sys

import numpy as np
from layers import Floats, Layer, run_op
from serving import Peer

LIBRARY = ctypes.CDLL(sys.argv[1])
LIBRARY.dnnl_version.restype = ctypes.POINTER(ctypes.c_int)


def pool(layer: Layer, values: Floats) -> Floats:
    dst = layer.src[:2] + layer.floor_plane()
    output = np.zeros(layer.stored(dst), np.float32)
    geometry = (layer.src, dst, layer.stride, layer.window, layer.before, layer.after)
    if status := LIBRARY.pool(
        *(np.array(numbers, np.int64).ctypes for numbers in geometry),
        *(values.ctypes, output.ctypes),
        *map(ctypes.c_bool, (layer.type == "avg", layer.exclude_padding, layer.nhwc)),
    ):
        raise RuntimeError(f"status {status}")
    return output


Peer(
    name="oneDNN",
    version=".".join(map(str, LIBRARY.dnnl_version()[:3])),
    ops={"pool.run": run_op(pool)},
    features=[
        *("avg", "nhwc", "uneven-pad", "wide-pad", "wide-stride", "unit-window"),
        *("count-pad", "exclude-pad", "non-finite"),
    ],
    refusals=(RuntimeError,),
).serve()
