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
from .errors import CorruptError, InvalidArgumentError
from .recordio import MXRecordIO

__all__ = ["ImageRecordDataset", "RecordDataset"]

BadRecords = Literal["raise", "skip", "unchecked"]

# These leave a record at the key that reads well.
_HARMLESS = {"in_doubt", "large_label", "repeated_key", "repeated_offset", "stray_magic"}
_MOST_LISTED = 20


def _listing(path: StrPath, findings: list[Finding]) -> str:
    lines = [f"{path}: {len(findings)} of the samples are affected:"]
    lines += [f"key {f.key}, offset {f.offset}: {f.message}" for f in findings[:_MOST_LISTED]]
    return "\n  ".join(lines)


def _index_of(path: StrPath, idx_path: StrPath | None, join: Join) -> Index:
    beside = Path(path).with_suffix(".idx")
    if idx_path or os.path.lexists(beside):
        return Index(os.fspath(idx_path or beside))
    layout, _ = Pack(path, None, join).layout()
    return RebuiltIndex(os.fspath(path), join, by_id=layout == "insightface")


class RecordDataset(Dataset[Any]):  # type: ignore[misc, unused-ignore]
    """The samples of a `.rec` file as bytes, in the order of its index, without metadata records.

    The index is by default the `.idx` beside the file. If there is none, one is built in memory,
    for which the file must be undamaged. `transform` is applied to each item.

    So that a run cannot fail hours in, the file is read through once. Samples that are damaged or
    have no image are listed in a CorruptError, or left out if `bad_records` is `skip`. For a file
    that is known to be sound, `unchecked` saves that pass.

    `keys` holds the key of each item, and `layout` is `plain`, `image` or `insightface`.
    """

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
            wanted = (keys != 0) & ((keys < identities.start) | (keys >= identities.stop))

        if bad_records != "unchecked":
            findings = pack.survey().findings
            # An index that was asked for may be a selection; the file's own should be complete.
            if not idx_path and (missed := sum(f.cause == "unindexed" for f in findings)):
                warnings.warn(f"{path}: its index leaves out {missed} of the records", stacklevel=2)
            of_samples = np.isin(np.array([f.offset for f in findings], np.uint64), offsets[wanted])
            findings = [f for f, counts in zip(findings, of_samples, strict=True) if counts]
            bad = [f for f in findings if f.cause not in _HARMLESS]
            if bad and bad_records == "raise":
                raise CorruptError(f"{_listing(path, bad)}\nbad_records='skip' leaves them out.")
            wanted &= ~np.isin(offsets, np.array([f.offset for f in bad], np.uint64))
            if suspect := [f for f in findings if f.cause in ("in_doubt", "large_label")]:
                warnings.warn(_listing(path, suspect), stacklevel=2)
        # Arrays, not lists: reference counts would make each forked worker copy a list's pages.
        self.keys, self._offsets = keys[wanted], offsets[wanted]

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
    the identity alone.
    """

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
        except CorruptError as error:
            key, offset = self.keys[position], self._offsets[position]
            raise CorruptError(
                f"key {key}: {self._records.uri}: offset {offset}: {error}"
            ) from error
        label = header.label[0] if header.flag and self.layout == "insightface" else header.label
        return image if self.transform is None else self.transform(image), np.float32(label)
