"""What all iterators share: MXNet's three public classes, and the bookkeeping of an epoch."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike


class _NameAndShape(NamedTuple):
    name: str
    shape: tuple[int, ...]


class DataDesc(_NameAndShape):
    """Describes one array of a batch. It unpacks as `name, shape`, which scripts rely on."""

    dtype: DTypeLike
    layout: str

    def __new__(
        cls, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32, layout: str = "NCHW"
    ) -> DataDesc:
        described = super().__new__(cls, name, shape)
        described.dtype, described.layout = dtype, layout
        return described

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"

    @staticmethod
    def get_batch_axis(layout: str | None) -> int:
        """Gives the position of `N` in a layout: -1 if it has none, and 0 for no layout."""
        return 0 if layout is None else layout.find("N")

    @staticmethod
    def get_list(
        shapes: Iterable[tuple[str, tuple[int, ...]]], types: Iterable[tuple[str, DTypeLike]] | None
    ) -> list[DataDesc]:
        """Joins `(name, shape)` pairs with `(name, dtype)` pairs, or else with float32."""
        if types is None:
            return [DataDesc(name, shape) for name, shape in shapes]
        dtypes = dict(types)
        return [DataDesc(name, shape, dtypes[name]) for name, shape in shapes]


class DataBatch:
    """The arrays of one step. The last `pad` rows only fill the batch: leave them out of scores."""

    def __init__(
        self,
        data: Sequence[Any] | None,
        label: Sequence[Any] | None = None,
        pad: int | None = None,
        index: Any = None,
        bucket_key: Any = None,
        provide_data: Sequence[Any] | None = None,
        provide_label: Sequence[Any] | None = None,
    ) -> None:
        for name, arrays in (("data", data), ("label", label)):
            if not isinstance(arrays, list | tuple | None):
                raise TypeError(f"{name} must be a list of arrays, not {type(arrays).__name__}")
        self.data: Any = data
        self.label: Any = label
        self.pad, self.index, self.bucket_key = pad, index, bucket_key
        self.provide_data, self.provide_label = provide_data, provide_label

    def __str__(self) -> str:
        data, label = ([each.shape for each in arrays or ()] for arrays in (self.data, self.label))
        return f"{type(self).__name__}: data shapes: {data} label shapes: {label or None}"


class DataIter:
    """The base of an iterator. A subclass defines `next`, or else `iter_next` and the getters."""

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> DataIter:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def next(self) -> DataBatch:
        """Gives the next batch, or raises StopIteration at the end of the epoch."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def reset(self) -> None:
        """Starts the next epoch."""

    def iter_next(self) -> bool:
        """Moves to the next batch, and tells whether there is one."""
        return False

    def getdata(self) -> Any:
        """Gives the data of the batch that `iter_next` moved to."""

    def getlabel(self) -> Any:
        """Gives its labels."""

    def getindex(self) -> Any:
        """Gives the number or id of each of its rows."""

    def getpad(self) -> Any:
        """Gives the number of its rows that are filler."""


class EpochIter(DataIter, abc.ABC):
    """The base of the package's own iterators, which supply the five abstract methods.

    A new loop over an iterator that has no batch left starts the next epoch, so a script that
    forgets `reset` does not train on nothing. `next` alone never starts one.
    """

    provide_data: list[DataDesc]
    provide_label: list[DataDesc]

    def __init__(self, batch_size: int) -> None:
        super().__init__(batch_size)
        self._batch: DataBatch | None = None
        self._finished = False
        # `zip` can take the last batch and never ask for the end. So a loop that follows another
        # in one epoch restarts if its first read finds nothing.
        self._was_looped = self._restarts = False

    @abc.abstractmethod
    def __len__(self) -> int:
        """Gives the number of batches in an epoch."""

    @abc.abstractmethod
    def _read(self) -> DataBatch | None:
        """Gives the next batch, or None at the end of the epoch."""

    @abc.abstractmethod
    def _rewind(self) -> None:
        """Starts the next epoch."""

    @abc.abstractmethod
    def _save(self) -> dict[str, Any]:
        """Gives the position, as values that JSON can hold."""

    @abc.abstractmethod
    def _restore(self, state: Mapping[str, Any]) -> None:
        """Returns to such a position, or raises and changes nothing."""

    def __bool__(self) -> bool:
        """Keeps `if val_iter:` from asking for the length, which can take a pass over a file."""
        return True

    def __iter__(self) -> DataIter:
        if self._finished:
            self.reset()
        self._restarts, self._was_looped = self._was_looped, True
        return self

    def reset(self) -> None:
        self._rewind()
        self._batch, self._finished = None, False
        self._was_looped = self._restarts = False

    def next(self) -> DataBatch:
        # The batch is kept in a local, so that threads which share the iterator each get their own.
        batch, restarts, self._restarts = self._read(), self._restarts, False
        if batch is None and restarts:
            self.reset()
            self._was_looped, batch = True, self._read()
        self._batch, self._finished = batch, batch is None
        if batch is None:
            raise StopIteration
        return batch

    def iter_next(self) -> bool:
        self._batch, self._restarts = self._read(), False
        self._finished = self._batch is None
        return not self._finished

    def _current(self) -> DataBatch:
        if self._batch is None:
            raise ValueError("there is no current batch; call iter_next or next first")
        return self._batch

    def getdata(self) -> Any:
        """Gives one array, not a list, as MXNet's iterators over files do."""
        return self._current().data[0]

    def getlabel(self) -> Any:
        return self._current().label[0]

    def getindex(self) -> Any:
        return self._current().index

    def getpad(self) -> Any:
        return self._current().pad

    def state_dict(self) -> dict[str, Any]:
        """Gives the position after the last batch delivered: a few values that JSON can hold."""
        return {**self._save(), "finished": self._finished}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a position that an iterator with the same input and options saved."""
        finished = bool(state["finished"])
        self._restore(state)
        self._batch, self._finished = None, finished
        self._was_looped = self._restarts = False
