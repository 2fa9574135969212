"""A driver for PyTorch's pooling functions."""

from collections.abc import Sequence
from typing import Any

import torch
from layers import Floats, Layer, pooling_ops
from serving import Peer, UnsupportedError
from torch.nn import functional


def pooled(layer: Layer, x: Any) -> Any:
    if layer.is_global and layer.type == "max":
        return functional.adaptive_max_pool2d(x, 1)
    if layer.is_global and layer.type == "avg":
        return functional.adaptive_avg_pool2d(x, 1)
    if layer.is_global:
        return functional.lp_pool2d(x, 2, layer.src[2:])
    geometry = (layer.window, layer.stride, layer.before)
    if layer.type == "max":
        return functional.max_pool2d(x, *geometry, ceil_mode=layer.ceil)
    if layer.type == "avg":
        return functional.avg_pool2d(x, *geometry, layer.ceil, not layer.exclude_padding)
    if any(layer.before):
        raise UnsupportedError("lp_pool2d takes no padding")
    return functional.lp_pool2d(x, 2, layer.window, layer.stride, layer.ceil)


def pool(layer: Layer, values: Floats) -> Any:
    x = torch.from_numpy(values).reshape(layer.stored(layer.src))
    if layer.nhwc:  # A view with these strides is what PyTorch calls channels_last.
        return pooled(layer, x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).numpy()
    return pooled(layer, x).numpy()


def measure(layer: Layer) -> Sequence[int]:
    return list(pooled(layer, torch.empty(layer.src, device="meta")).shape)


Peer(
    name="PyTorch",
    version=torch.__version__.partition("+")[0],
    ops=pooling_ops(pool, measure),
    features=[
        *("avg", "l2", "nhwc", "global", "ceil", "wide-stride", "unit-window"),
        *("count-pad", "exclude-pad", "overhang", "non-finite", "pool-checks"),
    ],
    refusals=(RuntimeError,),
).serve()
