"""CSV through the Python package, beside polars on one thread.

Both are told the element type, and must agree on every value before they are timed. polars is
timed only as far as its table of columns; turning that into batches of rows would cost it more.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from figures import Comparison, Report, in_turn, median_ratio

import mxref

os.environ["POLARS_MAX_THREADS"] = "1"  # read when polars is imported
import polars

VALUES = 1_000_000

# The work: its columns, how a value is written, the element type, and the target.
FILES = {
    "`%.18e`, as NumPy writes": (100, "%.18e", "float32", 1.5),
    "17 digits": (100, "%.17g", "float32", 1.5),
    "`%.18e`, to float64": (100, "%.18e", "float64", 1.5),
    "17 digits, to float64": (100, "%.17g", "float64", 1.5),
    "Six decimals": (100, "%.6f", "float32", None),
    "Pixels, to uint8": (784, "%d", "uint8", None),
    "One column": (1, "%.6f", "float32", 1),
    "Quoted fields": (100, '"%.6f"', "float32", 1),
}


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def seconds() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return seconds


def race(path: Path, columns: int, form: str, dtype: str) -> dict[str, list[float]]:
    chance, shape = np.random.default_rng(0), (VALUES // columns, columns)
    values = chance.integers(256, size=shape) if form == "%d" else chance.normal(size=shape)
    np.savetxt(path, values, form, ",")
    kinds = {"float32": polars.Float32, "float64": polars.Float64, "uint8": polars.UInt8}
    schema = {str(column): kinds[dtype] for column in range(columns)}

    def ours() -> mxref.CSVLoader:
        return mxref.CSVLoader(path, (columns,), batch_size=2**16 // columns, dtype=dtype)

    def theirs() -> Any:
        return polars.read_csv(path, has_header=False, schema=schema)

    loaded = np.concatenate([batch.data for batch in ours()])[: len(values)]
    if not np.array_equal(loaded, theirs().to_numpy()):
        raise SystemExit(f"mxref and polars read {form} differently")
    return in_turn({"mxref": timed(lambda: sum(1 for _ in ours())), "polars": timed(theirs)}, 9)


def measure(_build_dir: Path) -> Report:
    comparisons = []
    for work, (columns, form, dtype, target) in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds = race(Path(folder, "a.csv"), columns, form, dtype)
        ours, theirs = (
            f"{statistics.median(seconds[name]) / VALUES * 1e9:.1f} ns a value"
            for name in ("mxref", "polars")
        )
        ratio = median_ratio(seconds["mxref"], seconds["polars"])
        comparisons.append(Comparison(work, "polars", ours, theirs, ratio, target))
    return Report(f"polars {polars.__version__}, on one thread", comparisons)
