"""Chapter 8, damage: which records of a pack are whole, and what its index says of them."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import recordio
from .errors import Refusal
from .index import Entry
from .recordio import FIRST, LAST, MAGIC, MIDDLE, WHOLE
from .wire import Json


def finding(cause: str, offset: int, end: int, key: int | None) -> Json:
    named = None if key is None else str(key)
    return {"cause": cause, "offset": str(offset), "end": str(end), "key": named}


def flag_at(data: bytes, offset: int) -> int | None:
    """The flag of the header at an offset, if there is one."""
    is_header = data.startswith(MAGIC, offset) and offset + 8 <= len(data)
    return data[offset + 7] >> 5 if is_header else None


def heads_after(data: bytes, offset: int) -> Iterator[int]:
    while (offset := data.find(MAGIC, offset + 1)) >= 0:
        if flag_at(data, offset) in (WHOLE, FIRST):
            yield offset


def distances(offsets: Sequence[int]) -> list[int]:
    return [after - before for before, after in itertools.pairwise(offsets)]


class Piece(NamedTuple):
    """A whole record, or a lost range, which has no `record`."""

    offset: int
    end: int
    key: int | None
    record: bytes | None
    causes: list[str]


class Resumption(NamedTuple):
    """Where a scan goes on, and the drift from there; with None, no entry is left."""

    offset: int
    drift: int | None


class Pack:
    """A file and, unless `entries` is None, its index."""

    def __init__(self, data: bytes, entries: Sequence[Entry] | None, join: str) -> None:
        self.data, self.join = data, join
        self.indexed = entries is not None
        self.offset_of = dict(entries or [])
        self.entries = sorted(entries or [], key=lambda entry: entry[1])
        self.offsets = [offset for _, offset in self.entries]
        self.taken = self.drift = self.followed = 0
        self.pieces: list[Piece] = []
        self.entry_findings: dict[int, list[Json]] = {}
        while (position := self.pieces[-1].end if self.pieces else 0) < len(data):
            self.step(position)
        self.entry_findings[len(data)] = self.take(len(self.entries), None, "bad_entry")

    def rank(self, offset: int) -> int:
        """The position in `entries` of the first one left that points at or past an offset."""
        return bisect.bisect_left(self.offsets, offset - self.drift, self.taken)

    def entries_in(self, begin: int, end: int) -> range:
        return range(self.rank(begin), self.rank(end))

    def key_at(self, offset: int) -> int | None:
        return next((self.entries[i][0] for i in self.entries_in(offset, offset + 1)), None)

    def length_at(self, offset: int) -> int:
        return int.from_bytes(self.data[offset + 4 : offset + 8], "little") % recordio.LENGTHS

    def end_at(self, offset: int) -> int:
        """Where a fragment that starts at the offset would end."""
        return offset + 8 + recordio.padded(self.length_at(offset))

    def is_closed(self, end: int) -> bool:
        continued = flag_at(self.data, end) in (MIDDLE, LAST)
        return MAGIC.startswith(self.data[end : end + 4]) and not continued

    def inspect(self, offset: int, end: int) -> str | None:
        """PACK-HOLE and PACK-LENGTH, for a record that REC-FAULT accepts."""
        if self.data[end - 4 : end + 8] == bytes(12):
            return "corrupt"
        closed = self.is_closed(end)
        vouched = self.key_at(offset) is not None and not self.entries_in(offset + 1, end)
        next_entry_is_later = self.key_at(end) is None and self.entries_in(end, len(self.data))
        if not closed and vouched and next_entry_is_later:
            return "bad_length"
        has_stray = False
        while offset < end:
            start, after = offset + 8, self.end_at(offset)
            stop = start + self.length_at(offset)
            strays = [start + at for at in recordio.aligned_magics(self.data[start:stop])]
            if not closed and (strays or any(self.data[stop:after])):
                return "bad_length"
            if not vouched and any(self.end_at(stray) == after for stray in strays):
                return "bad_length"
            has_stray |= bool(strays)
            offset = after
        return "stray_magic" if has_stray and self.join == "dmlc" else None

    def chain(self, head: int) -> tuple[list[int], bool]:
        """The heads of a chain, and whether it is complete. `followed` is its last header."""
        heads, at = [], head
        while (flag := flag_at(self.data, at)) is not None:
            heads += [at] if flag in (WHOLE, FIRST) else []
            self.followed, at = at, self.end_at(at)
        return heads, at == len(self.data)

    def fitting_drift(self, heads: list[int], complete: bool) -> int | None:
        """PACK-DRIFT: the drift under which a chain fits, if it does."""
        left, wanted = self.offsets[self.taken :], heads[0] - self.drift
        if complete:
            paired = left[-len(heads) :]
        else:
            ranks = reversed(range(len(left)))
            paired = left[min(ranks, key=lambda i: abs(left[i] - wanted), default=0) :]
        if not paired or distances(paired[: len(heads)]) != distances(heads):
            return None
        certain = abs(paired[0] - wanted) < 4 or len(set(distances(heads))) > 1
        return heads[0] - paired[0] if certain else None

    def resume(self, offset: int, end: int = 0, *, truncated: bool = False) -> Resumption:
        """PACK-RESUME, and the table of PACK-DRIFT. `end` is that of a record that reads well."""
        data_end = 0
        for head in heads_after(self.data, offset):
            aligned = (head - offset) % 4 == 0
            if head <= self.followed:
                if aligned and head > data_end:
                    return Resumption(head, self.drift)
                continue
            heads, complete = self.chain(head)
            if (drift := self.fitting_drift(heads, complete)) is not None:
                return Resumption(head, drift)
            if aligned and not complete and self.followed < end:
                data_end = self.followed
            elif aligned:
                pointed = {
                    self.offsets[i] + self.drift for i in self.entries_in(head, self.followed + 1)
                }
                agrees = head in pointed or pointed <= set(heads)
                return Resumption(head, self.drift if agrees else None)
            elif complete and not (truncated and head >= offset + 8):
                return Resumption(head, None)
        return Resumption(len(self.data), self.drift)

    def is_severed(self, offset: int) -> bool:
        """The first test of PACK-DOUBT."""
        if not self.pieces or self.pieces[-1].record is not None:
            return False
        at, flag = self.pieces[-1].offset, FIRST
        while at < offset and flag_at(self.data, at) == flag:
            at, flag = self.end_at(at), MIDDLE
        return at == offset and self.key_at(offset) is None

    def step(self, offset: int) -> None:
        """One step of PACK-SCAN, with PACK-DOUBT."""
        try:
            record, end = recordio.read_record(self.data, offset, self.join)
        except Refusal as fault:
            self.lose(offset, fault.code, self.resume(offset, truncated=fault.code == "truncated"))
            return
        cause, severed = self.inspect(offset, end), self.is_severed(offset)
        if cause in ("corrupt", "bad_length"):
            self.lose(offset, cause, self.resume(offset, end))
        elif severed and self.pieces[-1].key is not None:
            self.lose(offset, "corrupt", self.resume(offset, end))
        elif self.is_closed(end):
            self.keep(offset, end, record, cause, in_doubt=severed)
        elif (following := self.resume(offset, end)).offset < end:
            self.lose(offset, "bad_length", following)
        else:
            in_step = following.drift == self.drift and self.key_at(following.offset) is not None
            sure = self.key_at(end) is not None and (in_step or following.offset == len(self.data))
            self.keep(offset, end, record, cause, in_doubt=severed or not sure)
            self.lose(end, "corrupt", following)

    def keep(
        self, offset: int, end: int, record: bytes, cause: str | None, *, in_doubt: bool
    ) -> None:
        key = self.key_at(offset)
        causes = [cause] if cause else []
        causes += ["in_doubt"] * in_doubt + ["unindexed"] * (self.indexed and key is None)
        self.pieces.append(Piece(offset, end, key, record, causes))
        self.entry_findings[offset] = self.take(self.rank(end), offset, "bad_entry")

    def lose(self, offset: int, cause: str, following: Resumption) -> None:
        end, drift = following
        stop = len(self.entries) if drift is None else self.rank(end - drift + self.drift)
        key = self.key_at(offset) if stop > self.taken else None
        cause = "bad_length" if cause == "truncated" and end < len(self.data) else cause
        self.pieces.append(Piece(offset, end, key, None, [cause]))
        self.entry_findings[offset] = self.take(stop, offset, "lost_entry")
        self.drift = drift or 0

    def take(self, stop: int, start: int | None, astray: str) -> list[Json]:
        """PACK-INDEX, for the entries up to a position. Those that point at `start` are right."""
        found = []
        for i in range(self.taken, stop):
            key, offset = self.entries[i]
            table = {
                "repeated_offset": i > 0 and self.offsets[i - 1] == offset,
                astray: offset + self.drift != start,
                "repeated_key": self.offset_of[key] != offset,
                "moved_entry": self.drift != 0,
            }
            found += [finding(cause, offset, offset, key) for cause in table if table[cause]][:1]
        self.taken = stop
        return found

    def findings(self, content: dict[int, list[str]]) -> list[Json]:
        """All findings in the order of PACK-INDEX, given the causes of PACK-CONTENT by offset."""
        found: list[Json] = []
        for offset, end, key, _, causes in self.pieces:
            found += [finding(each, offset, end, key) for each in causes + content.get(offset, [])]
            found += self.entry_findings[offset]
        return found + self.entry_findings[len(self.data)]
