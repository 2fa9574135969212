"""Every feature through each interface, on small and large items, beside the obvious alternative.

The other groups study a few subjects closely. This one is the map that shows where to look: its
worst figure is the next gap to close. The time is the processor's, on all threads and in all child
processes together, so waiting for the disk is left out.
"""

import functools
import math
import os
import platform
import resource
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median

import cv2
import features_command
import features_library
import features_python
import features_torch
import numpy as np
import torch
from features_inputs import Inputs, Race
from figures import Comparison, Report, Table, in_turn, median_ratio, times

ROUNDS, SAMPLE_SECONDS = 5, 0.02
# How many images, their copies, width and height, and the columns of a table.
SIZES = {"small": (10_000, 1, 32, 32, 4), "large": (200, 8, 500, 375, 1000)}


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def run_once(work: Callable[[], object], out: Path) -> tuple[float, object]:
    """Gives the seconds, and what the two sides must agree on."""
    out.mkdir()
    start = processor_seconds()
    result = work()
    seconds = processor_seconds() - start
    written = sum(file.stat().st_size for file in out.rglob("*") if file.suffix in (".rec", ".jpg"))
    shutil.rmtree(out)
    return seconds, (result, written)


def compare(race: Race, out: Path, work: str) -> Comparison:
    trials = [run_once(side, out) for side in (race.ours, race.theirs)]
    if trials[0][1] != trials[1][1]:
        sys.exit(f"error: {work}: mxref gives {trials[0][1]}, and {race.peer} {trials[1][1]}")
    repeats = math.ceil(SAMPLE_SECONDS / max(seconds for seconds, _ in trials))

    def sample(side: Callable[[], object]) -> float:
        return median(run_once(side, out)[0] for _ in range(repeats))

    sides = {side: functools.partial(sample, side) for side in (race.ours, race.theirs)}
    ours, theirs = in_turn(sides, ROUNDS).values()
    shown = [f"{1000 * median(seconds):,.1f} ms" for seconds in (ours, theirs)]
    return Comparison(work, race.peer, shown[0], shown[1], median_ratio(ours, theirs))


def all_races(inputs: Inputs, build_dir: Path) -> Iterator[tuple[str, Race]]:
    """`FEATURE` in the environment chooses the races whose name holds it."""
    for interface, races in [
        ("C", features_library.races(inputs, build_dir / "scripts/bench")),
        ("Python", features_python.races(inputs)),
        ("Python", features_torch.races(inputs)),
        ("The command", features_command.races(inputs, build_dir / "mxref")),
    ]:
        chosen = os.environ.get("FEATURE", "")
        yield from ((interface, race) for race in races if chosen in race.feature)


def summary(interface: str, figures: list[Comparison]) -> list[Comparison]:
    mean = geometric_mean(figure.ratio for figure in figures)
    worst = min(figures, key=lambda figure: figure.ratio)
    ahead = sum(figure.ratio >= 1 for figure in figures)
    work = f"{interface}: mean of {len(figures)} figures, {ahead} of them ahead"
    return [
        Comparison(work, "each one's own", "", "", mean),
        Comparison(f"Its worst: {worst.work}", worst.peer, worst.ours, worst.theirs, worst.ratio),
    ]


def measure(build_dir: Path) -> Report:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    rows: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    figures: dict[str, list[Comparison]] = defaultdict(list)
    for size, measures in SIZES.items():
        with tempfile.TemporaryDirectory(dir=build_dir) as folder:
            inputs = Inputs(Path(folder), *measures)
            os.sync()
            for interface, race in all_races(inputs, build_dir):
                figure = compare(race, inputs.out, f"{race.feature}, {size}")
                figures[interface].append(figure)
                rows[interface, race.feature, race.peer] += [figure.ours, times(figure.ratio)]
    header = ["Interface", "Feature", "Beside", "Small", "Ratio", "Large", "Ratio"]
    return Report(
        f"Python {platform.python_version()}, NumPy {np.__version__}, OpenCV {cv2.__version__}, "
        f"PyTorch {torch.__version__}",
        [line for interface, each in figures.items() for line in summary(interface, each)],
        [Table("Every feature", header, [[*names, *cells] for names, cells in rows.items()])],
    )
