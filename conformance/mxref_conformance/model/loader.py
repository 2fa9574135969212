"""Chapter 6: the loader, which gathers a source's rows into batches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import ndarray
from .errors import Refusal
from .wire import Json, one_of

MAX_BATCH_SIZE = 2**24


class Row(NamedTuple):
    data: Sequence[float]
    label: Sequence[float]
    number: int
    """The row's `index`, a name that tuples have taken."""


@dataclass(frozen=True)
class Field:
    """The shape and type of every row's data, or of every row's label."""

    dims: Sequence[int]
    dtype: str = "float32"

    @property
    def size(self) -> int:
        return math.prod(self.dims)


@dataclass(frozen=True)
class Source:
    """Rows of one form. Each item of `passes` is a pass, so to take the next is to rewind."""

    data: Field
    label: Field
    passes: Iterator[Iterator[Row]]
    """A generator, so that the source's own errors come last, as BATCH-CONFIG has it."""


class Loader:
    """BATCH-CONFIG to BATCH-FAILURE."""

    def __init__(self, source: Source, batch_size: int, tail: str) -> None:
        self.source, self.batch_size = source, batch_size
        self.tail = one_of(tail, "pad", "round", "discard")
        if batch_size == 0:
            raise Refusal("invalid_argument", "the batch size is 0")
        if batch_size > MAX_BATCH_SIZE:
            raise Refusal("out_of_range", "the batch size is past 2^24")
        for field in (source.data, source.label):
            ndarray.byte_size([batch_size, *field.dims], field.dtype)
        self.rows = next(self.source.passes)
        self.ended = False
        self.failure: Refusal | None = None
        self.borrowed = False  # The last batch took rows from the pass that is under way.
        self.resuming = False  # This epoch goes on with that pass, and has read nothing yet.

    def rewind(self) -> None:
        """BATCH-REWIND."""
        if not self.borrowed:
            self.rows = next(self.source.passes)
        self.resuming, self.borrowed = self.borrowed, False
        self.ended, self.failure = False, None

    def next_batch(self) -> Json | None:
        """The next batch, or None at the end of the epoch."""
        if self.failure:
            raise self.failure
        try:
            return None if self.ended else self._gather()
        except Refusal as refusal:
            self.failure = refusal
            raise

    def _take(self, count: int) -> list[Row]:
        return [row for _, row in zip(range(count), self.rows, strict=False)]

    def _take_from_new_pass(self, count: int) -> list[Row]:
        self.rows = next(self.source.passes)
        return self._take(count)

    def _gather(self) -> Json | None:
        rows = self._take(self.batch_size)
        if self.resuming and not rows:
            rows = self._take_from_new_pass(self.batch_size)
        self.resuming = False
        missing = self.batch_size - len(rows)
        if missing:
            self.ended = True
            if not rows or self.tail == "discard":
                return None
            rows += self.filler(missing) if self.tail == "pad" else self.borrow(missing)
        return self.to_json(rows, missing)

    def filler(self, count: int) -> list[Row]:
        """BATCH-PAD."""
        return [Row([0] * self.source.data.size, [0] * self.source.label.size, -1)] * count

    def borrow(self, count: int) -> list[Row]:
        """BATCH-ROUND."""
        rows: list[Row] = []
        while len(rows) < count:
            if not (more := self._take_from_new_pass(count - len(rows))):
                raise Refusal("truncated", "the source has no row after a rewind")
            rows += more
        self.borrowed = True
        return rows

    def to_json(self, rows: Sequence[Row], pad_num: int) -> Json:
        """BATCH-FIELDS."""
        data, label = self.source.data, self.source.label
        return {
            "index": [row.number for row in rows],
            "pad_num": pad_num,
            "data": ndarray.to_json((value for row in rows for value in row.data), data.dtype),
            "label": ndarray.to_json((value for row in rows for value in row.label), label.dtype),
            "data_shape": [len(rows), *data.dims],
            "label_shape": [len(rows), *([] if label.size == 1 else label.dims)],
        }
