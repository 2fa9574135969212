"""Chapter 7, `pool.generated`: whole network layers, on an input that comes from a formula.

The samples come from the operator in `pooling`. The digest needs every one of millions of outputs,
so MAX is computed a second way here, one axis at a time and on whole lists.
"""

import functools
import math
import struct
import zlib

from . import pooling
from .pooling import Axis, Layer
from .tensor import TensorShape
from .wire import Handler, Json, one_of

PERIOD = 65519
STORAGE_ORDER = {"nchw": (0, 1, 2, 3), "nhwc": (2, 0, 1, 3)}
"""The axes x, y, c and n, fastest first."""


@functools.cache
def one_period() -> list[float]:
    return [(pow(r, 3, PERIOD) - 32759.5) / 32768 for r in range(PERIOD)]


def larger(left: list[float], right: list[float]) -> list[float]:
    return [a if a > b else b for a, b in zip(left, right, strict=True)]


def max_of_fastest_axis(values: list[float], axis: Axis) -> list[float]:
    """Pools along the fastest axis, which becomes the slowest: four turns restore the order."""
    pooled: list[float] = []
    for i in range(axis.outputs()):
        pooled += functools.reduce(larger, (values[x :: axis.n] for x in axis.cells(i)))
    return pooled


def max_pool(layer: Layer, src: TensorShape, layout: str) -> list[float]:
    extents = src.extents()
    if not (count := math.prod(extents)):
        return []
    unpooled = [Axis(n, 1, 1, 0, 0, False) for n in (extents[2], math.prod(extents[3:]))]
    axes = layer.axes(src) + unpooled
    values = one_period() * (count // PERIOD) + one_period()[: count % PERIOD]
    for axis in STORAGE_ORDER[layout]:
        values = max_of_fastest_axis(values, axes[axis])
    return values


def place_of(position: int, extents: list[int], layout: str) -> list[int]:
    """The (x, y, c, n) of a flat position."""
    place = [0] * 4
    for axis in STORAGE_ORDER[layout][:3]:
        position, place[axis] = divmod(position, extents[axis])
    return [*place[:3], position]


def _generated(args: Json, result: Json) -> None:
    layout = one_of(args.get("layout", "nchw"), *STORAGE_ORDER)
    layer, src = pooling.layer_of(args), TensorShape(args["src"])
    pooling.check_limits(layer, src)
    places = [place_of(each, layer.output_extents(src), layout) for each in args.get("samples", [])]
    samples = pooling.outputs_at(places, layer, src, layout, lambda i: one_period()[i % PERIOD])
    result.update(dst=pooling.dst_of(args), samples=list(samples))
    if layer.type == "max":
        output = max_pool(layer, src, layout)
        result["crc32"] = zlib.crc32(struct.pack(f"<{len(output)}f", *output))


OPS: dict[str, Handler] = {"pool.generated": _generated}
