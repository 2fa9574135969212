"""URLs in place of paths: fsspec as a byte source of the library.

The library asks a byte source to describe, list, open and read. The one here passes a local path
on to the operating system's source, so that a URI may mix the two kinds, and a URL to fsspec.
Endpoints and credentials are fsspec's business, through its configuration and the environment.

The library's worker threads call these functions too, so a failure cannot travel as an exception.
It becomes an `errno` value, and the library then asks for its text through `explain`.
"""

import contextlib
import errno
import functools
import itertools
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from ._callbacks import callback, is_interrupted
from ._calls import CData, StrPath, is_url
from ._native import ffi, lib
from ._remote_objects import CONTENT_TAGS, RemoteObject, locate, version_in
from .errors import Error, FileError, NotFoundError

_POSIX = lib.mxr_byte_source_posix()

# The library tries `s3://b/1.rec;s3:` as a name before it takes the `;` for a separator.
_TWO_URLS = re.compile(r";[\w+.-]+:(/|$)")

# A local file's handle is its descriptor, so a remote one's is negative.
_handles = itertools.count(-2, -1)
_opened: dict[int, RemoteObject] = {}
_objects: "weakref.WeakValueDictionary[tuple[str, int, int], RemoteObject]"
_objects = weakref.WeakValueDictionary()


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.explanation: CData = ffi.NULL
        # Opening a data set describes its files several times. These answers last until the next
        # `source_for`, and the opening of a file always replaces its own.
        self.infos: dict[str, Mapping[str, Any]] = {}


_this_thread = _ThisThread()


def source_for(*uris: StrPath | None) -> CData:
    """Gives the `mxr_byte_source` for some paths or URIs: NULL unless one of them holds a URL."""
    items = [item for uri in uris if uri is not None for item in os.fsdecode(uri).split(";")]
    if not any(map(is_url, items)):
        return ffi.NULL
    _this_thread.infos.clear()
    return _SOURCE


def _is_absence(failure: Exception) -> bool:
    """Tells a missing object from a broken service, which fsspec's HTTP reports in the same way."""
    cause = failure.__cause__
    is_broken = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
    is_broken |= getattr(cause, "status", 0) >= 500
    return isinstance(failure, FileNotFoundError) and not is_broken


def _wording(failure: Exception) -> str:
    words = f"{type(failure).__name__}: {failure}"
    return f"{words} ({failure.__cause__})" if failure.__cause__ else words


def _entry(function: Callable[..., int]) -> Callable[..., int]:
    """Defines a function of the source. Ctrl-C is not caught: `callback` carries it past C."""

    @callback(errno.ECANCELED)
    @functools.wraps(function)
    def explained(_context: CData, *arguments: object) -> int:
        _this_thread.explanation = ffi.NULL
        try:
            return errno.ECANCELED if is_interrupted() else function(*arguments)
        except Exception as failure:  # Each client library has exceptions of its own.
            words = _wording(failure).encode(errors="backslashreplace")
            _this_thread.explanation = ffi.new("char[]", words)
            return errno.ENOENT if _is_absence(failure) else errno.EIO

    return explained


def _info(url: str) -> Mapping[str, Any]:
    if url not in _this_thread.infos:
        system, path = locate(url)
        _this_thread.infos[url] = system.info(path)
    return _this_thread.infos[url]


@_entry
def on_remote_stat(path: CData, result: CData) -> int:
    url = os.fsdecode(ffi.string(path))
    if not is_url(url):
        return int(_POSIX.stat(_POSIX.context, path, result))
    if _TWO_URLS.search(url):
        return errno.ENOENT
    info = _info(url)
    if info["type"] == "directory":
        result.kind = lib.MXR_FILE_DIRECTORY
    elif info["size"] is None:
        raise OSError("the service does not tell the size, so it cannot be read at an offset")
    else:
        result.kind = lib.MXR_FILE_REGULAR
        result.size, result.version = info["size"], version_in(info)
    return 0


@_entry
def on_remote_list(path: CData, visit: CData, visitor: CData) -> int:
    """A listing describes its entries too, which saves a request for each.

    Only a tag of the content is taken from it. A time may be spelt otherwise than in `info`.
    """
    url = os.fsdecode(ffi.string(path))
    if not is_url(url):
        return int(_POSIX.list(_POSIX.context, path, visit, visitor))
    system, folder = locate(url)
    for info in system.ls(folder, detail=True):
        if info["name"].strip("/") == folder.strip("/"):  # The marker that S3's console makes.
            continue
        name = info["name"].rstrip("/").rpartition("/")[2]
        if info.get("size") is not None and any(map(info.get, CONTENT_TAGS)):
            _this_thread.infos[f"{url.removesuffix('/')}/{name}"] = info
        if code := visit(visitor, os.fsencode(name)):
            return int(code)
    return 0


