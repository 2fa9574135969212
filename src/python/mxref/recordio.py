"""A stand-in for `mxnet.recordio`: `from mxref import recordio` is the whole migration.

Names, parameters and bytes are MXNet's. Unlike MXNet's, a reader may be shared by threads,
inherited by forked processes and pickled, and damage is an exception that names file and offset.
"""

import io
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from ._calls import Bytes, Join, StrPath
from ._image_records import IRHeader, pack, pack_img, unpack, unpack_img
from ._record_files import Index, Reader, Writer, read_named_entries
from .errors import InvalidArgumentError

__all__ = [
    "IRHeader",
    "MXIndexedRecordIO",
    "MXRecordIO",
    "pack",
    "pack_img",
    "unpack",
    "unpack_img",
]

_Self = TypeVar("_Self", bound="MXRecordIO")


def _absolute(path: StrPath) -> str:
    """Fixes which file is meant, for a reset or a copy made after the working directory changed."""
    name = os.fsdecode(path).removeprefix("file://")
    if "://" in name and not os.path.exists(name):
        raise InvalidArgumentError(f"{name}: remote schemes are not read; copy or mount the data")
    return name if os.path.isabs(name) else os.path.join(os.getcwd(), name)


class MXRecordIO:
    """Reads (`flag="r"`) or writes (`flag="w"`) a RecordIO file in sequence.

    `join="aws"` reads Amazon's dialect of multi-part records. A writer belongs to the process that
    made it: a forked or unpickled copy can neither write to the file nor empty it.
    """

    def __init__(self, uri: StrPath, flag: str, *, join: Join = "dmlc") -> None:
        if flag not in ("r", "w"):
            raise ValueError(f"Invalid flag {flag}")
        self.uri = uri
        self.flag = flag
        self.writable = flag == "w"
        self._path = _absolute(uri)
        self._join = join
        self._owner: int | None = os.getpid()
        self._file: Reader | Writer | None = None
        self.open()

    @property
    def is_open(self) -> bool:
        """Whether the file has been opened and not closed since."""
        return self._file is not None

    def open(self) -> None:
        """Opens the file at its start, as the constructor does. A writer empties it."""
        if self.writable:
            self._check_owner()
            self.close()
        self._file = self._open_file()

    def _open_file(self) -> Reader | Writer:
        return Writer(self._path, None) if self.writable else Reader(self._path, self._join)

    def reset(self) -> None:
        """Goes back to the first record by opening the file again. A writer empties it."""
        self.open()

    def close(self) -> None:
        """Closes the file. For a writer, this is where a full disk shows at the latest."""
        file, self._file = self._file, None
        if file is not None:
            file.close()

    def read(self) -> bytes | None:
        """Gives the next record, or None at the end of the file."""
        return self._reader().read()

    def write(self, buf: Bytes) -> None:
        """Appends a record."""
        self._writer().write(buf)

    def tell(self) -> int:
        """Gives the offset of the next record to be written or read."""
        return self._writer().tell() if self.writable else self._reader().position

    def _reader(self) -> Reader:
        file = self._file
        if not isinstance(file, Reader):
            raise io.UnsupportedOperation(f"{self._path} is not open for reading")
        return file

    def _writer(self) -> Writer:
        if self.writable:
            self._check_owner()
        file = self._file
        if not isinstance(file, Writer):
            raise io.UnsupportedOperation(f"{self._path} is not open for writing")
        return file

    def _check_owner(self) -> None:
        if self._owner != os.getpid():
            raise RuntimeError(f"a forked or unpickled copy of a writer cannot change {self._path}")

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        reopen = self.is_open and not self.writable
        return {**vars(self), "_file": None, "_owner": None, "_reopen": reopen}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("_reopen"):
            self.open()


class MXIndexedRecordIO(MXRecordIO):
    """Reads or writes a RecordIO file by key, through the index at `idx_path`.

    Integer keys stay in flat arrays until `keys` or `idx` is asked for. With any other `key_type`
    the index is read into those two at once.
    """

    def __init__(
        self,
        idx_path: StrPath,
        uri: StrPath,
        flag: str,
        key_type: Callable[[Any], Any] = int,
        *,
        join: Join = "dmlc",
    ) -> None:
        self.idx_path = idx_path
        self.key_type = key_type
        self._index_path = _absolute(idx_path)
        self._index: Index | None = None
        self._offsets: Any = None  # Where lookups go: the flat index, until `idx` replaces it.
        super().__init__(uri, flag, join=join)

    def _open_file(self) -> Reader | Writer:
        if self.writable:
            self.keys, self.idx = [], {}
            return Writer(self._path, self._index_path)
        reader = super()._open_file()
        if self.key_type is int:
            self._offsets = self._index = Index(self._index_path)
            vars(self).pop("keys", None)
        else:
            entries = [(self.key_type(key), at) for key, at in read_named_entries(self._index_path)]
            self.keys, self.idx = [key for key, _ in entries], dict(entries)
        return reader

    def _flat_index(self) -> Index:
        if self._index is None:
            raise io.UnsupportedOperation(f"this copy has never opened {self._index_path}")
        return self._index

    @cached_property
    def keys(self) -> list[Any]:
        """The keys in the order of the index."""
        return list(self._flat_index().keys().tolist())

    @property
    def idx(self) -> dict[Any, int]:
        """The offset of each key. Once it has been asked for, lookups go by it, as in MXNet."""
        if self._offsets is self._index:
            index = self._flat_index()
            self._offsets = dict(zip(index.keys().tolist(), index.offsets().tolist(), strict=True))
        return cast("dict[Any, int]", self._offsets)

    @idx.setter
    def idx(self, offsets: dict[Any, int]) -> None:
        self._offsets = offsets

    def seek(self, idx: Any) -> None:
        """Makes the record with this key the next that `read` gives."""
        reader = self._reader()
        reader.position = self._offsets[idx]

    def read_idx(self, idx: Any) -> bytes:
        """Gives the record with this key, or raises KeyError. `read` then goes on after it."""
        return self._reader().read_at(self._offsets[idx], idx)

    def write_idx(self, idx: Any, buf: Bytes) -> None:
        """Appends a record, and its key to the index."""
        key = self.key_type(idx)
        self.idx[key] = self._writer().write(buf, key)
        self.keys.append(key)

    def __getstate__(self) -> dict[str, Any]:
        state = {**super().__getstate__(), "_index": None}
        if not self.writable:  # A reader's copy gets these from the index file.
            state.pop("keys", None)
            state["_offsets"] = None
        return state
