"""Times mxref's readers beside dmlc-core's, on files that it writes and deletes."""

import os
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from figures import Comparison, Report, Table, in_turn, median_ratio, times

MIB = 1 << 20
FILE_SIZE = 512 * MIB
CSV_SIZE = 64 * MIB
CSV_COLUMNS = 100
ROUNDS = 9
SLOW_ROUNDS = 3
MEMORY_TARGET = 8 * MIB  # And the largest record.


@dataclass(frozen=True)
class Run:
    """What one run of a benchmark program prints; job.h describes it."""

    seconds: float
    tally: tuple[int, int]
    peak_bytes: int


@dataclass
class Bench:
    """The two programs, and the figures gathered so far."""

    programs: Path
    comparisons: list[Comparison] = field(default_factory=list)
    limits: list[list[str]] = field(default_factory=list)
    memory: list[list[str]] = field(default_factory=list)

    def run(self, library: str, job: str, uri: str, argument: object) -> Run:
        command = [str(self.programs / f"records_{library}"), job, uri, str(argument)]
        seconds, count, total, peak_kib = subprocess.check_output(command, text=True).split()
        return Run(float(seconds), (int(count), int(total)), int(peak_kib) * 1024)

    def compare(
        self,
        work: str,
        job: str,
        file: Path,
        argument: object,
        target: float | None = None,
        cold: bool = False,
    ) -> None:
        tallies = set()

        def sample(library: str, job: str) -> float:
            if cold:
                evict(file)
            run = self.run(library, job, str(file), argument)
            if job != "bare":
                tallies.add(run.tally)
            return run.seconds

        contenders = {library: partial(sample, library, job) for library in ("mxref", "dmlc")}
        contenders["bare"] = partial(sample, "mxref", "bare")
        seconds = in_turn(contenders, ROUNDS if target else SLOW_ROUNDS)
        if len(tallies) != 1:
            sys.exit(f"error: mxref and dmlc-core read different records for: {work}")

        size = file.stat().st_size
        speed = {name: f"{size / median(each) / 1e9:.2f} GB/s" for name, each in seconds.items()}
        ratio = median_ratio(seconds["mxref"], seconds["dmlc"])
        self.comparisons.append(
            Comparison(work, "dmlc-core", speed["mxref"], speed["dmlc"], ratio, target)
        )
        share = median_ratio(seconds["mxref"], seconds["bare"])
        self.limits.append([work, speed["bare"], times(share)])

    def weigh(self, work: str, job: str, file: Path, shuffle_parts: int, largest: int) -> None:
        for copies in (1, 10):
            uri = ";".join([str(file)] * copies)
            ours, theirs = (
                self.run(library, job, uri, shuffle_parts).peak_bytes
                for library in ("mxref", "dmlc")
            )
            verdict = "met" if ours < MEMORY_TARGET + largest else "**missed**"
            peaks = [f"{peak / MIB:.1f} MiB" for peak in (ours, theirs)]
            self.memory.append([work, f"{copies * FILE_SIZE // MIB} MiB", *peaks, verdict])


def evict(file: Path) -> None:
    """Drops one file from the page cache, which needs no privilege."""
    with file.open("rb") as stream:
        os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def data_file(folder: Path, block: bytes, size: int = FILE_SIZE) -> Iterator[Path]:
    """A block, repeated. It is synced, so that no writing back disturbs the timing."""
    file = folder / "data"
    with file.open("wb") as stream:
        for _ in range(size // len(block)):
            stream.write(block)
        stream.flush()
        os.fsync(stream.fileno())
    yield file
    file.unlink()


def records(size: int) -> bytes:
    """About 1 MiB of random records. The size is a multiple of 4, so they need no padding."""
    header = struct.pack("<II", 0xCED7230A, size)
    return b"".join(header + random.randbytes(size) for _ in range(MIB // size))


def lines() -> bytes:
    """Lines of 95 bytes on average. Their lengths vary, so that no branch predictor knows them."""
    letters = b"abcdefghijklmnopqrstuvwxyz 0123456789"
    return b"".join(
        bytes(random.choices(letters, k=random.randint(63, 125))) + b"\n" for _ in range(50_000)
    )


def csv_rows() -> bytes:
    """A class number, then fractions with six decimals."""
    rows = (
        [str(random.randrange(10)), *(f"{random.gauss(0, 1):.6f}" for _ in range(CSV_COLUMNS - 1))]
        for _ in range(1000)
    )
    return "".join(",".join(row) + "\n" for row in rows).encode()


def write_index(file: Path, record_size: int) -> Path:
    offsets = range(0, file.stat().st_size, 8 + record_size)
    index = file.with_suffix(".idx")
    index.write_text("".join(f"{key}\t{offset}\n" for key, offset in enumerate(offsets)))
    return index


def measure_all(bench: Bench, folder: Path) -> None:
    with data_file(folder, records(100)) as file:
        bench.compare("RecordIO, 100 B", "recordio", file, 1, 1.3)
        bench.weigh("RecordIO, 100 B", "recordio", file, 1, 100)
    with data_file(folder, records(6000)) as file:
        bench.compare("RecordIO, 6 kB", "recordio", file, 1, 1.3)
        bench.compare("RecordIO, 6 kB, 64 shuffle parts", "recordio", file, 64, 1.8)
        index = write_index(file, 6000)
        bench.compare("RecordIO, 6 kB, shuffled index", "indexed", file, index)
        bench.compare("RecordIO, 6 kB, random keys", "keys", file, index)
        bench.compare("RecordIO, 6 kB, cold", "recordio", file, 1, cold=True)
    with data_file(folder, records(110_000)) as file:
        work = "RecordIO, 110 kB, 1,024 shuffle parts"
        bench.compare(work, "recordio", file, 1024, 5)
        bench.weigh(work, "recordio", file, 1024, 110_000)
        bench.compare(f"{work}, cold", "recordio", file, 1024, cold=True)
    with data_file(folder, lines()) as file:
        bench.compare("Text, 95 B", "text", file, 1, 3)
        bench.compare("Text, 95 B, 64 shuffle parts", "text", file, 64, 3)
        bench.weigh("Text, 95 B, 64 shuffle parts", "text", file, 64, 125)
    with data_file(folder, csv_rows(), CSV_SIZE) as file:
        bench.compare(f"CSV, {CSV_COLUMNS} columns, to batches", "csv", file, CSV_COLUMNS)


def measure(build_dir: Path) -> Report:
    random.seed(0)
    bench = Bench(build_dir / "scripts/bench")
    # The system's temporary folder may be in memory, where nothing is ever cold.
    with tempfile.TemporaryDirectory(prefix="bench-data-", dir=build_dir) as folder:
        measure_all(bench, Path(folder))
    version = subprocess.getoutput("dpkg-query -W -f '${Version}' libdmlc-dev 2>/dev/null")
    return Report(
        f"dmlc-core {version}".strip(),
        bench.comparisons,
        [
            Table("Beside a bare `read` loop", ["Work", "The loop", "mxref's share"], bench.limits),
            Table(
                "Peak memory of the process",
                ["Work", "Input", "mxref", "dmlc-core", "Under 8 MiB and a record"],
                bench.memory,
            ),
        ],
    )
