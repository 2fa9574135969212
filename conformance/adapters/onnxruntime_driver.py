"""A driver for ONNX Runtime's CPU provider. Each request becomes a model of one node."""

from collections.abc import Sequence
from typing import Any

import onnxruntime
from layers import Floats, Layer, pooling_ops
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from serving import Peer

OPERATORS = {"max": "MaxPool", "avg": "AveragePool", "l2": "LpPool"}
OPSET = 22
"""The first that drops a last window which starts in the padding."""

GLOBAL_OPSET = 21
"""The last for which the runtime has a GlobalLpPool."""


def node_of(layer: Layer) -> Any:
    operator = OPERATORS[layer.type]
    if layer.is_global:
        return helper.make_node(f"Global{operator}", ["x"], ["y"])
    return helper.make_node(
        operator,
        ["x"],
        ["y"],
        kernel_shape=layer.window,
        strides=layer.stride,
        pads=layer.before + layer.after,
        ceil_mode=layer.ceil,
        count_include_pad=not layer.exclude_padding if layer.type == "avg" else None,
    )


def session_of(layer: Layer) -> Any:
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, layer.src)
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    model = helper.make_model_gen_version(
        helper.make_graph([node_of(layer)], "pool", [x], [y]),
        opset_imports=[helper.make_opsetid("", GLOBAL_OPSET if layer.is_global else OPSET)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def pool(layer: Layer, values: Floats) -> Any:
    return session_of(layer).run(None, {"x": values.reshape(layer.src)})[0]


def measure(layer: Layer) -> Sequence[int]:
    return list(session_of(layer).get_outputs()[0].shape)


onnxruntime.disable_telemetry_events()
Peer(
    name="ONNX Runtime",
    version=onnxruntime.__version__,
    ops=pooling_ops(pool, measure),
    features=[
        *("avg", "l2", "global", "ceil", "uneven-pad", "wide-pad", "wide-stride", "unit-window"),
        *("count-pad", "exclude-pad", "overhang", "non-finite", "pool-checks"),
    ],
    refusals=(errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.RuntimeException),
).serve()
