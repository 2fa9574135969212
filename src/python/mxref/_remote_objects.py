"""Objects in a remote store, read through fsspec in few requests.

A request takes tens of milliseconds before its first byte, whatever its size. The library reads as
it would from a disk: a header, then a record, or a quarter of a MiB at a time. So reads are served
from *blocks*, each the reply to one request, and the work here is to choose the blocks well:

    what the library says          the block
    it will read on in sequence    8 MiB, or up to where it stops; the next is fetched meanwhile
    it will soon read a record     that record, in the background, so that a batch's overlap
    nothing                        up to the next offset in the index, or else 256 KiB

A block that starts just where another ends is a sign of a pass in sequence that nobody announced.
It is made four times as long as that one, up to 8 MiB.

The invariant: a block holds exactly the bytes asked for, from the version of the object that was
opened, or it holds an error. The blocks of all objects share one budget of memory.
"""

import errno
import hashlib
import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import leak

_STREAM_BLOCK = 8 << 20
_GUESS = 256 << 10  # Holds most records whose size is not known.
_LONGEST_KEYED = 1 << 20  # In an index that selects, the next offset may be far past the record.
_SLACK = 64 << 10  # A part's last record reaches a little past the cut.
_ALIGNMENT = 64  # The library starts its reads at a multiple of this.
_MOST_BYTES, _MOST_BLOCKS, _MOST_REQUESTS = 128 << 20, 1024, 16

# What the file systems of fsspec call the thing that changes when an object is written.
CONTENT_TAGS = "ETag", "etag", "generation"
_VERSION_KEYS = *CONTENT_TAGS, "mtime", "last_modified", "Last-Modified", "created"


def locate(url: str) -> tuple[Any, str]:
    """Gives the file system of a URL, and its path there. Old listings are never trusted."""
    try:
        import fsspec
    except ImportError:
        raise ImportError("URLs need fsspec: pip install fsspec, and s3fs for s3://") from None
    system, path = fsspec.core.url_to_fs(url)
    system.invalidate_cache()
    return system, path


def version_in(info: Mapping[str, Any]) -> int:
    """Reduces a file system's description to an `mxr_file_info::version`; 0 if it has none."""
    for key in _VERSION_KEYS:
        if info.get(key):
            digest = hashlib.blake2b(str(info[key]).strip('"').encode(), digest_size=8)
            return int.from_bytes(digest.digest(), "little") | 1
    return 0


@dataclass(eq=False)
class _Block:
    start: int
    end: int
    stride: int
    """A quarter of the length of a block that goes on from this one unannounced."""
    patience: int = 0
    """The offset that a pass must reach before the block after this one is fetched."""
    reply: Future[bytes] = field(default_factory=Future)


