"""Below the limits, ten times the job takes about ten times as long, and no needless memory.

Each job is a function that writes its input at a scale of 1 or 10 and gives its command line.
Quadratic growth would show as a ratio of 100; caches alone can make one of 20.
"""

import random
import shutil
import subprocess
from pathlib import Path

import pytest
from meter import MIB, measure
from packfiles import JPEG, image
from sparse import header, write_sparse

from mxref_conformance.model.recordio import encode

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]

JOBS = "src/tests/limits/library_jobs"
MOST_TIME_RATIO = 30
TIME_GRAIN = 0.005
MEMORY_GRAIN = 2 * MIB
RECORD = encode(image(1, 0, JPEG * 3))
# Rubbish with a head in it, whose length leads to the same place after the next RECORD.
UNALIGNED = b"x" + header(len(RECORD) + 4) + b"xyz"


def mxref(line):
    return ["mxref", *line.split()]


def records(line, count=50_000, record=RECORD):
    def job(scale):
        Path("a.rec").write_bytes(record * count * scale)
        return mxref(line)

    return job


def damaged(rubbish):
    """Rubbish after every second record. A repair keeps 24 bytes for each record that it saves."""
    return records("repair a.rec -o out", 10_000, RECORD * 2 + rubbish), 2 * 10_000 * 24


def indexed(line, key_step=1, shuffled=False):
    def job(scale):
        count = 50_000 * scale
        entries = [f"{i * key_step}\t{i * len(RECORD)}\n" for i in range(count)]
        if shuffled:
            random.Random(1).shuffle(entries)
        Path("a.idx").write_text("".join(entries))
        return records(line)(scale)

    return job


def lines(line):
    def job(scale):
        Path("a.txt").write_bytes(b"a line of some text\r\n" * 300_000 * scale)
        return mxref(line)

    return job


def long_line(line):
    def job(scale):
        write_sparse("a.txt", 10 * MIB * scale)
        return mxref(line)

    return job


def long_record(line):
    def job(scale):
        write_sparse("a.rec", 8 + 10 * MIB * scale, {0: header(10 * MIB * scale)})
        return mxref(line)

    return job


def many_fragments(scale):
    Path("a.rec").write_bytes(header(0, 1) + header(0, 2) * 100_000 * scale + header(0, 3))
    return mxref("repair a.rec -o out")


def pieces_of(job, count):
    """Both the input and the number of pieces grow, so a piece must not cost a pass."""
    return lambda scale: [*job(scale), count * scale]


def files(scale, content):
    Path("files").mkdir(exist_ok=True)
    names = [f"files/{i}" for i in range(1000 * scale)]
    for name in names:
        Path(name).write_bytes(content)
    return names


def many_files(uri):
    return lambda scale: ["mxref", "cat", uri(files(scale, b"a\n"))]


def many_images(scale):
    rows = [f"{i}\t0\t{name}\n" for i, name in enumerate(files(scale, JPEG))]
    Path("a.lst").write_text("".join(rows))
    return mxref("pack a.lst -o out")


def csv(rows, columns):
    def job(scale):
        Path("a.csv").write_text(("3.5," * (columns(scale) - 1) + "0.25\n") * rows(scale))
        return [JOBS, "load_csv", columns(scale)]

    return job


def csv_files(scale):
    files(scale, b"x\n0.25\n")
    Path("a.csv").unlink(missing_ok=True)
    Path("a.csv").symlink_to("files")
    return [JOBS, "load_csv", 1]


def library(name, size):
    return lambda scale: [JOBS, name, size * scale]


# Each job, with the bytes of memory that one unit of scale may add.
GROWTH = {
    "records: cat": (records("cat a.rec"), 0),
    "records: cat as JSON": (records("cat a.rec --json", 10_000), 0),
    "records: info": (records("info a.rec"), 0),
    "records: plan": (pieces_of(records("plan a.rec --parts"), 500), 0),
    "records: index": (records("index a.rec -o out"), 50_000 * 48),
    "records: repair": (records("repair a.rec -o out"), 50_000 * 24),
    "records: extract": (records("extract a.rec -o out", 1000), 0),
    "damage: magics": damaged(b"junk"),
    "damage: lengths": damaged(header(9999)),
    "damage: shifts": damaged(b"x"),
    "damage: shifted chain": damaged(UNALIGNED),
    "lines": (lines("cat a.txt"), 0),
    "lines: shuffle parts": (pieces_of(lines("cat a.txt --shuffle-parts"), 5000), 5000 * 4),
    "empty shuffle parts": (pieces_of(records("cat a.rec --shuffle-parts", 1), 10**5), 10**5 * 4),
    "one line": (long_line("cat a.txt"), 10 * MIB),
    "one line: parts": (pieces_of(long_line("plan a.txt --parts"), 500), 10 * MIB),
    "one record": (long_record("verify a.rec"), 10 * MIB),
    "one record: parts": (pieces_of(long_record("cat a.rec --shuffle-parts"), 500), 10 * MIB),
    "one record: fragments": (many_fragments, 100_000 * 4),
    "index: verify": (indexed("verify a.rec", shuffled=True), 50_000 * 80),
    "index: sparse keys": (indexed("cat a.rec --key 0", key_step=1 << 32), 50_000 * 48),
    "index: Fibonacci keys": (indexed("cat a.rec --key 0", key_step=2971215073), 50_000 * 48),
    "index: shuffle": (indexed("cat a.rec --index a.idx --shuffle"), 50_000 * 48),
    "index: parts": (pieces_of(indexed("plan a.rec --index a.idx --parts"), 500), 50_000 * 48),
    "files: folder": (many_files(lambda names: "files"), 1000 * 200),
    "files: pattern": (many_files(lambda names: "files/[0-9]+"), 1000 * 200),
    "files: list": (many_files(";".join), 1000 * 200),
    "files: pack": (many_images, 1000 * 48),
    "csv: rows": (csv(lambda scale: 20_000 * scale, lambda scale: 20), 0),
    "csv: columns": (csv(lambda scale: 4, lambda scale: 100_000 * scale), 100_000 * 20),
    "csv: files with headers": (csv_files, 1000 * 200),
    "writer": (library("write_mebibytes", 50), 0),
    "pooling: image": (library("pool_wide_image", 500), 500 * 64 * 16 * 5),
    "pooling: window": (library("pool_wide_window", 1000), 1000 * 16 * 16 * 4),
    "pooling: padding": (library("pool_padding", 10**8), 0),
}


def cost(command):
    shutil.rmtree("out", ignore_errors=True)
    for output in Path().glob("out*"):
        output.unlink()
    return measure(*command, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("name", GROWTH)
def test_cost_grows_in_step_with_the_job(name):
    job, memory_of_unit = GROWTH[name]
    usual = cost(job(1))
    allowed = MOST_TIME_RATIO * (usual.seconds + TIME_GRAIN)
    command = job(10)
    for _ in range(3):
        tenfold = cost(command)
        if tenfold.seconds < allowed:
            break
    print(
        f"{name}: {usual.seconds:.3f} to {tenfold.seconds:.3f} s, "
        f"{usual.memory / MIB:.1f} to {tenfold.memory / MIB:.1f} MiB"
    )
    assert tenfold.seconds < allowed
    assert tenfold.memory - usual.memory < 9 * memory_of_unit * 1.1 + MEMORY_GRAIN
