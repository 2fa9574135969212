"""A pooling request in the frameworks' terms, which put the slowest axis first."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from serving import UnsupportedError

from mxref_conformance.model.wire import Handler, Json, float_to_json

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    """Each pair is (y, x). `src` is (N, C, H, W) in either layout."""

    src: list[int]
    type: str
    window: list[int]
    stride: list[int]
    before: list[int]
    after: list[int]
    ceil: bool
    exclude_padding: bool
    is_global: bool
    nhwc: bool

    @classmethod
    def of(cls, args: Json) -> "Layer":
        layout = args.get("layout", "nchw")
        if layout not in ("nchw", "nhwc"):
            raise UnsupportedError(f"no layout {layout}")
        left, right, top, bottom = args["pad"]
        return cls(
            src=[*args["src"], 1][3::-1],
            type=args["type"],
            window=args["size"][::-1],
            stride=args["stride"][::-1],
            before=[top, left],
            after=[bottom, right],
            ceil=args["round"] == "ceil",
            exclude_padding=args["exclude_padding"],
            is_global=args.get("global", False),
            nhwc=layout == "nhwc",
        )

    def stored(self, extents: Sequence[int]) -> list[int]:
        """(N, C, H, W) in the order of the layout."""
        n, c, h, w = extents
        return [n, h, w, c] if self.nhwc else [n, c, h, w]

    def floor_plane(self) -> list[int]:
        """The output's (H, W), as the libraries that leave it to the caller document it."""
        axes = zip(self.src[2:], self.window, self.stride, self.before, self.after, strict=True)
        return [(n + a + b - k) // s + 1 for n, k, s, a, b in axes]


Pool = Callable[[Layer, Floats], NDArray[Any]]
"""Pools the flat input into an array of four axes, in the layer's layout."""

Measure = Callable[[Layer], Sequence[int]]
"""Gives the output's (N, C, H, W) without pooling."""


def pooling_ops(pool: Pool, measure: Measure | None = None) -> dict[str, Handler]:
    """The pooling ops of the protocol. Without `measure` there is no `pool.output_size`."""

    def pooled(args: Json, values: Floats, result: Json) -> NDArray[Any]:
        layer = Layer.of(args)
        output = pool(layer, values)
        result["dst"] = _dst(args, (output.transpose(0, 3, 1, 2) if layer.nhwc else output).shape)
        return output.ravel()

    def run(args: Json, result: Json) -> None:
        output = pooled(args, np.array([*map(float, args["input"])], np.float32), result)
        result["output"] = [*map(float_to_json, output.tolist())]

    def generated(args: Json, result: Json) -> None:
        output = pooled(args, generated_input(math.prod(args["src"])), result)
        result["crc32"] = zlib.crc32(output.astype("<f4").tobytes())
        result["samples"] = [*map(float_to_json, output[args["samples"]].tolist())]

    def output_size(args: Json, result: Json) -> None:
        assert measure
        result["dst"] = _dst(args, measure(Layer.of(args)))

    ops: dict[str, Handler] = {"pool.run": run, "pool.generated": generated}
    return ops | {"pool.output_size": output_size} if measure else ops


def generated_input(count: int) -> Floats:
    """The input of `pool.generated`."""
    period = np.arange(65519, dtype=np.int64) ** 3 % 65519
    return np.resize(((period - 32759.5) / 32768).astype(np.float32), count)


def _dst(args: Json, nchw: Sequence[int]) -> list[int]:
    return [*nchw][::-1][: len(args["src"])]