class _Shared:
    """What the objects of one process have in common. A forked child makes its own."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.requests = ThreadPoolExecutor(_MOST_REQUESTS, "mxref-remote")
        self.owners: OrderedDict[_Block, RemoteObject] = OrderedDict()  # Least recently used first.
        self.size = 0


_shared = _Shared()
_living: "weakref.WeakSet[RemoteObject]" = weakref.WeakSet()


class RemoteObject:
    """One version of one object. Any number of threads may read it, and forked processes too."""

    def __init__(self, url: str, info: Mapping[str, Any]) -> None:
        self.url, self.info = url, info
        self.record_offsets: NDArray[np.uint64] | None = None
        """The sorted offsets of an index, if someone has one."""
        self._blocks: list[_Block] = []
        self._file_lock = threading.Lock()
        self._file, self.info = self._open()
        self._size: int = self.info["size"]
        _living.add(self)

    def _open(self) -> tuple[Any, Mapping[str, Any]]:
        """Opens the object, and describes the version that was opened.

        The files of s3fs, gcsfs and HDFS stay with that version by themselves. HTTP's must be told.
        """
        system, path = locate(self.url)
        options: dict[str, Any] = {}
        if "http" in system.protocol:
            options["size"] = self.info["size"]
            if str(tag := self.info.get("ETag")).startswith('"'):
                options["headers"] = {**system.kwargs.get("headers", {}), "If-Match": tag}
        file = system.open(path, "rb", cache_type="none", **options)
        details = getattr(file, "details", None) or {}
        return file, details if version_in(details) else system.info(path)

    def _request(self, start: int, end: int) -> bytes:
        """Makes one request. A buffered file of fsspec can make many at once; others take turns."""
        with self._file_lock:
            if self._file is None:
                file, info = self._open()
                if (version_in(info), info["size"]) != (version_in(self.info), self._size):
                    raise FileNotFoundError("the object was replaced after it was opened")
                self._file = file
            file = self._file
            if not hasattr(file, "cache"):
                file.seek(start)
                data: bytes = file.read(end - start)
        if hasattr(file, "cache"):
            data = file.cache.fetcher(start, end)
        if len(data) != end - start:
            raise OSError(
                errno.EIO, f"asked for {end - start} bytes at offset {start}, and got {len(data)}"
            )
        return data

    def _fill(self, block: _Block) -> None:
        """Gives a block its reply. One that failed is forgotten, so that a read can try again."""
        try:
            block.reply.set_result(self._request(block.start, block.end))
        except BaseException as failure:
            self._forget(block)
            block.reply.set_exception(failure)

    def _forget(self, block: _Block) -> None:
        with _shared.lock:
            if _shared.owners.pop(block, None):
                _shared.size -= block.end - block.start
                self._blocks = [other for other in self._blocks if other is not block]

    def _block_at(self, offset: int) -> _Block | None:
        """Of the blocks that hold a byte, gives the one that reaches furthest."""
        holding = [block for block in self._blocks if block.start <= offset < block.end]
        return max(holding, key=lambda block: block.end, default=None)

    def _add(self, start: int, size: int, stride: int | None = None) -> _Block:
        """Registers a block that the caller will fill, and makes room for it."""
        end = min(start + size, self._size)
        block = _Block(start, end, stride or end - start)
        while _shared.owners and (
            _shared.size + end - start > _MOST_BYTES or len(_shared.owners) >= _MOST_BLOCKS
        ):
            oldest = next(iter(_shared.owners))
            _shared.owners[oldest]._forget(oldest)
        self._blocks.append(block)
        _shared.owners[block] = self
        _shared.size += end - start
        return block

    def _run_on(self, offset: int) -> int:
        """Gives the length that a new block is due if it goes on from another, and else 0."""
        strides = [block.stride for block in self._blocks if block.end == offset]
        return min(4 * max(strides, default=0), _STREAM_BLOCK)

    def _start(self, block: _Block) -> None:
        try:
            _shared.requests.submit(self._fill, block)
        except RuntimeError:  # Python is exiting, and starts no more threads.
            self._fill(block)

    def foresee(self, offset: int, end: int) -> None:
        """Hears that reading goes on in sequence from `offset` to `end`."""
        with _shared.lock:
            if held := self._block_at(offset):
                if held.end >= end or offset < held.patience:
                    return
                offset = held.end
            if offset >= self._size or self._block_at(offset):
                return
            is_last = end - offset <= _STREAM_BLOCK
            size = end - offset + _SLACK if is_last else _STREAM_BLOCK
            block = self._add(offset, size, _SLACK if is_last else None)
            if held is None:  # Opening a data set reads a few MiB in sequence, and then stops.
                block.patience = offset + size * 3 // 4
            self._start(block)

    def prefetch(self, offset: int, size: int) -> None:
        """Hears that some bytes will be read soon, and starts to fetch those that are not held."""
        start, end = offset - offset % _ALIGNMENT, min(offset + size, self._size)
        with _shared.lock:
            while start < end and (held := self._block_at(start)):
                _shared.owners.move_to_end(held)
                start = held.end
            if start < end:
                self._start(self._add(start, max(end - start, self._run_on(start))))

    def _likely_size(self, offset: int) -> int:
        """Guesses how much an unannounced read will come to want: the rest of its record."""
        offsets = self.record_offsets
        if offsets is None:
            return _GUESS
        following = offsets.searchsorted(np.uint64(offset + _ALIGNMENT))
        end = int(offsets[following]) if following < len(offsets) else self._size
        return min(end - offset, _LONGEST_KEYED)

    def read(self, offset: int, size: int) -> memoryview:
        """Gives from 1 to `size` bytes at an offset, or none at the end."""
        if offset >= self._size:
            return memoryview(b"")
        with _shared.lock:
            block = held = self._block_at(offset)
            if block is None:
                length = max(size, self._run_on(offset) or self._likely_size(offset))
                block = self._add(offset, length)
            _shared.owners.move_to_end(block)
        if held is None:
            self._fill(block)
        elif block.reply.exception():
            # That request was made earlier, perhaps in an outage that is over. Ask afresh.
            return self.read(offset, size)
        return memoryview(block.reply.result())[offset - block.start :][:size]

    def release(self) -> None:
        """Gives back the memory of its blocks. fsspec closes a file when that is collected."""
        for block in self._blocks:
            self._forget(block)


def _after_fork() -> None:
    """Starts afresh in the child, which has none of the threads that the requests ran on.

    The parent's files are kept, unused: closing them here would disturb the parent's connections.
    """
    global _shared
    _shared = _Shared()
    for remote in _living:
        leak(remote._file)
        remote._file, remote._file_lock, remote._blocks = None, threading.Lock(), []


os.register_at_fork(after_in_child=_after_fork)
