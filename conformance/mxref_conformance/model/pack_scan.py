"""Chapter 8, damage: which records of a pack are whole, and what its index says of them."""

import bisect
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


def length_at(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset + 4 : offset + 8], "little") % recordio.LENGTHS


def end_at(data: bytes, offset: int) -> int:
    """Where a fragment that starts at the offset would end."""
    return offset + 8 + recordio.padded(length_at(data, offset))


def next_head(data: bytes, offset: int) -> int:
    """PACK-RESUME: the first head after an offset, or the end of the file."""
    while (offset := data.find(MAGIC, offset + 1)) >= 0:
        if flag_at(data, offset) in (WHOLE, FIRST):
            return offset
    return len(data)


def stray_magics(data: bytes, offset: int, end: int) -> Iterator[tuple[int, int]]:
    """PACK-LENGTH: each stray magic of a record that reads well, with the end of its fragment."""
    while offset < end:
        start = offset + 8
        for at in recordio.aligned_magics(data[start : start + length_at(data, offset)]):
            yield start + at, end_at(data, offset)
        offset = end_at(data, offset)


class Piece(NamedTuple):
    """A whole record, or a lost range, which has no `record`."""

    offset: int
    end: int
    key: int | None
    record: bytes | None
    causes: list[str]


class Pack:
    """A file and, unless `entries` is None, its index."""

    def __init__(self, data: bytes, entries: Sequence[Entry] | None, join: str) -> None:
        self.data, self.join = data, join
        self.indexed = entries is not None
        self.offset_of = dict(entries or [])
        self.entries = sorted(entries or [], key=lambda entry: entry[1])
        self.key_at = {offset: key for key, offset in reversed(self.entries)}
        self.offsets = sorted(self.key_at)
        self.moved = False
        self.pieces: list[Piece] = []
        while (position := self.pieces[-1].end if self.pieces else 0) < len(data):
            self.pieces.append(self.piece_at(position))

    def listed_after(self, offset: int) -> int | None:
        """The next greater offset in the index."""
        rank = bisect.bisect_right(self.offsets, offset)
        return self.offsets[rank] if rank < len(self.offsets) else None

    def matches(self, offset: int, end: int) -> bool:
        """PACK-DRIFT."""
        later = self.listed_after(offset)
        return offset in self.key_at and (
            end in self.key_at
            or later is None
            or (later > end and flag_at(self.data, later) in (WHOLE, FIRST))
        )

    def is_confirmed(self, offset: int, end: int) -> bool:
        """PACK-DOUBT and PACK-HOLE."""
        data = self.data
        if MAGIC.startswith(data[end : end + 4]) and flag_at(data, end) not in (MIDDLE, LAST):
            return True
        if self.moved or offset not in self.key_at or end not in self.key_at:
            return False
        head = next_head(data, offset)
        try:
            _, following = recordio.read_record(data, head, self.join)
        except Refusal:
            return False
        in_hole = data[end - 4 : end + 8] == bytes(12)
        return head >= end and self.matches(head, following) and not in_hole

    def piece_at(self, offset: int) -> Piece:
        """One step of PACK-SCAN, with the table of PACK-RESUME."""
        try:
            record, end = recordio.read_record(self.data, offset, self.join)
        except Refusal as fault:
            head = next_head(self.data, offset)
            cut_short = fault.code == "truncated" and head < len(self.data)
            return self.lost(offset, head, "bad_length" if cut_short else fault.code)
        strays = list(stray_magics(self.data, offset, end))
        swallowed = any(end_at(self.data, stray) == stop for stray, stop in strays)
        if not swallowed and self.is_confirmed(offset, end):
            return self.whole(offset, end, record, has_stray=bool(strays))
        head = next_head(self.data, offset)
        return self.lost(offset, min(head, end), "bad_length" if head < end else "in_doubt")

    def whole(self, offset: int, end: int, record: bytes, *, has_stray: bool) -> Piece:
        matches, later = self.matches(offset, end), self.listed_after(offset)
        self.moved |= not matches and later is not None and later < end
        key = self.key_at[offset] if matches and not self.moved else None
        causes = {
            "stray_magic": has_stray and self.join == "dmlc",
            "unindexed": self.indexed and offset not in self.key_at,
        }
        return Piece(offset, end, key, record, [cause for cause in causes if causes[cause]])

    def lost(self, offset: int, end: int, cause: str) -> Piece:
        return Piece(offset, end, None if self.moved else self.key_at.get(offset), None, [cause])

    def entry_findings(self, piece: Piece | None) -> Iterator[Json]:
        """PACK-INDEX, for the entries that point into a piece, or with None past the last one."""
        offsets = [offset for _, offset in self.entries]
        first = bisect.bisect_left(offsets, piece.offset if piece else len(self.data))
        for i in range(first, bisect.bisect_left(offsets, piece.end) if piece else len(offsets)):
            key, offset = self.entries[i]
            at_start = piece is not None and offset == piece.offset
            keyed = piece is not None and at_start and piece.key is not None
            table = {
                "repeated_offset": i > 0 and offsets[i - 1] == offset,
                "lost_entry": piece is not None and piece.record is None and not keyed,
                "bad_entry": not at_start,
                "moved_entry": not keyed,
                "repeated_key": self.offset_of[key] != offset,
            }
            yield from [finding(cause, offset, offset, key) for cause in table if table[cause]][:1]

    def findings(self, content: dict[int, list[str]]) -> list[Json]:
        """All findings in the order of PACK-INDEX, given the causes of PACK-CONTENT by offset."""
        found: list[Json] = []
        for piece in self.pieces:
            causes = piece.causes + content.get(piece.offset, [])
            found += [finding(cause, piece.offset, piece.end, piece.key) for cause in causes]
            found += self.entry_findings(piece)
        return [*found, *self.entry_findings(None)]
