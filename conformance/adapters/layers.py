"""A pooling request in the frameworks' terms, which put the slowest axis first."""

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


def run_op(pool: Callable[[Layer, Floats], NDArray[Any]]) -> Handler:
    """`pool.run`, from a function that pools the flat input into an array of four axes."""

    def run(args: Json, result: Json) -> None:
        layer = Layer.of(args)
        output = pool(layer, np.array([*map(float, args["input"])], np.float32))
        nchw = output.transpose(0, 3, 1, 2) if layer.nhwc else output
        result["dst"] = _dst(args, nchw.shape)
        result["output"] = [*map(float_to_json, output.ravel().tolist())]

    return run


def size_op(measure: Callable[[Layer], Sequence[int]]) -> Handler:
    """`pool.output_size`, from a function that gives the output's (N, C, H, W)."""

    def run(args: Json, result: Json) -> None:
        result["dst"] = _dst(args, measure(Layer.of(args)))

    return run


def _dst(args: Json, nchw: Sequence[int]) -> list[int]:
    return [*nchw][::-1][: len(args["src"])]
