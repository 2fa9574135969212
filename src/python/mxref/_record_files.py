"""The open files behind `mxref.recordio`: a reader, an index and a writer."""

import atexit
import contextlib
import functools
import io
import multiprocessing.util
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import JOINS, Bytes, CData, Join, c_string, call, choice, create, failure, owned
from ._native import ffi, lib
from ._resource import LIVING, Resource, exclusive
from .errors import InvalidArgumentError, ParseError

_LARGEST_KEPT_BUFFER = 1 << 24

# A small record is read so quickly that even looking these names up would show.
_find, _read_at = lib.mxr_record_index_find, lib.mxr_recordio_reader_read_at
_NULL, _unpack = ffi.NULL, ffi.unpack


class _Scratch:
    """Room for the results of one call. Allocating it would cost as much as reading a record."""

    def __init__(self) -> None:
        self.error = ffi.new("mxr_error *")
        self.size = ffi.new("size_t *")
        self.offset = ffi.new("uint64_t *")
        self.reserve(1 << 16)

    def reserve(self, capacity: int) -> None:
        self.buffer = ffi.new("char[]", capacity)
        self.capacity = capacity


# A call takes one out and puts it back. Both steps are atomic, so no two calls ever share one.
_spare: list[_Scratch] = []


def _take_scratch() -> _Scratch:
    try:
        return _spare.pop()
    except IndexError:
        return _Scratch()


