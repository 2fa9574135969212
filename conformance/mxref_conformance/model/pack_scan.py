"""Chapter 8, damage: which records of a pack are whole, and what its index says of them."""

import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import recordio
from .errors import Refusal
from .index import Entry
from .parts import next_head
from .wire import Json


def finding(cause: str, offset: int, end: int, key: int | None) -> Json:
    named = None if key is None else str(key)
    return {"cause": cause, "offset": str(offset), "end": str(end), "key": named}


class Piece(NamedTuple):
    """A whole record, or a lost range, which has no `record`."""

    offset: int
    end: int
    key: int | None
    record: bytes | None
    cause: str | None

    def findings(self, *causes: str | None) -> list[Json]:
        return [finding(cause, self.offset, self.end, self.key) for cause in causes if cause]


class Pack:
    """A file and, unless `entries` is None, its index."""

    def __init__(self, data: bytes, entries: Sequence[Entry] | None, join: str) -> None:
        self.data, self.join = data, join
        self.indexed = entries is not None
        self.offset_of = dict(entries or [])
        self.key_at = {offset: key for key, offset in reversed(entries or [])}
        self.entries = sorted(entries or [], key=lambda entry: entry[1])
        self.offsets = [offset for _, offset in self.entries]
        self.pieces: list[Piece] = []
        while (position := self.pieces[-1].end if self.pieces else 0) < len(data):
            self.pieces.append(self.piece_at(position))

    def entries_in(self, begin: int, end: int) -> range:
        """The positions in `entries` of those that point into a range."""
        return range(*(bisect.bisect_left(self.offsets, offset) for offset in (begin, end)))

    def length_at(self, offset: int) -> int:
        return int.from_bytes(self.data[offset + 4 : offset + 8], "little") % recordio.LENGTHS

    def end_at(self, offset: int) -> int:
        """Where a fragment that starts at the offset would end."""
        return offset + 8 + recordio.padded(self.length_at(offset))

    def inspect(self, offset: int, end: int) -> str | None:
        """PACK-HOLE and PACK-LENGTH, for a record that REC-FAULT accepts."""
        if self.data[end - 4 : end + 8] == bytes(12):
            return "corrupt"
        closed = recordio.MAGIC.startswith(self.data[end : end + 4])
        vouched = offset in self.key_at and not self.entries_in(offset + 1, end)
        next_entry_is_later = end not in self.key_at and self.entries_in(end, len(self.data))
        if not closed and vouched and next_entry_is_later:
            return "bad_length"
        has_stray = False
        while offset < end:
            start, following = offset + 8, self.end_at(offset)
            stop = start + self.length_at(offset)
            strays = [start + at for at in recordio.aligned_magics(self.data[start:stop])]
            if not closed and (strays or any(self.data[stop:following])):
                return "bad_length"
            if not vouched and any(s + 8 <= stop and self.end_at(s) == following for s in strays):
                return "bad_length"
            has_stray |= bool(strays)
            offset = following
        return "stray_magic" if has_stray and self.join == "dmlc" else None

    def piece_at(self, offset: int) -> Piece:
        """One step of PACK-SCAN."""
        key = self.key_at.get(offset)
        try:
            record, end = recordio.read_record(self.data, offset, self.join)
            cause = self.inspect(offset, end)
            if cause in (None, "stray_magic"):
                return Piece(offset, end, key, record, cause)
        except Refusal as fault:
            cause = fault.code
        end = next_head(self.data, offset + 1)
        if cause == "truncated" and end < len(self.data):
            cause = "bad_length"
        return Piece(offset, end, key, None, cause)

    def entry_findings(self, piece: Piece | None) -> Iterator[Json]:
        """PACK-INDEX, for the entries that point into a piece, or with None past the file."""
        bounds = (piece.offset, piece.end) if piece else (len(self.data), 2**63)
        for i in self.entries_in(*bounds):
            key, offset = self.entries[i]
            if i > 0 and self.offsets[i - 1] == offset:
                yield finding("repeated_offset", offset, offset, key)
            elif piece is None or offset != piece.offset:
                lost = piece and piece.record is None
                yield finding("lost_entry" if lost else "bad_entry", offset, offset, key)
            elif self.offset_of[key] != offset:
                yield finding("repeated_key", offset, offset, key)

    def findings(self, content: dict[int, list[str]]) -> list[Json]:
        """All findings in the order of PACK-INDEX, given the causes of PACK-CONTENT by offset."""
        found: list[Json] = []
        for piece in self.pieces:
            unindexed = self.indexed and piece.record is not None and piece.key is None
            found += piece.findings(piece.cause, "unindexed" if unindexed else None)
            found += piece.findings(*content.get(piece.offset, []))
            found += self.entry_findings(piece)
        return [*found, *self.entry_findings(None)]
