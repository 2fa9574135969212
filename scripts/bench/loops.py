"""Python's loops over a split or a loader, each beside what one would write without mxref.

The files have just been written, so they are in the page cache. Each side is checked to give the
same data before it is timed, and the time is the processor's.
"""

import functools
import math
import platform
import statistics
import struct
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from figures import Comparison, Report, in_turn, median_ratio
from numpy.typing import NDArray

import mxref
from mxref import recordio

ROUNDS = 11
LINES, RECORDS = 500_000, 300_000
ROW_SHAPE, ROWS, BATCH_SIZE = (3, 224, 224), 1024, 32

Loop = Callable[[], Iterable[Any]]


def seconds_of(loop: Loop) -> float:
    start = time.process_time()
    for _ in loop():
        pass
    return time.process_time() - start


def compare(
    work: str, peer: str, loops: tuple[Loop, Loop], count: int, target: float | None
) -> Comparison:
    """Times our loop and the peer's, and gives the time for each of `count` items."""
    timers = {side: functools.partial(seconds_of, loop) for side, loop in enumerate(loops)}
    ours, theirs = in_turn(timers, ROUNDS).values()

    def each(seconds: list[float]) -> str:
        return f"{statistics.median(seconds) / count * 1e9:,.0f} ns"

    return Comparison(work, peer, each(ours), each(theirs), median_ratio(ours, theirs), target)


def check(agree: bool) -> None:
    if not agree:
        raise SystemExit("error: the two loops disagree")


def lines(path: Path) -> Comparison:
    path.write_bytes(b"".join(b"%079d\n" % n for n in range(LINES)))
    with path.open("rb") as file:

        def plain() -> Iterable[bytes]:
            file.seek(0)
            return file

        split = mxref.InputSplit(path, "text")
        check([line + b"\n" for line in split] == list(plain()))
        loops = (lambda: split), plain
        return compare("InputSplit, lines of 80 B", "iterating over the file", loops, LINES, 1)


def records_of(path: Path) -> Iterator[bytes]:
    """What people write in place of MXNet. It checks nothing, and joins no fragments."""
    with path.open("rb") as file:
        while header := file.read(8):
            _, length = struct.unpack("<II", header)
            yield file.read(length)
            file.read(-length % 4)


def records(path: Path) -> Comparison:
    with recordio.MXRecordIO(path, "w") as writer:
        for n in range(RECORDS):
            writer.write(b"%0150d" % n)
    split = mxref.InputSplit(path, "recordio")
    check(list(split) == list(records_of(path)))
    loops = (lambda: split), functools.partial(records_of, path)
    return compare("InputSplit, records of 150 B", "a plain `struct` loop", loops, RECORDS, 2)


def slices_of(rows: NDArray[Any], dtype: str) -> Iterator[NDArray[Any]]:
    for first in range(0, len(rows), BATCH_SIZE):
        yield rows[first : first + BATCH_SIZE].astype(dtype)


def batches(name: str, loader: mxref.BatchLoader, rows: NDArray[Any], dtype: str) -> Comparison:
    plain = functools.partial(slices_of, rows, dtype)
    check(all(np.array_equal(a.data, b) for a, b in zip(loader, plain(), strict=True)))
    work = f"{name}, a row of 3x224x224 uint8 as {dtype}"
    return compare(work, "a NumPy slice and copy", ((lambda: loader), plain), len(rows), 1)


def beside_a_map(path: Path) -> Comparison:
    """The peer that also starts from the file. It works only if no record is in fragments."""
    headers, size = 32, math.prod(ROW_SHAPE)

    def mapped() -> Iterator[NDArray[Any]]:
        return slices_of(
            np.memmap(path, np.uint8, "r", shape=(ROWS, headers + size))[:, headers:], "uint8"
        )

    loader = mxref.RecordLoader(path, (size,), batch_size=BATCH_SIZE, dtype="uint8")
    check(all(np.array_equal(a.data, b) for a, b in zip(loader, mapped(), strict=True)))
    work = "RecordLoader, a row of 3x224x224 uint8 as uint8"
    return compare(work, "the same from a new `np.memmap`", ((lambda: loader), mapped), ROWS, None)


def loaders(path: Path) -> Iterator[Comparison]:
    """NumPy has the rows in memory already, while RecordLoader also reads them from a file."""
    rows = np.random.default_rng(0).integers(0, 256, (ROWS, *ROW_SHAPE), np.uint8)
    yield batches("ArrayLoader", mxref.ArrayLoader(rows, batch_size=BATCH_SIZE), rows, "uint8")
    with recordio.MXRecordIO(path, "w") as writer:
        for key, row in enumerate(rows):
            writer.write(recordio.pack(recordio.IRHeader(0, 0, key, 0), row.tobytes()))
    for dtype in ("uint8", "float32"):
        loader = mxref.RecordLoader(path, ROW_SHAPE, batch_size=BATCH_SIZE, dtype=dtype)
        yield batches("RecordLoader", loader, rows, dtype)
    yield beside_a_map(path)


def measure(_build_dir: Path) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        comparisons = [lines(path), records(path), *loaders(path)]
    return Report(f"Python {platform.python_version()} and NumPy {np.__version__}", comparisons)
