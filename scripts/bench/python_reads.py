"""Times the Python readers, inside the environment that has them; `python.py` reads the JSON."""

import functools
import importlib.util
import json
import random
import re
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from figures import in_turn

# What a record stands for, its size and how many there are.
PACKS = [("labels", 100, 200_000), ("faces", 5_000, 40_000), ("photos", 110_000, 2_000)]
READS, ROUNDS, MANY_KEYS = 20_000, 9, 10_000_000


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


def reader_class(name: str) -> Any:
    if name == "plain":
        return PlainReader
    return importlib.import_module(f"{name}.recordio").MXIndexedRecordIO


def seconds_a_read(read_idx: Callable[[int], bytes], keys: list[int]) -> float:
    start = time.perf_counter()
    for key in keys:
        read_idx(key)
    return (time.perf_counter() - start) / len(keys)


def random_reads(names: list[str], size: int, count: int) -> dict[str, list[float]]:
    """The file has just been written, so it is in the page cache."""
    generator = random.Random(0)
    with reader_class("mxref")("a.idx", "a.rec", "w") as writer:
        for key in range(count):
            writer.write_idx(key, generator.randbytes(generator.randint(size // 2, size * 3 // 2)))
    keys = generator.choices(range(count), k=min(READS, 2 * count))
    readers = {name: reader_class(name)("a.idx", "a.rec", "r").read_idx for name in names}
    if any(len({read(key) for read in readers.values()}) > 1 for key in keys[:500]):
        sys.exit("error: the readers disagree")
    timers = {name: functools.partial(seconds_a_read, read, keys) for name, read in readers.items()}
    return in_turn(timers, ROUNDS)


def open_once(name: str) -> list[float]:
    """Gives the seconds that opening takes, and the peak megabytes of the whole process."""
    kind = reader_class(name)
    start = time.perf_counter()
    reader = kind("a.idx", "a.rec", "r")
    seconds = time.perf_counter() - start
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    del reader
    return [seconds, int(peak) * 1024 / 1e6]


def open_many_keys(names: list[str]) -> dict[str, list[float]]:
    """The keys are neither dense nor in order, which is the hardest case for mxref."""
    with open("a.idx", "w") as index:
        index.writelines(f"{n * 7919 % 100_000_007}\t{n * 5000}\n" for n in range(MANY_KEYS))
    command = [sys.executable, __file__]
    return {name: json.loads(subprocess.check_output([*command, name])) for name in names}


def measure() -> dict[str, Any]:
    names = ["mxref", "plain", *(["mxnet"] if importlib.util.find_spec("mxnet") else [])]
    reads = [(kind, size, random_reads(names, size, count)) for kind, size, count in PACKS]
    return {"reads": reads, "opening": open_many_keys(names)}


if __name__ == "__main__":
    print(json.dumps(open_once(sys.argv[1]) if sys.argv[1:] else measure()))