class Reader(Resource):
    """A file and a position. The C reader is never changed, so only the position needs the lock."""

    def __init__(self, path: str, join: Join) -> None:
        config = ffi.new("mxr_recordio_config *", {"join": choice("join", join, JOINS)})
        reader = create("mxr_recordio_reader", lib.mxr_recordio_reader_open, c_string(path), config)
        super().__init__(reader)
        self._size: int = lib.mxr_recordio_reader_file_size(reader)
        self.position = 0

    def read_at(self, offset: int, key: object = None) -> bytes:
        """Gives the record at an offset and moves past it. A failure names `key`, if any."""
        reader, room = self._open_pointer(), _take_scratch()
        while True:
            if _read_at(
                reader, offset, room.buffer, room.capacity, room.size, room.offset, room.error
            ):
                raise failure(room.error, "" if key is None else f"key {key}: ")
            size = room.size[0]
            if size <= room.capacity:
                break
            room.reserve(size + size // 4)
        record: bytes = _unpack(room.buffer, size)
        self.position = room.offset[0]
        if room.capacity <= _LARGEST_KEPT_BUFFER:
            _spare.append(room)
        return record

    @exclusive
    def read(self) -> bytes | None:
        position = self.position
        return None if position == self._size else self.read_at(position)

    def _abandon(self) -> None:
        """Keeps the reader: what never changes cannot be half changed."""


class Index:
    """An index with integer keys, in the library's flat arrays."""

    def __init__(self, path: str) -> None:
        self.pointer = create(
            "mxr_record_index", lib.mxr_record_index_load, c_string(path), ffi.NULL, ffi.NULL
        )

    def __getitem__(self, key: Any) -> int:
        """Finds an offset as a dict would: 3.0 is the key 3, while 3.5 and "3" are absent."""
        room = _take_scratch()
        try:
            number = key if type(key) is int else int(key)
            absent = number != key or _find(self.pointer, number, room.offset, _NULL)
        except (TypeError, ValueError, OverflowError):
            absent = True
        offset: int = room.offset[0]
        _spare.append(room)
        if absent:
            raise KeyError(key)
        return offset

    def keys(self) -> NDArray[np.int64]:
        return self._column(lib.mxr_record_index_keys(self.pointer), np.int64)

    def offsets(self) -> NDArray[np.uint64]:
        return self._column(lib.mxr_record_index_offsets(self.pointer), np.uint64)

    def _column(self, values: CData, dtype: type[np.generic]) -> NDArray[Any]:
        count = lib.mxr_record_index_count(self.pointer)
        return np.frombuffer(ffi.buffer(values, 8 * count), dtype).copy()


class RebuiltIndex(Index):
    """The index of a file that has none, keyed by position or by the id in each image header."""

    def __init__(self, path: str, join: Join, *, by_id: bool) -> None:
        keys = lib.MXR_KEYS_BY_ID if by_id else lib.MXR_KEYS_BY_POSITION
        with Reader(path, join) as reader:
            self.pointer = create(
                "mxr_record_index",
                lib.mxr_record_index_build,
                reader._open_pointer(),
                keys,
                ffi.NULL,
            )


def read_named_entries(path: str) -> list[tuple[str, int]]:
    """Reads an index whose keys are not integers, which is a format of MXNet's Python alone."""
    entries = []
    with open(path, encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                key, tab, offset = line.rstrip().partition("\t")
                if not (tab and offset.isdecimal()) or int(offset) >> 63:
                    raise ParseError(f"{path}: line {number} is not a key, a tab and an offset")
                entries.append((key, int(offset)))
    return entries


def _format_entry(key: object, offset: int) -> bytes:
    if type(key) is int:
        line = ffi.new("char[]", lib.MXR_INDEX_LINE_CAPACITY)
        length = lib.mxr_record_index_format_entry(key, offset, line)
        entry: bytes = ffi.unpack(line, length)
        return entry
    if set(str(key)) & set("\t\r\n"):
        raise InvalidArgumentError(f"the key {key!r} holds a tab or a line break")
    return f"{key!s}\t{offset}\n".encode()


# The latest writer of each file. One that was never closed would empty its buffer into the file of
# its successor, as when a notebook's cell is run again; so the successor closes it first.
_writers: "weakref.WeakValueDictionary[tuple[int, int], Writer]" = weakref.WeakValueDictionary()


def _identity(path: str) -> tuple[int, int]:
    found = os.stat(path)
    return found.st_dev, found.st_ino


class Writer(Resource):
    """A RecordIO file and perhaps its index, which are completed even if nobody closes them."""

    _index: io.BufferedWriter | None = None

    def __init__(self, path: str, index_path: str | None) -> None:
        super().__init__(None)
        _flush_at_end_of_worker(os.getpid())
        if os.path.exists(path) and (earlier := _writers.get(_identity(path))):
            earlier._why_closed = "another writer has opened its file"
            earlier.close()
        writer = ffi.new("mxr_recordio_writer **")
        call(lib.mxr_recordio_writer_open, c_string(path), ffi.NULL, writer)
        # As something borrowed, the index too is safe from the cycle collector until __del__.
        borrows: list[object] = []
        self._pointer = owned(writer[0], lib.mxr_recordio_writer_discard, borrows)
        if os.path.isfile(path):
            _writers[_identity(path)] = self
        if index_path is not None:
            self._index = open(index_path, "wb")  # noqa: SIM115 - it stays open until close()
            borrows.append(self._index)

    @exclusive
    def write(self, record: Bytes, key: object = None) -> int:
        """Appends a record, with an index entry if it has a key, and gives its offset."""
        writer, data = self._open_pointer(), ffi.from_buffer(record)
        offset: int = lib.mxr_recordio_writer_tell(writer)
        # A key that cannot be written must be refused before its record is in the file.
        entry = b"" if key is None else _format_entry(key, offset)
        call(lib.mxr_recordio_writer_write, writer, data, len(data))
        if self._index:
            self._index.write(entry)
        return offset

    @exclusive
    def tell(self) -> int:
        return int(lib.mxr_recordio_writer_tell(self._open_pointer()))

    @exclusive
    def flush(self) -> None:
        if self._pointer is not None:
            call(lib.mxr_recordio_writer_flush, self._pointer)
            if self._index:
                self._index.flush()

    @exclusive
    def close(self) -> None:
        writer, self._pointer = self._pointer, None
        if writer is not None:
            ffi.gc(writer, None)  # Closing frees the writer, even when it fails.
            try:
                call(lib.mxr_recordio_writer_close, writer)
            finally:
                if self._index:
                    self._index.close()

    def __del__(self) -> None:
        self.close()

    def _after_fork(self) -> None:
        """Drops both buffers unwritten, since the parent will write its own copies."""
        super()._after_fork()
        self._pointer = None
        if self._index:
            self._index.raw.close()


@atexit.register
def _flush_writers() -> None:
    """Saves what `__del__` might not: Python does not promise to call it at exit."""
    with contextlib.ExitStack() as flushes:  # One full disk must not stop the other writers.
        for resource in list(LIVING):
            if isinstance(resource, Writer):
                flushes.callback(resource.flush)


@functools.cache
def _flush_at_end_of_worker(_process: int) -> None:
    """A forked worker of `multiprocessing` skips `atexit`, and runs only finalizers of its own."""
    multiprocessing.util.Finalize(None, _flush_writers, exitpriority=0)
