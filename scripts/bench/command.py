"""Times the mxref command: `pack` beside im2rec, and the scans of a pack beside `plan`.

`MXNET_PYTHON` names a Python that has MXNet and OpenCV; im2rec.py is part of MXNet's package.
"""

import itertools
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from figures import Comparison, Report, Table, in_turn, median_ratio, times
from PIL import Image
from skimage import data

PHOTOGRAPHS = ["astronaut", "chelsea", "coffee", "rocket"]
IMAGES = 1000
RECORDS = 5_000_000
RECORD_SIZE = 100
ROUNDS = 7
CORES = os.cpu_count() or 1

Line = Sequence[object]


def run(line: Line) -> tuple[float, float]:
    """The seconds that a command takes on the clock, and on all processors together."""

    def processor_time() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    clock, processor = time.perf_counter(), processor_time()
    subprocess.run(list(map(str, line)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - clock, processor_time() - processor


def plant(root: Path) -> None:
    """Writes ten classes of JPEGs of ImageNet's usual size, cut from four photographs."""
    pictures = [Image.fromarray(getattr(data, name)()).resize((600, 450)) for name in PHOTOGRAPHS]
    for number, picture in zip(range(IMAGES), itertools.cycle(pictures)):
        left, top = number % 100, number % 75
        path = root / f"class{number % 10}" / f"{number:04}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.crop((left, top, left + 500, top + 375)).save(path, quality=95)


def compare_packing(mxref: Path, folder: Path) -> tuple[list[Comparison], Table]:
    """im2rec is handed its list, and is not charged for starting Python and importing MXNet."""
    python = os.environ["MXNET_PYTHON"]
    where = "import importlib.util as u; print(u.find_spec('mxnet').submodule_search_locations[0])"
    package = subprocess.check_output([python, "-c", where], text=True).strip()
    im2rec: Line = [python, Path(package, "tools", "im2rec.py"), "--num-thread", CORES]
    root = folder / "photos"
    plant(root)
    run([*im2rec, "--list", "--recursive", "--no-shuffle", folder / "theirs", root])
    first_row = (folder / "theirs.lst").read_text(encoding="utf-8").splitlines()[0]
    (folder / "start.lst").write_text(first_row + "\n", encoding="utf-8")

    comparisons, rows = [], []
    for work, ours, theirs in [
        ("resized to 256", ["--resize=256"], ["--resize=256"]),
        ("as they are", [], ["--pass-through"]),
    ]:
        lines: dict[str, Line] = {
            "mxref": [mxref, "pack", root, "-o", folder / "ours.rec", "--force", *ours],
            "im2rec": [*im2rec, *theirs, folder / "theirs.lst", root],
            "start": [*im2rec, *theirs, folder / "start.lst", root],
        }
        runs = np.array([[run(line) for line in lines.values()] for _ in range(ROUNDS)])
        own, peer = runs[:, 0], runs[:, 1] - runs[:, 2].min(axis=0)
        if (folder / "ours.lst").read_bytes() != (folder / "theirs.lst").read_bytes():
            raise AssertionError("mxref and im2rec have listed different images or labels")
        title = f"`pack`, {IMAGES:,} photographs {work}, {CORES} cores"
        rates = [f"{IMAGES / median(each[:, 0]):,.0f} images/s" for each in (own, peer)]
        ratio = median_ratio(list(own[:, 0]), list(peer[:, 0]))
        comparisons.append(Comparison(title, "im2rec.py", rates[0], rates[1], ratio, 2))
        costs = [f"{1000 * median(each[:, 1]) / IMAGES:.2f} ms" for each in (own, peer)]
        rows.append([title, *costs, times(median_ratio(list(own[:, 1]), list(peer[:, 1])))])
    return comparisons, Table("Processor time an image", ["Work", "mxref", "im2rec", "Ratio"], rows)


def write_small_records(path: Path) -> None:
    """Image records whose ids count from 0, and whose payloads start as a JPEG does."""
    fields = [("magic", "<u4"), ("length", "<u4"), ("flag", "<u4"), ("label", "<f4")]
    fields += [("id", "<u8"), ("id2", "<u8"), ("payload", f"S{RECORD_SIZE - 24}")]
    block = np.zeros(RECORDS // 50, fields)
    block["magic"], block["length"], block["payload"] = 0xCED7230A, RECORD_SIZE, b"\xff\xd8\xff"
    with path.open("wb") as file:
        for first in range(0, RECORDS, len(block)):
            block["id"] = np.arange(first, first + len(block))
            block["label"] = block["id"] % 1000
            block.tofile(file)


def compare_scans(mxref: Path, folder: Path) -> list[Comparison]:
    """Processor time, which leaves out the wait for the disk when an output is synced."""
    pack = folder / "small.rec"
    write_small_records(pack)
    run([mxref, "index", pack, "-o", folder / "small.idx"])

    def cost(*line: object) -> float:
        seconds = run(line)[1]
        for output in folder.glob("out.*"):
            output.unlink()
        return seconds

    contenders: dict[str, Callable[[], float]] = {
        "plan": partial(cost, mxref, "plan", pack, "--parts", 1),
        "verify": partial(cost, mxref, "verify", pack),
        "index": partial(cost, mxref, "index", pack, "-o", folder / "out.idx"),
        "repair": partial(cost, mxref, "repair", pack, "-o", folder / "out.rec"),
        "dd": partial(
            cost, "dd", f"if={pack}", f"of={folder}/out.rec", "bs=256K", "conv=fsync", "status=none"
        ),
    }
    seconds = in_turn(contenders, ROUNDS)

    def beside(name: str, peer: str, title: str, target: float | None) -> Comparison:
        work = f"`{name}`, {RECORDS // 10**6} million records of {RECORD_SIZE} bytes"
        own, other = (f"{median(seconds[who]):.2f} s" for who in (name, peer))
        return Comparison(
            work, title, own, other, median_ratio(seconds[name], seconds[peer]), target
        )

    scans = [beside(name, "plan", "our `plan`", 0.25) for name in ("verify", "index", "repair")]
    return [*scans, beside("repair", "dd", "a copy by `dd`", None)]


def measure(build_dir: Path) -> Report:
    mxref = build_dir / "mxref"
    with tempfile.TemporaryDirectory(dir=build_dir) as folder:
        packing, table = compare_packing(mxref, Path(folder))
        scans = compare_scans(mxref, Path(folder))
    return Report("im2rec.py of MXNet 1.9.1, with OpenCV 4.10", packing + scans, [table])
