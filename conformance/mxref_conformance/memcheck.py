"""Runs a driver under valgrind's memcheck, and traces what it reports back to a vector.

Valgrind takes a second to start, so one process serves the whole run; but a leak shows only when
that process exits. A clean run, the usual case, therefore costs nothing more. After a dirty one the
vectors are bisected in fresh processes. That needs no help from the driver, so it works for any.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from .protocol import UsageError
from .text import quoted

T = TypeVar("T")

SLOWDOWN = 10
"""Time limits are multiplied by this under valgrind."""

_REPORT_LINES = 40
_SUMMARY = re.compile(r"ERROR SUMMARY: (\d+)")
_VERBOSE_LINE = re.compile(r"(?m)^(--\d+--|==\d+== (.* redirection|Searching for|Checked )).*\n")
_NO_ALLOCATION = "total heap usage: 0 allocs"
_MALLOC_REPLACEMENT = "vgpreload_memcheck"
"""The library that valgrind has the dynamic loader put into a program."""


class Memcheck:
    """The valgrind command for one session with a driver, and the logs that it leaves."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        program = os.environ.get("VALGRIND") or "valgrind"
        if shutil.which(program) is None:
            raise UsageError(f"cannot check memory: {program} is not installed")
        options = os.environ.get("MXREF_VALGRIND_OPTIONS", "").split()
        # The verdict is read from the logs, so VALGRIND_OPTS and .valgrindrc, which may silence
        # them or turn checks off, are ignored. Only a verbose log says what was loaded. Children
        # are traced because the command may be a script that only starts the driver.
        self.prefix = [
            program,
            "--tool=memcheck",
            "--command-line-only=yes",
            "--verbose",
            "--leak-check=full",
            "--show-leak-kinds=definite,indirect,possible",
            "--errors-for-leak-kinds=definite,indirect,possible",
            "--trace-children=yes",
            "--vgdb=no",
            *(option for option in options if option not in ("-q", "--quiet")),
            f"--log-file={str(folder).replace('%', '%%')}/%p.log",
        ]

    def findings(self) -> str | None:
        """Quotes what memcheck found, or gives None when it saw a clean exit and nothing wrong."""
        logs = [path.read_text(errors="replace") for path in sorted(self._folder.iterdir())]
        _refuse_unseen_heap(logs)
        for log in logs:
            if any(int(count) for count in _SUMMARY.findall(log)):
                return _excerpt(log)
        if not any(_SUMMARY.search(log) for log in logs):
            return _excerpt("".join(logs) + "\nvalgrind did not see the driver to its end")
        return None


@contextmanager
def memcheck() -> Iterator[Memcheck]:
    """A Memcheck whose logs last as long as the block."""
    with tempfile.TemporaryDirectory(prefix="mxref-memcheck-") as folder:
        yield Memcheck(Path(folder))


def _refuse_unseen_heap(logs: Sequence[str]) -> None:
    """Memcheck sees a heap only by replacing malloc. Where it cannot, every leak would pass."""
    ended = [log for log in logs if _SUMMARY.search(log)]
    without_heap = [log for log in ended if _NO_ALLOCATION in log]
    for log in without_heap:
        if _MALLOC_REPLACEMENT not in log:
            raise UsageError(
                f"cannot check memory: {_program(log)} is statically linked, so memcheck cannot "
                "see its heap; link it dynamically, or build it with a sanitizer instead"
            )
    if ended and len(without_heap) == len(logs):
        raise UsageError(
            f"cannot check memory: {_program(ended[0])} never called the C library's malloc, so "
            "memcheck saw no heap; if it has an allocator of its own, build it without that"
        )


def _program(log: str) -> str:
    return log.partition("Command: ")[2].partition("\n")[0]


def _excerpt(log: str) -> str:
    """The log from its command to its first summary, without the lines that --verbose adds."""
    log = _VERBOSE_LINE.sub("", log)
    log = "".join(re.split(r"(ERROR SUMMARY.*)", log)[:2])
    lines = re.sub(r"(?m)^==\d+== ?", "", log[max(log.find("Command:"), 0) :]).splitlines()
    return quoted("\n".join([line for line in lines if line][:_REPORT_LINES]))


def bisect(
    suspects: Sequence[T], findings: str, run: Callable[[Sequence[T]], str | None]
) -> tuple[T, list[T], str]:
    """Narrows a dirty run down to one culprit, at about twice the cost of the run.

    When neither half is dirty alone, the fault takes both: the first half then stays on as context.
    Gives the culprit, that context, and the findings of the smallest dirty run.
    """
    context: list[T] = []
    while len(suspects) > 1:
        middle = len(suspects) // 2
        for half in (suspects[:middle], suspects[middle:]):
            if found := run([*context, *half]):
                suspects, findings = half, found
                break
        else:
            context += suspects[:middle]
            suspects = suspects[middle:]
    return suspects[0], context, findings
