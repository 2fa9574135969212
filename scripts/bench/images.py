"""ImageRecordIter beside MXNet's and beside DALI's CPU pipeline, from a pack to float32 batches.

The photographs are random views of scikit-image's, coded as ImageNet's files are. A figure is the
processor time of the whole process over one epoch, so the work of every helper thread counts.
"""

import functools
import importlib.metadata
import importlib.resources
import io
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mxnet
import numpy as np
from figures import Comparison, Report, Table, in_turn, median_ratio
from nvidia import dali
from PIL import Image

import mxref

PHOTOGRAPHS = [
    *("astronaut.png", "chelsea.png", "coffee.png", "ihc.png", "rocket.jpg"),
    *("motorcycle_left.png", "motorcycle_right.png", "hubble_deep_field.jpg"),
]
BATCH, ROUNDS = 32, 15
MEAN, STD = (123.68, 116.28, 103.53), (58.4, 57.12, 57.38)
AREAS, RATIOS = (0.08, 1.0), (3 / 4, 4 / 3)

Epoch = Callable[[], Iterator[Any]]
"""Gives the batches of the next epoch."""


@dataclass(frozen=True)
class Work:
    """One row: how the pack is coded, and what is done to its images."""

    name: str
    count: int
    sides: tuple[int, int]
    coding: dict[str, Any]
    crop: str  # "random", "centre" or "none".
    side: int = 224


# ImageNet's own files mostly keep their colour at full size. im2rec halves it when it resizes.
ORIGINAL, REPACKED = {"quality": 96, "subsampling": "4:4:4"}, {"quality": 95}
WORKS = [
    Work("Photographs, random resized crop, mirror", 256, (500, 375), ORIGINAL, "random"),
    Work("Photographs, resize 256, centre crop", 256, (500, 375), ORIGINAL, "centre"),
    Work("Packed at 256, random resized crop, mirror", 512, (341, 256), REPACKED, "random"),
    Work("112 by 112, mirror", 2048, (112, 112), REPACKED, "none", 112),
]


def write_pack(work: Work, pack: Path) -> None:
    """Writes 64 different images again and again: too many for a branch predictor to learn."""
    folder = importlib.resources.files("skimage") / "data"
    photos = [Image.open(str(folder / name)).convert("RGB") for name in PHOTOGRAPHS]
    draw, files = random.Random(0).uniform, []
    for photo in photos * 8:
        scale = min(photo.width / work.sides[0], photo.height / work.sides[1]) * draw(0.8, 1)
        width, height = work.sides[0] * scale, work.sides[1] * scale
        x, y = draw(0, photo.width - width), draw(0, photo.height - height)
        file = io.BytesIO()
        photo.resize(work.sides, box=(x, y, x + width, y + height)).save(
            file, "JPEG", **work.coding
        )
        files.append(file.getvalue())
    writer = mxref.recordio.MXIndexedRecordIO(pack.with_suffix(".idx"), pack, "w")
    for key in range(work.count):
        writer.write_idx(key, mxref.recordio.pack((0, 0, key, 0), files[key % len(files)]))
    writer.close()


def open_iter(library: Any, work: Work, threads: int, **paths: str) -> Any:
    """The same script serves mxref and MXNet."""
    steps: dict[str, Any] = {"resize": 256} if work.crop == "centre" else {"rand_mirror": True}
    if work.crop == "random":
        steps |= {"random_resized_crop": True, "min_random_area": AREAS[0]}
        steps |= {"min_aspect_ratio": RATIOS[0], "max_aspect_ratio": RATIOS[1]}
    for channel, mean, std in zip("rgb", MEAN, STD, strict=True):
        steps |= {f"mean_{channel}": mean, f"std_{channel}": std}
    return library.io.ImageRecordIter(
        **paths,
        data_shape=(3, work.side, work.side),
        batch_size=BATCH,
        preprocess_threads=threads,
        verbose=False,
        **steps,
    )


