"""A driver for NVIDIA DALI's `readers.mxnet`, on the CPU. It gives labels and payloads only."""

import numpy as np
from nvidia import dali
from serving import Peer

from mxref_conformance.model.wire import Json, float_to_json


def read_images(args: Json, result: Json) -> None:
    """Without a queue DALI reads one sample a call, so a fault comes at the sample that has it."""
    pipeline = dali.Pipeline(
        batch_size=1,
        num_threads=1,
        device_id=None,
        prefetch_queue_depth=1,
        exec_async=False,
        exec_pipelined=False,
    )
    path, index = (f"{args['dir']}/{args[key]}" for key in ("path", "index"))
    with pipeline:
        pipeline.set_outputs(*dali.fn.readers.mxnet(path=[path], index_path=[index], name="reader"))
    pipeline.build()
    result.update(labels=[], payloads=[])
    for _ in range(pipeline.epoch_size("reader")):
        payload, labels = (np.array(batch[0]) for batch in pipeline.run())
        result["labels"].append([*map(float_to_json, labels.tolist())])
        result["payloads"].append(payload.tobytes().hex())


Peer(
    name="DALI",
    version=dali.__version__,
    ops={"image.read": read_images},
    features=[],
    refusals=(RuntimeError,),
).serve()
