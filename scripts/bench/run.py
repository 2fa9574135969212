"""Runs a group of benchmarks and prints its figures as Markdown; `make bench` calls it.

A missed target is reported, not failed: this is a benchmark, and a busy machine is no defect.
"""

import argparse
import importlib
import os
import platform
import re
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from figures import Comparison, Report, times


def machine(compiler: str) -> str:
    listing = subprocess.getoutput("LC_ALL=C lscpu")
    lscpu = dict(re.findall(r"^(.+?): +(.+)$", listing, re.MULTILINE))
    parts = [lscpu.get("Model name", "an unnamed processor"), f"{os.cpu_count()} cores"]
    parts += [f"{key} {lscpu[key]}" for key in ("L2 cache", "L3 cache") if key in lscpu]
    parts += [
        flag for flag in ("avx2", "avx512f", "asimd") if flag in lscpu.get("Flags", "").split()
    ]
    level = os.environ.get("MXREF_SIMD") or "unset"
    return (
        f"{', '.join(parts)}; {platform.system()} on {platform.machine()}; {compiler}; "
        f"`MXREF_SIMD` {level}"
    )


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def verdict(row: Comparison) -> str:
    if row.target is None:
        return "none"
    return f"{row.target:g}x, {'**missed**' if row.missed else 'met'}"


def summary(report: Report, compiler: str) -> str:
    """The one table that the manual shows, with its hardware."""
    header = ["Work", "Peer", "mxref", "Theirs", "Ratio", "Target"]
    rows = [
        [row.work, row.peer, row.ours, row.theirs, times(row.ratio), verdict(row)]
        for row in report.comparisons
    ]
    footing = textwrap.fill(f"Measured on {machine(compiler)}. Peers: {report.peers}.", 120)
    return f"{table(header, rows)}\n\n{footing}"


def publish(page: Path, group: str, text: str) -> None:
    """Replaces what stands between the group's two markers."""
    begin, end = f"<!-- generated: {group} -->", f"<!-- end of generated: {group} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        sys.exit(f"error: {page} lacks the lines {begin} and {end}")
    page.write_text(before + "\n\n".join([begin, text, end]) + after, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", help="a module in this folder, such as pooling")
    parser.add_argument("--build-dir", type=Path, required=True, help="where make ran")
    parser.add_argument("--compiler", required=True, help="its name and flags, for the record")
    parser.add_argument("--page", type=Path, help="a Markdown page to put the figures into")
    options = parser.parse_args()

    print(f"## {options.group}\n", flush=True)
    report: Report = importlib.import_module(options.group).measure(options.build_dir.resolve())
    text = summary(report, options.compiler)
    print(text, end="\n\n")
    for extra in report.tables:
        print(f"### {extra.title}", table(extra.header, extra.rows), sep="\n\n", end="\n\n")
    if options.page:
        publish(options.page, options.group, text)


if __name__ == "__main__":
    main()
