"""Times the 35 dataset rows in mxref, XNNPACK, oneDNN and PyTorch, on one thread."""

import ctypes
import importlib
import itertools
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any
from unittest.mock import patch

from figures import Comparison, Report, Table, in_turn, median_ratio, times

# OpenMP reads this once, as it loads. Left set, it would also slow the peers of other groups.
with patch.dict(os.environ, OMP_NUM_THREADS="1"):
    torch = importlib.import_module("torch")

ROUNDS = 15
WARM_UP_SECONDS, SAMPLE_SECONDS = 0.010, 0.005
PEERS = {"NCHW": ["oneDNN", "PyTorch"], "NHWC": ["XNNPACK", "oneDNN", "PyTorch"]}

Row = dict[str, Any]  # As the driver's pool.dataset gives it.
Pool = Callable[[int], Any]  # Pools that many times, and returns the output tensor.
Seconds = dict[tuple[str, str], list[float]]  # By library and layout, one value a round.


class Layer(ctypes.Structure):
    _fields_ = (
        *[(n, ctypes.c_uint32) for n in ("side", "channels", "pooled", "window", "stride", "pad")],
        *[(n, ctypes.c_bool) for n in ("average", "ceil", "nhwc")],
    )


def dataset_rows(engines: ctypes.CDLL, driver: Path) -> Iterator[tuple[str, Row]]:
    engines.mxr_pooling_network_name.restype = ctypes.c_char_p
    names = (engines.mxr_pooling_network_name(ctypes.c_size_t(i)) for i in itertools.count())
    for name in map(bytes.decode, itertools.takewhile(bool, names)):
        request = json.dumps({"op": "pool.dataset", "args": {"name": name}})
        reply = json.loads(subprocess.check_output([driver], input=request, text=True))
        yield from ((name, row) for row in reply["ok"]["rows"])


def tensor(shape: list[int], layout: str) -> Any:
    """All NaN, so an output that is not written shows. XNNPACK may read a little past its end."""
    side, _, channels = shape
    flat = torch.full([side * side * channels + 16], math.nan)[:-16]
    if layout == "NHWC":
        return flat.view(1, side, side, channels).permute(0, 3, 1, 2)
    return flat.view(1, channels, side, side)


def pytorch_pool(row: Row, source: Any, exclude_padding: bool = False) -> Pool:
    layer = {"ceil_mode": row["round"] == "ceil"}
    if row["type"] == "avg":
        layer["count_include_pad"] = not exclude_padding
    operator = getattr(torch.nn.functional, f"{row['type']}_pool2d")
    call = partial(operator, source, row["size"], row["stride"], row["pad"][0], **layer)

    def pool(repeats: int) -> Any:
        for _ in range(repeats - 1):
            call()
        return call()

    return pool


def c_pool(
    engines: ctypes.CDLL, library: str, row: Row, layout: str, source: Any, held: ExitStack
) -> Pool:
    output = tensor(row["dst"], layout)
    numbers = row["src"][0], row["src"][2], row["dst"][0], row["size"][0], row["stride"][0]
    flags = row["type"] == "avg", row["round"] == "ceil", layout == "NHWC"
    engine = ctypes.c_void_p(engines.engine_create())
    held.callback(engines.engine_destroy, engine)
    prepare = engines[f"prepare_{library.lower()}"]
    prepare.restype = ctypes.c_bool
    arrays = [ctypes.c_void_p(array.data_ptr()) for array in (source, output)]
    if not prepare(engine, ctypes.byref(Layer(*numbers, row["pad"][0], *flags)), *arrays):
        sys.exit(f"error: {library} refuses {row['description']} in {layout}")

    def pool(repeats: int) -> Any:
        if not engines.engine_run(engine, repeats):
            sys.exit(f"error: {library} fails on {row['description']} in {layout}")
        return output

    return pool


def timer(pool: Pool) -> Callable[[], float]:
    """A large cache takes several passes to adopt new data, so each sample has a longer run-up."""

    def seconds_each(repeats: int) -> float:
        start = time.process_time()
        pool(repeats)
        return (time.process_time() - start) / repeats

    once = min(seconds_each(1), seconds_each(1))

    def sample() -> float:
        pool(math.ceil(WARM_UP_SECONDS / once))
        return seconds_each(math.ceil(SAMPLE_SECONDS / once))

    return sample