def _object_at(url: str) -> RemoteObject:
    """Opens an object, unless this version of it is open already; readers then share its blocks."""
    info = _info(url)
    remote = _objects.get((url, version_in(info), info["size"])) if version_in(info) else None
    if remote is None:
        remote = RemoteObject(url, info)
        info = _this_thread.infos[url] = remote.info
        _objects[url, version_in(info), info["size"]] = remote
    return remote


@_entry
def on_remote_open(path: CData, handle: CData) -> int:
    url = os.fsdecode(ffi.string(path))
    if not is_url(url):
        return int(_POSIX.open(_POSIX.context, path, handle))
    handle[0] = next(_handles)
    _opened[handle[0]] = _object_at(url)
    return 0


@_entry
def on_remote_read(handle: int, offset: int, buffer: CData, size: int, count: CData) -> int:
    if handle >= 0:
        return int(_POSIX.read(_POSIX.context, handle, offset, buffer, size, count))
    data = _opened[handle].read(offset, size)
    ffi.memmove(buffer, data, len(data))
    count[0] = len(data)
    return 0


@callback()
def on_remote_prefetch(_context: CData, handle: int, offset: int, size: int) -> None:
    if handle < 0:
        _opened[handle].prefetch(offset, size)


@callback()
def on_remote_foresee(_context: CData, handle: int, offset: int, size: int) -> None:
    if handle < 0:
        _opened[handle].foresee(offset, offset + size)


@callback()
def on_remote_close(_context: CData, handle: int) -> None:
    if handle >= 0:
        _POSIX.close(_POSIX.context, handle)
    elif (remote := _opened.pop(handle)) not in list(_opened.values()):
        remote.release()


@callback()
def on_remote_explain(_context: CData) -> CData:
    return _this_thread.explanation


_FUNCTIONS = "stat", "list", "open", "read", "prefetch", "foresee", "close", "explain"
_SOURCE = ffi.new(
    "mxr_byte_source *",
    {"takes_urls": True, **{name: getattr(lib, f"on_remote_{name}") for name in _FUNCTIONS}},
)


def expect_records(path: str, offsets: ArrayLike) -> None:
    """Tells an open object where its records start, so that a read by key is one short request."""
    for (url, _, _), remote in list(_objects.items()):
        if url == path:
            known = [] if remote.record_offsets is None else [remote.record_offsets]
            remote.record_offsets = np.unique(
                np.concatenate([*known, np.asarray(offsets, np.uint64)])
            )


@contextlib.contextmanager
def as_own_errors(url: str) -> Iterator[None]:
    """Turns whatever a client library raises into the package's exceptions."""
    try:
        yield
    except Error:
        raise
    except Exception as failure:
        kind = NotFoundError if _is_absence(failure) else FileError
        raise kind(f"{url}: {_wording(failure)}") from failure


def open_anywhere(path: StrPath, mode: str) -> IO[bytes]:
    """Opens a file or an object in a binary mode, for what Python itself reads or writes."""
    name = os.fsdecode(path)
    if not is_url(name):
        return open(name.removeprefix("file://"), mode)
    with as_own_errors(name):
        system, location = locate(name)
        file: IO[bytes] = system.open(location, mode)
    return file


def read_whole(path: StrPath) -> bytes:
    """Gives all the bytes of a file or an object."""
    name = os.fsdecode(path)
    errors = as_own_errors(name) if is_url(name) else contextlib.nullcontext()
    with errors, open_anywhere(name, "rb") as file:
        return file.read()


def discard(upload: Any) -> None:
    """Gives up an upload. Closing it, as its finalizer would, puts a part in place of the whole."""
    with contextlib.suppress(Exception):
        upload.discard()
        upload.closed = True


def write_whole(path: str, pieces: Sequence[Any]) -> None:
    """Writes a file or an object from pieces of bytes."""
    file = open_anywhere(path, "wb")
    try:
        with as_own_errors(path):
            for piece in pieces:
                file.write(memoryview(piece))
            file.close()
    except BaseException:
        discard(file)
        raise
