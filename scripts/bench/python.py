"""The calls of `mxref.recordio`, beside what a user would otherwise call, in processor time.

That is MXNet 1.9.1, whose image functions are OpenCV's, or a few lines of plain Python where those
are faster than MXNet. Every file has just been written, and so is in the page cache.
"""

import contextlib
import functools
import importlib
import os
import platform
import random
import statistics
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from figures import Comparison, Report, Table, in_turn, median_ratio, times

ROUNDS, MANY_KEYS = 7, 5_000_000
HEADER = (0, 3.0, 7, 0)
MXNET, OPENCV, PLAIN = "MXNet 1.9.1", "OpenCV", "plain Python"

ours: Any = importlib.import_module("mxref.recordio")
theirs: Any = importlib.import_module("mxnet.recordio")

Work = Callable[[], object]


class PlainReader:
    """What people write in place of MXNet. It is unsafe across threads, and joins no parts."""

    def __init__(self, idx_path: str, uri: str, flag: str) -> None:
        with open(idx_path) as lines:
            self.idx = {int(key): int(offset) for key, offset in map(str.split, lines)}
        self.file = Path(uri).open(flag + "b")  # noqa: SIM115 - it lives as long as the reader

    def read_idx(self, key: int) -> bytes:
        self.file.seek(self.idx[key])
        _, length = struct.unpack("<II", self.file.read(8))
        record: bytes = self.file.read(length)
        return record


def seconds_of(work: Work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(
    name: str, peer: str, own: Work, other: Work, calls: int, target: float | None
) -> Comparison:
    """Times two ways to make `calls` calls, which must give the same result."""
    if own() != other():
        sys.exit(f"error: {name}: the results differ")
    timers = {"own": own, "other": other}
    seconds = in_turn(
        {who: functools.partial(seconds_of, work) for who, work in timers.items()}, ROUNDS
    )
    mine, peers = (f"{statistics.median(seconds[who]) / calls * 1e6:,.2f} µs" for who in timers)
    return Comparison(
        name, peer, mine, peers, median_ratio(seconds["own"], seconds["other"]), target
    )


def write_pack(size: int, count: int) -> None:
    """Writes a.rec and a.idx, with records whose sizes vary by half around `size`."""
    generator = random.Random(0)
    with ours.MXIndexedRecordIO("a.idx", "a.rec", "w") as writer:
        for key in range(count):
            writer.write_idx(key, generator.randbytes(generator.randint(size // 2, size * 3 // 2)))


def read_with_mxref() -> int:
    reader, total = ours.MXRecordIO("a.rec", "r"), 0
    while (record := reader.read()) is not None:
        total += len(record)
    return total


def read_with_struct() -> int:
    total = 0
    with open("a.rec", "rb") as file:
        while header := file.read(8):
            _, length = struct.unpack("<II", header)
            total += len(file.read(length))
            file.read(-length % 4)
    return total


def read_keys(read_idx: Callable[[int], bytes], keys: list[int]) -> int:
    return sum(map(len, map(read_idx, keys)))


def reads() -> Iterator[Comparison]:
    write_pack(150, 200_000)
    yield compare("read, 150 B", PLAIN, read_with_mxref, read_with_struct, 200_000, 1)
    for size, count, target in [(100, 200_000, 1.5), (5_000, 40_000, 1.5), (110_000, 2_000, None)]:
        write_pack(size, count)
        keys = random.Random(0).choices(range(count), k=min(20_000, count))
        own, plain = (
            functools.partial(read_keys, kind("a.idx", "a.rec", "r").read_idx, keys)
            for kind in (ours.MXIndexedRecordIO, PlainReader)
        )
        yield compare(f"read_idx, {size:,} B", PLAIN, own, plain, len(keys), target)


def write_keys(module: Any, count: int) -> int:
    writer, record = module.MXIndexedRecordIO("b.idx", "b.rec", "w"), bytes(100)
    for key in range(count):
        writer.write_idx(key, record)
    writer.close()
    return os.path.getsize("b.rec")


def repeat(function: Callable[..., Any], calls: int, *arguments: object) -> Work:
    """Gives work that makes these calls. Its result is the last one's bytes, or its pixels."""

    def work() -> bytes:
        for _ in range(calls):
            result = function(*arguments)
        return bytes(result[1] if isinstance(result, tuple) else result)

    return work


def beside_mxnet(
    name: str, peer: str, calls: int, target: float, function: str, *arguments: object
) -> Comparison:
    own, other = (repeat(getattr(module, function), calls, *arguments) for module in (ours, theirs))
    return compare(name, peer, own, other, calls, target)


def small_calls() -> Iterator[Comparison]:
    calls, payload = 50_000, bytes(100)
    own, other = (functools.partial(write_keys, module, calls) for module in (ours, theirs))
    yield compare("write_idx, 100 B", MXNET, own, other, calls, 1.5)
    yield beside_mxnet("pack, 100 B", MXNET, calls, 1.5, "pack", HEADER, payload)
    yield beside_mxnet("unpack, 100 B", MXNET, calls, 1.5, "unpack", ours.pack(HEADER, payload))


def picture(side: int) -> Any:
    """Waves with grain, which compress about as a photograph does."""
    rows, columns = np.mgrid[:side, :side]
    waves = np.dstack([np.sin(rows / period) * np.cos(columns / 11) for period in (5, 17, 40)])
    grain = np.random.default_rng(0).normal(0, 6, waves.shape)
    return (128 + 90 * waves + grain).clip(0, 255).astype(np.uint8)


def images() -> Iterator[Comparison]:
    for side, calls in [(28, 3000), (224, 150), (1500, 4)]:
        pixels = picture(side)
        record = theirs.pack_img(HEADER, pixels)
        yield beside_mxnet(f"unpack_img, {side:,} pixels", OPENCV, calls, 1, "unpack_img", record)
        yield beside_mxnet(
            f"pack_img, {side:,} pixels", OPENCV, calls, 1, "pack_img", HEADER, pixels
        )


def opening() -> Table:
    """The keys are neither dense nor in order, which is the hardest case for mxref."""
    with open("a.idx", "w") as index:
        index.writelines(f"{n * 7919 % 100_000_007}\t{n * 5000}\n" for n in range(MANY_KEYS))
    kinds = {"mxref": ours.MXIndexedRecordIO, MXNET: theirs.MXIndexedRecordIO, PLAIN: PlainReader}
    seconds = {
        name: seconds_of(functools.partial(kind, "a.idx", "a.rec", "r"))
        for name, kind in kinds.items()
    }
    rows = [
        [name, f"{each:.2f} s", times(each / seconds["mxref"])] for name, each in seconds.items()
    ]
    return Table("Opening five million keys", ["Reader", "Time", "Relative to mxref"], rows)


def measure(_build_dir: Path) -> Report:
    opencv = importlib.import_module("cv2")
    opencv.setNumThreads(1)
    peers = f"{MXNET}, OpenCV {opencv.__version__}, on Python {platform.python_version()}"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return Report(peers, [*reads(), *small_calls(), *images()], [opening()])
