"""The Python package: random reads by key, and opening ten million keys.

The peers are MXNet's MXIndexedRecordIO, where it installs, and a plain Python reader. The target
applies to the first of these that is present.
"""

import json
import platform
import statistics
import subprocess
import tempfile
from pathlib import Path

from figures import Comparison, Report, Table, median_ratio, times

NAMES = {"mxref": "mxref", "mxnet": "MXNet 1.9.1", "plain": "plain Python"}


def microseconds(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1e6:.2f} µs"


def measure(build_dir: Path) -> Report:
    python = build_dir / "build/python/bench/bin/python"
    script = Path(__file__).resolve().with_name("python_reads.py")
    with tempfile.TemporaryDirectory() as folder:
        figures = json.loads(subprocess.check_output([python, script], cwd=folder))

    opening = figures["opening"]
    peers = [name for name in ("mxnet", "plain") if name in opening]
    comparisons = [
        Comparison(
            f"read_idx, {kind} of {size:,} B",
            NAMES[peer],
            microseconds(seconds["mxref"]),
            microseconds(seconds[peer]),
            median_ratio(seconds["mxref"], seconds[peer]),
            1 if peer == peers[0] else None,
        )
        for peer in peers
        for kind, size, seconds in figures["reads"]
    ]
    own_seconds, own_megabytes = opening["mxref"]
    verdict = "met" if own_seconds < 2 and own_megabytes < 300 else "**missed**"
    rows = [
        [NAMES[name], f"{seconds:.2f} s", times(seconds / own_seconds), f"{megabytes:,.0f} MB"]
        for name, (seconds, megabytes) in opening.items()
    ]
    table = Table(
        f"Opening ten million keys (target of 2 s and 300 MB: {verdict})",
        ["Reader", "Time", "Relative to mxref", "Peak memory of the process"],
        rows,
    )
    listed = ", ".join(NAMES[peer] for peer in peers)
    return Report(f"{listed}, on Python {platform.python_version()}", comparisons, [table])
