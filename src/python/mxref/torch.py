"""Map-style PyTorch datasets over a RecordIO file.

They only number the samples. Shuffling, equal steps on every rank and loading in parallel are the
work of PyTorch's own DistributedSampler and DataLoader, whose workers may be forked or spawned.
"""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from torch.utils.data import Dataset

from ._calls import Join, StrPath
from ._image_records import decode, unpack
from ._packs import Finding, Pack
from ._record_files import Index, RebuiltIndex
from .errors import CorruptError, Error, InvalidArgumentError, TruncatedError
from .recordio import MXRecordIO

__all__ = ["ImageRecordDataset", "RecordDataset"]

BadRecords = Literal["raise", "skip", "unchecked"]

_MOST_LISTED = 20
_RANGE_RECORD_SIZE = 32  # A header and two labels.


def _listing(path: StrPath, findings: list[Finding]) -> str:
    lines = [f"{path}: {len(findings)} of the samples are affected:"]
    lines += [f"key {f.key}, offset {f.offset}: {f.message}" for f in findings[:_MOST_LISTED]]
    return "\n  ".join(lines)


def _index_of(path: StrPath, idx_path: StrPath | None, join: Join) -> Index:
    beside = filter(os.path.lexists, map(Path(path).with_suffix, (".idx", ".IDX")))
    if found := idx_path or next(beside, None):
        return Index(os.fspath(found))
    layout, _ = Pack(path, None, join).layout()
    return RebuiltIndex(os.fspath(path), join, by_id=layout == "insightface")


class RecordDataset(Dataset[Any]):  # type: ignore[misc, unused-ignore]
    """The samples of a `.rec` file as bytes, in the order of its index, without metadata records.

    The index is by default the `.idx` beside the file. If there is none, one is built in memory,
    for which the file must be undamaged. `transform` is applied to each item.

    So that a run cannot fail hours in, the file is read through once. Damaged samples are listed in
    a CorruptError, or left out if `bad_records` is `skip`. For a file that is known to be sound,
    `unchecked` saves that pass.

    `keys` holds the key of each item, and `layout` is `plain`, `image` or `insightface`.
    """

    # Findings that leave a usable record at the key, and so only warn. Those about images are among
    # them, since the layout is a guess: rows of numbers that start with 0 look like headers too.
    _warn_only = frozenset(
        {"in_doubt", "large_label", "no_header", "no_image", "repeated_key", "repeated_offset"}
    )

    def __init__(
        self,
        path: StrPath,
        idx_path: StrPath | None = None,
        *,
        transform: Callable[[Any], Any] | None = None,
        bad_records: BadRecords = "raise",
        join: Join = "dmlc",
    ) -> None:
        if bad_records not in ("raise", "skip", "unchecked"):
            raise InvalidArgumentError(f"bad_records is {bad_records!r}: raise, skip or unchecked?")
        self.transform = transform
        self._records = MXRecordIO(path, "r", join=join)
        index = _index_of(path, idx_path, join)
        pack, keys, offsets = Pack(path, index, join), index.keys(), index.offsets()
        self.layout, identities = pack.layout()
        wanted = np.ones(len(keys), bool)
        if self.layout == "insightface":
            aside = (keys == 0) | ((keys >= identities.start) & (keys < identities.stop))
            wanted[aside] = [self._holds_image(int(offset)) for offset in offsets[aside]]

        if bad_records != "unchecked":
            findings = [f for f in pack.survey().findings if f.cause != "stray_magic"]
            # An index that was asked for may be a selection; the file's own should be complete.
            if not idx_path and (missed := sum(f.cause == "unindexed" for f in findings)):
                warnings.warn(f"{path}: its index leaves out {missed} of the records", stacklevel=2)
            of_samples = np.isin(np.array([f.offset for f in findings], np.uint64), offsets[wanted])
            findings = [f for f, counts in zip(findings, of_samples, strict=True) if counts]
            bad = [f for f in findings if f.cause not in self._warn_only]
            if bad and bad_records == "raise":
                raise CorruptError(f"{_listing(path, bad)}\nbad_records='skip' leaves them out.")
            wanted &= ~np.isin(offsets, np.array([f.offset for f in bad], np.uint64))
            if suspect := [f for f in findings if f.cause in self._warn_only]:
                warnings.warn(_listing(path, suspect), stacklevel=2)
        # Arrays, not lists: reference counts would make each forked worker copy a list's pages.
        self.keys, self._offsets = keys[wanted], offsets[wanted]

    def _holds_image(self, offset: int) -> bool:
        """A face set that was added to may have images under the keys that its root sets aside."""
        try:
            return len(self._records._reader().read_at(offset)) > _RANGE_RECORD_SIZE
        except (CorruptError, TruncatedError):
            return False

    def __len__(self) -> int:
        return len(self.keys)

    def _record(self, position: int) -> bytes:
        return self._records._reader().read_at(int(self._offsets[position]), self.keys[position])

    def __getitem__(self, position: int) -> Any:
        record = self._record(position)
        return record if self.transform is None else self.transform(record)


class ImageRecordDataset(RecordDataset):
    """The same samples as (image, label), with `transform` applied to the image.

    The image is a uint8 array of shape (H, W, 3) in RGB order, or (H, W) with `grey`. The label is
    a float32, or an array of them if the record has a list; in InsightFace's layout it is always
    the identity alone. A record with no header or no image counts as damaged.
    """

    _warn_only = RecordDataset._warn_only - {"no_header", "no_image"}

    def __init__(
        self,
        path: StrPath,
        idx_path: StrPath | None = None,
        *,
        transform: Callable[[Any], Any] | None = None,
        grey: bool = False,
        bad_records: BadRecords = "raise",
        join: Join = "dmlc",
    ) -> None:
        super().__init__(path, idx_path, transform=transform, bad_records=bad_records, join=join)
        if self.layout == "plain" and len(self):
            raise InvalidArgumentError(f"{path} has no image headers; use RecordDataset")
        self._iscolor = 0 if grey else 1

    def __getitem__(self, position: int) -> tuple[Any, Any]:
        record = self._record(position)
        try:
            header, payload = unpack(record)
            image = decode(header, payload, self._iscolor)
        except Error as error:
            key, offset = self.keys[position], self._offsets[position]
            raise type(error)(
                f"key {key}: {self._records.uri}: offset {offset}: {error}"
            ) from error
        label = header.label[0] if header.flag and self.layout == "insightface" else header.label
        return image if self.transform is None else self.transform(image), np.float32(label)