def first_epoch(work: Work, pack: Path) -> Epoch:
    """Each round gets a copy of the pack that the iterator has not seen, and must check in full."""
    iterator = open_iter(mxref, work, 1, path_imgrec=";".join([str(pack)] * (ROUNDS + 2)))
    return lambda: (next(iterator).data[0] for _ in range(work.count // BATCH))


def record_iter(library: Any, work: Work, pack: Path, threads: int = 1) -> Epoch:
    paths = {"path_imgrec": str(pack), "path_imgidx": str(pack.with_suffix(".idx"))}
    iterator = open_iter(library, work, threads, **paths)

    def epoch() -> Iterator[Any]:
        for batch in iterator:
            batch.data[0].wait_to_read()
            yield batch.data[0]
        iterator.reset()

    return epoch


def dali_pipeline(work: Work, pack: Path) -> Epoch:
    """DALI as it advises: its decoder too is given the random crop, and skips the rest."""
    fn, size = dali.fn, (work.side, work.side)
    bilinear = {"interp_type": dali.types.INTERP_LINEAR, "antialias": False}
    pipeline = dali.Pipeline(BATCH, num_threads=1, device_id=None, seed=1)
    with pipeline:
        files, labels = fn.readers.mxnet(path=str(pack), index_path=str(pack.with_suffix(".idx")))
        if work.crop == "random":
            images = fn.decoders.image_random_crop(
                files, random_area=AREAS, random_aspect_ratio=RATIOS
            )
            images = fn.resize(images, size=size, **bilinear)
        else:
            images = fn.decoders.image(files)
        if work.crop == "centre":
            images = fn.resize(images, resize_shorter=256, **bilinear)
        mirror = 0 if work.crop == "centre" else fn.random.coin_flip()
        images = fn.crop_mirror_normalize(images, crop=size, mean=MEAN, std=STD, mirror=mirror)
        pipeline.set_outputs(images, labels)
    pipeline.build()
    return lambda: (pipeline.run()[0] for _ in range(work.count // BATCH))


def wait_for_quiet() -> None:
    """Lets threads that read ahead fill their queues, so that they work in their owner's turn."""
    busy = True
    while busy:
        before = time.process_time() - time.thread_time()
        time.sleep(0.03)
        busy = time.process_time() - time.thread_time() - before > 0.001


def processor_time(epoch: Epoch, work: Work) -> float:
    """Gives the seconds for one image. What was read ahead is made up for at the end."""
    start = time.process_time()
    assert sum(BATCH for _ in epoch()) == work.count
    wait_for_quiet()
    return (time.process_time() - start) / work.count


def wall_time(epoch: Epoch, work: Work) -> float:
    """Gives the seconds for one image, after an epoch that uses up what was read ahead."""
    for _ in epoch():
        pass
    start = time.perf_counter()
    assert sum(BATCH for _ in epoch()) == work.count
    seconds = time.perf_counter() - start
    wait_for_quiet()
    return seconds / work.count


def warm_up(contenders: dict[str, Epoch], work: Work) -> None:
    """Also shows, where nothing is random, that all three make the same batch."""
    firsts = {}
    for name, epoch in contenders.items():
        for batch in epoch():
            if name not in firsts:
                firsts[name] = np.array(batch.as_array()) if name == "DALI" else batch.asnumpy()
    wait_for_quiet()
    assert {batch.shape for batch in firsts.values()} == {(BATCH, 3, work.side, work.side)}
    if work.crop == "centre":
        assert np.array_equal(firsts["mxref"], firsts["MXNet"])
        assert np.abs(firsts["mxref"] - firsts["DALI"]).mean() < 0.2


def milliseconds(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1e3:.3f} ms"


def against_peers(work: Work, pack: Path) -> tuple[Comparison, float, list[str]]:
    """Gives the comparison with the faster peer, its ratio in a first epoch, and all the times."""
    contenders = {
        "mxref": record_iter(mxref, work, pack),
        "first": first_epoch(work, pack),
        "MXNet": record_iter(mxnet, work, pack),
        "DALI": dali_pipeline(work, pack),
    }
    warm_up(contenders, work)
    turns = {name: functools.partial(processor_time, contenders[name], work) for name in contenders}
    seconds = in_turn(turns, ROUNDS)
    ours = seconds["mxref"]
    ratio, peer = min((median_ratio(ours, seconds[peer]), peer) for peer in ("MXNet", "DALI"))
    name = f"{work.name} ({pack.stat().st_size / work.count / 1000:.0f} kB)"
    comparison = Comparison(name, peer, milliseconds(ours), milliseconds(seconds[peer]), ratio, 1.5)
    first = median_ratio(seconds["first"], seconds[peer])
    return comparison, first, [name, *map(milliseconds, seconds.values())]


def against_one_thread(work: Work, pack: Path) -> Comparison:
    epochs = {threads: record_iter(mxref, work, pack, threads) for threads in (1, 2)}
    wait_for_quiet()
    seconds = in_turn({n: functools.partial(wall_time, epochs[n], work) for n in epochs}, ROUNDS)
    figures = milliseconds(seconds[2]), milliseconds(seconds[1])
    ratio = median_ratio(seconds[2], seconds[1])
    return Comparison(
        "The first row on two threads, by the clock", "One thread", *figures, ratio, 1.7
    )


def measure(build_dir: Path) -> Report:
    with tempfile.TemporaryDirectory(prefix="bench-data-", dir=build_dir) as folder:
        packs = [Path(folder, f"{number}.rec") for number in range(len(WORKS))]
        for work, pack in zip(WORKS, packs, strict=True):
            write_pack(work, pack)
        comparisons, firsts, rows = zip(*map(against_peers, WORKS, packs), strict=True)
        threads = against_one_thread(WORKS[0], packs[0])
    mean = statistics.geometric_mean(row.ratio for row in comparisons)
    overall = Comparison("Geometric mean of the four", "The faster", "", "", mean, 2)
    first = Comparison(
        "The same in the first epoch", "The faster", "", "", statistics.geometric_mean(firsts)
    )
    return Report(
        f"MXNet {mxnet.__version__}, DALI {importlib.metadata.version('nvidia-dali-cuda120')}",
        [*comparisons, overall, first, threads],
        [
            Table(
                "Processor time for one image",
                ["Work", "mxref", "First epoch", "MXNet", "DALI"],
                rows,
            )
        ],
    )
