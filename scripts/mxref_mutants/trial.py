"""Runs vectors on a driver that may do anything, and finds out which lines they reach."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mxref_conformance.driver import Driver
from mxref_conformance.judge import judge
from mxref_conformance.protocol import DriverError
from mxref_conformance.vectors import Vector

from .workshop import Build

Topics = dict[str, list[Vector]]
Reach = dict[int, list[str]]
"""For each line of a source that is run, the topics whose vectors run it."""

# The limit is on processor time, so that a busy machine kills no mutant. It covers one topic, and
# the slowest topic needs a fraction of it.
_CONFINED = [
    *("prlimit", "--cpu=5:6", "--fsize=1048576", "--core=0", "env", "-i", "MXREF_SIMD=plain"),
    "ASAN_OPTIONS=hard_rss_limit_mb=2048:max_allocation_size_mb=1024:allocator_may_return_null=1"
    ":symbolize=0",
]


def first_failure(driver: Path, vectors: Sequence[Vector]) -> str | None:
    """How the driver fails first: by an `answer`, a `fault` or a `hang`. None if it passes."""
    with Driver([*_CONFINED, f"./{driver}"]) as running:
        try:
            running.start()
            if any(judge(vector, running.ask) for vector in vectors):
                return "answer"
            running.finish()
        except DriverError as error:
            return "hang" if "CPU time limit" in str(error) else "fault"
    return None


def require_pass(build: Build, topic: str, vectors: Sequence[Vector]) -> None:
    """A library that fails as it stands would make every mutant look killed."""
    if failure := first_failure(build.driver, vectors):
        raise SystemExit(f"error: the library fails the topic {topic} unmutated ({failure})")


def reached_lines(build: Build, topics: Topics) -> dict[Path, Reach]:
    """The lines that gcov sees run. Topics that run more of a file are listed first."""
    seen: dict[Path, dict[str, set[int]]] = defaultdict(dict)
    for topic, vectors in topics.items():
        require_pass(build, topic, vectors)
        counts = sorted(build.driver.parent.glob("*.gcda"))
        reports = subprocess.check_output(["gcov", "--json-format", "--stdout", *counts])
        for file in (file for line in reports.splitlines() for file in json.loads(line)["files"]):
            lines = (line for line in file["lines"] if line["count"])
            seen[Path(file["file"])][topic] = {line["line_number"] for line in lines}
        for path in counts:
            path.unlink()

    reached: dict[Path, Reach] = defaultdict(dict)
    for source, by_topic in seen.items():
        for topic in sorted(by_topic, key=lambda name: -len(by_topic[name])):
            for number in by_topic[topic]:
                reached[source].setdefault(number, []).append(topic)
    return reached
