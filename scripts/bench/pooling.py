"""Times pooling in mxref, XNNPACK, oneDNN, ONNX Runtime and PyTorch, on one thread."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import onnxruntime
from figures import Comparison, Report, Table, in_turn, median_ratio, times
from pooling_contenders import Engines, Layer, Pool, onnx_runtime, pytorch, repeated, torch

import mxref

ROUNDS = 7
WARM_UP_SECONDS, SAMPLE_SECONDS = 0.006, 0.004
PEERS = {
    "NCHW": ["oneDNN", "ONNX Runtime", "PyTorch"],
    "NHWC": ["XNNPACK", "oneDNN", "PyTorch"],
}
PATHOLOGICAL = 10
"""Peers that take this many times as long as in the other layout are not worth beating."""


@dataclass(frozen=True)
class Timing:
    """One layer in one layout."""

    layer: Layer
    seconds: dict[str, list[float]]
    """For each contender, one value a round. `moving` is the loop that only moves the bytes."""

    @property
    def fastest_peer(self) -> str:
        peers = self.seconds.keys() - {"mxref", "moving"}
        return min(peers, key=lambda peer: median(self.seconds[peer]))

    @property
    def peer_seconds(self) -> float:
        return median(self.seconds[self.fastest_peer])

    def ratio(self, other: str | None = None) -> float:
        return median_ratio(self.seconds["mxref"], self.seconds[other or self.fastest_peer])

    def beside(self, peer: str, work: str, target: float | None) -> Comparison:
        shown = (microseconds(median(self.seconds[who])) for who in ("mxref", peer))
        return Comparison(work, peer, next(shown), next(shown), self.ratio(peer), target)


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs"


def dataset_layers(network: str) -> Iterator[Layer]:
    for (channels, side, _), (_, pooled, _), layer, _ in mxref.pooling_dataset(network):
        windows = layer["size"][0], layer["stride"][0], layer["padding"][0][0]
        yield Layer(layer["type"], side, channels, pooled, *windows, layer["rounding"] == "ceil")


def timer(pool: Pool) -> Callable[[], float]:
    """A large cache takes several passes to adopt new data, so each sample has a longer run-up."""

    def seconds_each(repeats: int) -> float:
        start = time.process_time()
        pool(repeats)
        return (time.process_time() - start) / repeats

    once = min(seconds_each(1), seconds_each(1))

    def sample() -> float:
        if once < WARM_UP_SECONDS:
            pool(math.ceil(WARM_UP_SECONDS / once))
        return seconds_each(math.ceil(SAMPLE_SECONDS / once))

    return sample


def time_from_c(engines: Engines, layer: Layer, layout: str) -> Timing:
    """Checks every library's output against PyTorch's in double precision, and then times it."""
    source = layer.tensor(layer.side, layout).normal_()
    tolerance = 0 if layer.type == "max" else 1e-6
    with ExitStack() as held:
        pools = {"moving": engines.pool("moving", layer, layout, source, held)}
        for library in ["mxref", *PEERS[layout]]:
            if library == "PyTorch":
                pool = pytorch(layer, source)
            elif library == "ONNX Runtime":
                pool = onnx_runtime(layer, source)
            else:
                pool = engines.pool(library, layer, layout, source, held)
            # XNNPACK never counts padding: the same work, with other divisors at the borders.
            expected = pytorch(layer, source.double(), library != "XNNPACK")(1).float()
            if not torch.allclose(pool(1), expected, rtol=tolerance, atol=tolerance):
                sys.exit(f"error: {library} is wrong on {layer} in {layout}")
            pools[library] = pool
        return Timing(layer, in_turn({name: timer(pool) for name, pool in pools.items()}, ROUNDS))


def time_from_python(layer: Layer, layout: str, target: float) -> Comparison:
    """Both sides pay for the call and for a new output."""
    source = layer.tensor(layer.side, layout).normal_()
    if layout == "NHWC":
        pool2d = partial(mxref.pool2d, source.permute(0, 2, 3, 1).numpy(), layout="NHWC")
    else:
        pool2d = partial(mxref.pool2d, source.numpy())
    ours = repeated(partial(pool2d, layer.type, layer.window, layer.stride))
    pools = {"mxref": ours, "PyTorch": pytorch(layer, source)}
    if not torch.allclose(torch.from_numpy(ours(1)).sum(), pools["PyTorch"](1).sum(), atol=1e-3):
        sys.exit(f"error: pool2d and PyTorch differ on {layer}")
    timing = Timing(layer, in_turn({name: timer(pool) for name, pool in pools.items()}, ROUNDS))
    return timing.beside("PyTorch", f"`pool2d`, {layer}, {layout}", target)


def mean_of(work: str, timings: Sequence[Timing], target: float) -> Comparison:
    ours = geometric_mean(median(timing.seconds["mxref"]) for timing in timings)
    theirs = geometric_mean(timing.peer_seconds for timing in timings)
    ratio = geometric_mean(timing.ratio() for timing in timings)
    return Comparison(
        work, "each row's fastest", microseconds(ours), microseconds(theirs), ratio, target
    )


def summary(layout: str, timings: list[Timing], other_layout: list[Timing]) -> list[Comparison]:
    """The mean, the worst AVG row, and the worst other row that memory does not limit."""
    fair = [
        timing
        for timing, other in zip(timings, other_layout, strict=True)
        if timing.peer_seconds < PATHOLOGICAL * other.peer_seconds
    ]
    average = min((t for t in timings if t.layer.type == "avg"), key=lambda t: t.ratio("oneDNN"))
    rest = (t for t in timings if t.layer.type != "avg" and t.ratio("moving") < 1 / 1.1)
    worst = min(rest, key=Timing.ratio)
    return [
        mean_of(f"{layout}, mean of {len(fair)} rows", fair, 1.4 if layout == "NHWC" else 1),
        average.beside("oneDNN", f"{layout}, worst AVG row: {average.layer}", 0.9),
        worst.beside(worst.fastest_peer, f"{layout}, worst other row: {worst.layer}", 1),
    ]


def details(layout: str, timings: list[Timing]) -> Table:
    contenders = ["mxref", "moving", *PEERS[layout]]
    lines = [
        [str(t.layer), *(f"{median(t.seconds[c]) * 1e6:.1f}" for c in contenders), times(t.ratio())]
        for t in timings
    ]
    header = ["Layer", *contenders, "Ratio to fastest peer"]
    return Table(f"Each row in {layout}, in microseconds", header, lines)


def measure(build_dir: Path) -> Report:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    engines = Engines(build_dir / "build/pooling_engines.so")
    layers = [layer for name in mxref.pooling_networks() for layer in dataset_layers(name)]
    nchw, nhwc = ([time_from_c(engines, layer, layout) for layer in layers] for layout in PEERS)
    from_python = [
        time_from_python(Layer("max", 4, 1, 2, 2, 2), "NCHW", 1),
        time_from_python(Layer("avg", 7, 2048, 1, 7, 7, images=8), "NCHW", 1.5),
        time_from_python(Layer("avg", 14, 512, 1, 14, 14, images=32), "NCHW", 1.5),
        time_from_python(Layer("max", 7, 2048, 1, 7, 7, images=8), "NCHW", 1.5),
        time_from_python(Layer("max", 14, 512, 1, 14, 14, images=32), "NCHW", 1.5),
        time_from_python(Layer("l2", 56, 128, 27, 3, 2), "NHWC", 1.5),
    ]
    xnnpack = subprocess.getoutput("dpkg-query -W -f '${source:Upstream-Version}' libxnnpack-dev")
    return Report(
        f"XNNPACK {xnnpack}, oneDNN {engines.c.onednn_version().decode()}, "
        f"ONNX Runtime {onnxruntime.__version__}, PyTorch {torch.__version__}",
        [*summary("NCHW", nchw, nhwc), *summary("NHWC", nhwc, nchw), *from_python],
        [details("NCHW", nchw), details("NHWC", nhwc)],
    )
