"""Runs a program under the caps, and takes its processor time and peak memory.

The clock on the wall is never read, so a busy machine does not fail these tests.
"""

import resource
import subprocess
import tempfile
from dataclasses import dataclass

from programs import line

MIB = 1 << 20
QUICK_SECONDS = 2
HANG_SECONDS = 60
DESCRIPTORS = 64


@dataclass
class Measure:
    seconds: float
    memory: int
    stdout: bytes
    stderr: str


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(program, *arguments, status=0, memory_cap=1024 * MIB, **options):
    """GNU time reports the peak, since a direct child would inherit that of this process."""
    caps = [f"--as={memory_cap}", f"--nofile={DESCRIPTORS}", f"--cpu={HANG_SECONDS}"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with tempfile.NamedTemporaryFile("r") as peak:
        timer = ["time", "--quiet", "--format=%M", f"--output={peak.name}"]
        before = children_seconds()
        command = [*timer, "prlimit", *caps, *line(program, *arguments)]
        done = subprocess.run(command, check=False, **options)
        seconds = children_seconds() - before
        assert done.returncode == status, done.stderr
        return Measure(seconds, int(peak.read()) * 1024, done.stdout, done.stderr.decode())


def quickly(*arguments, **options):
    """As `measure`, for a refusal. Touching fresh memory is erratic, so there are three tries."""
    for _ in range(3):
        done = measure(*arguments, **options)
        if done.seconds < QUICK_SECONDS:
            break
    print(f"{done.seconds:.2f} s, {done.memory / MIB:.0f} MiB")
    assert done.seconds < QUICK_SECONDS
    return done
