"""Chapter 4, parts: a set of files as one range of bytes, cut at records."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import recordio
from .errors import Refusal

LINE = re.compile(rb"[^\r\n]+")
TERMINATORS = re.compile(rb"[\r\n]+|\Z")
COMPRESSED = re.compile(
    rb"\x1f\x8b\x08|BZh.1AY&SY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|PK\x03\x04"
    rb"|7z\xbc\xaf\x27\x1c",
    re.DOTALL,
)


class File(NamedTuple):
    name: str
    data: bytes
    start: int


class Record(NamedTuple):
    """SPLIT-WHERE: a record and the place that it came from."""

    data: bytes
    file: File
    offset: int

    @property
    def line(self) -> int:
        return 1 + len(self.file.data[: self.offset].splitlines())


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def next_line(data: bytes, offset: int) -> int:
    return next(TERMINATORS.finditer(data, offset)).end()


def next_head(data: bytes, offset: int) -> int:
    for at in recordio.aligned_magics(data, offset):
        if at + 8 <= len(data) and data[at + 7] >> 5 in (recordio.WHOLE, recordio.FIRST):
            return at
    return len(data)


def lines(data: bytes, begin: int, end: int) -> Iterator[tuple[int, bytes]]:
    """TEXT-RECORD."""
    return ((line.start(), line[0]) for line in LINE.finditer(data, begin, end))


class Files:
    """SPLIT-SIZE: the non-empty files, end to end."""

    def __init__(self, folder: str, names: list[str], is_text: bool, join: str) -> None:
        self.is_text, self.join = is_text, join
        self.files: list[File] = []
        self.size = 0
        for name in names:
            if data := Path(folder, name).read_bytes():
                self.files.append(File(name, data, self.size))
                self.size += len(data)
        if not self.files:
            raise Refusal("not_found", "the URI names no file that holds data")

    def step(self, n: int) -> int:
        """SPLIT-CUT."""
        step = ceil_div(self.size, n)
        return step if self.is_text else recordio.padded(step)

    def slide(self, cut: int) -> int:
        """SPLIT-BOUNDARY."""
        for _, data, start in self.files:
            if start < cut < start + len(data):
                return start + (next_line if self.is_text else next_head)(data, cut - start)
        return min(cut, self.size)

    def part(self, k: int, n: int) -> Iterator[Record]:
        step = self.step(n)
        if k * step < self.size:
            cuts = range(k * step, (k + 1) * step)
            yield from self.between(self.slide(cuts.start), self.slide(cuts.stop), cuts)

    def between(self, begin: int, end: int, reach: range) -> Iterator[Record]:
        """The records between two global offsets, in the files that have a byte in `reach`.

        Each file stands alone (SPLIT-RECORDIO), and none may be compressed (SPLIT-COMPRESSED).
        """
        for file in self.files:
            if file.start < reach.stop and reach.start < file.start + len(file.data):
                if COMPRESSED.match(file.data):
                    raise Refusal("corrupt", f"{file.name} is compressed")
                low, high = max(begin - file.start, 0), min(end - file.start, len(file.data))
                if low < high:
                    yield from self.within(file, low, high)

    def within(self, file: File, begin: int, end: int) -> Iterator[Record]:
        try:
            for offset, data in (
                lines(file.data, begin, end)
                if self.is_text
                else recordio.scan(file.data, begin, end, self.join)
            ):
                yield Record(data, file, offset)
        except Refusal as fault:
            raise Refusal(fault.code, f"{file.name}: {fault.message}") from fault