def time_row(engines: ctypes.CDLL, row: Row) -> Seconds:
    values = tensor(row["src"], "NCHW").normal_()
    sources = {"NCHW": values, "NHWC": tensor(row["src"], "NHWC").copy_(values)}
    tolerance = 0 if row["type"] == "max" else 1e-6
    timers = {}
    with ExitStack() as held:
        for layout, source in sources.items():
            for library in ["mxref", *PEERS[layout]]:
                if library == "PyTorch":
                    pool = pytorch_pool(row, source)
                else:
                    pool = c_pool(engines, library, row, layout, source, held)
                # XNNPACK never counts padding: the same work, with other divisors at the borders.
                expected = pytorch_pool(row, values.double(), library == "XNNPACK")(1).float()
                if not torch.allclose(pool(1), expected, rtol=tolerance, atol=tolerance):
                    sys.exit(f"error: {library} is wrong on {row['description']} in {layout}")
                timers[library, layout] = timer(pool)
        return in_turn(timers, ROUNDS)


def yolo_comparison(rows: list[Seconds], layout: str) -> Comparison:
    ours, theirs = (
        [sum(one_round) for one_round in zip(*(row[who] for row in rows), strict=True)]
        for who in [("mxref", layout), ("XNNPACK", "NHWC")]
    )
    work = f"YOLOv2, 5 rows summed, {layout}"
    shown = [f"{median(seconds) * 1e3:.2f} ms" for seconds in (ours, theirs)]
    return Comparison(work, "XNNPACK in NHWC", shown[0], shown[1], median_ratio(ours, theirs), 1.2)


def duel(row: Seconds, layout: str) -> tuple[list[float], list[float]]:
    """mxref's times, and those of whichever peer is fastest on this row."""
    return row["mxref", layout], min((row[peer, layout] for peer in PEERS[layout]), key=median)


def overall_comparison(rows: list[Seconds], layout: str) -> Comparison:
    duels = [duel(row, layout) for row in rows]
    ours, theirs = (
        f"{geometric_mean(map(median, side)) * 1e6:.0f} µs" for side in zip(*duels, strict=True)
    )
    ratio = geometric_mean(median_ratio(*pair) for pair in duels)
    work = f"All {len(rows)} rows, geometric mean, {layout}"
    return Comparison(work, "each row's fastest", ours, theirs, ratio, 1)


def details(timed: list[tuple[str, Row, Seconds]], layout: str) -> Table:
    libraries = ["mxref", *PEERS[layout]]
    lines = [
        [
            network,
            "x".join(map(str, row["src"])),
            f"{row['type'].upper()} {row['size'][0]}/{row['stride'][0]}",
            *(f"{median(seconds[library, layout]) * 1e6:.1f}" for library in libraries),
            times(median_ratio(*duel(seconds, layout))),
        ]
        for network, row, seconds in timed
    ]
    header = ["Network", "Input", "Window/stride", *libraries, "Ratio to fastest"]
    return Table(f"Each row in {layout}, in microseconds", header, lines)


def peer_versions() -> str:
    packages = {"XNNPACK": "libxnnpack-dev", "oneDNN": "libdnnl-dev"}
    versions = {
        name: subprocess.getoutput(f"dpkg-query -W -f '${{Version}}' {package} 2>/dev/null")
        for name, package in packages.items()
    } | {"PyTorch": torch.__version__}
    return ", ".join(f"{name} {version}".strip() for name, version in versions.items())


def measure(build_dir: Path) -> Report:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    engines = ctypes.CDLL(str(build_dir / "scripts/bench/.libs/pooling_engines.so"))
    engines.engine_create.restype = ctypes.c_void_p
    engines.engine_run.restype = ctypes.c_bool
    timed = [
        (network, row, time_row(engines, row))
        for network, row in dataset_rows(engines, build_dir / "mxref-driver")
    ]
    everything = [seconds for _, _, seconds in timed]
    yolo = [seconds for network, _, seconds in timed if network == "YOLOV2"]
    return Report(
        peer_versions(),
        [yolo_comparison(yolo, layout) for layout in PEERS]
        + [overall_comparison(everything, layout) for layout in PEERS],
        [details(timed, layout) for layout in PEERS],
    )
