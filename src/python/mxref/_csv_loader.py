"""The loader over CSV files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._batch_loader import BatchLoader, Tail, _create_loader, _described
from ._calls import StrPath, choice, uint32
from ._input_split import SplitOptions, create_split
from ._native import ffi, lib

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LABEL_COLUMNS = {"first": lib.MXR_CSV_LABELS_FIRST, "last": lib.MXR_CSV_LABELS_LAST}
_DECIMAL_MARKS = {"point": lib.MXR_DECIMAL_POINT, "comma": lib.MXR_DECIMAL_COMMA}


class CSVLoader(BatchLoader):
    """Batches lines of numbers, in any of the dialects that spreadsheets save.

    The labels are the `first` or `last` values of each line (`label_columns`), or the lines of
    `label_uri`, or else zeros. `decimal_mark` settles numbers such as 1,234, which are otherwise
    refused. Titles and headers are skipped; one that looks like numbers, as pandas' `0,1,2`, needs
    `header_lines`, the number of lines to skip in each file. The remaining options are those of
    InputSplit.
    """

    def __init__(
        self,
        uri: StrPath,
        data_shape: Sequence[int],
        *,
        batch_size: int,
        tail: Tail = "pad",
        dtype: DTypeLike = np.float32,
        label_shape: Sequence[int] = (),
        label_dtype: DTypeLike = np.float32,
        label_columns: Literal["first", "last"] | None = None,
        label_uri: StrPath | None = None,
        decimal_mark: Literal["point", "comma"] | None = None,
        header_lines: int = 0,
        **options: Unpack[SplitOptions],
    ) -> None:
        source = ffi.new("mxr_csv_source *")
        splits = (
            create_split(uri, "text", options),
            ffi.NULL if label_uri is None else create_split(label_uri, "text", options),
        )
        source.split, source.label_split = splits
        source.header_lines = uint32("header_lines", header_lines)
        if label_columns is not None:
            source.label_columns = choice("label_columns", label_columns, _LABEL_COLUMNS)
        if decimal_mark is not None:
            source.decimal_mark = choice("decimal_mark", decimal_mark, _DECIMAL_MARKS)
        with _described(source.format, data_shape, dtype, label_shape, label_dtype):
            function = lib.mxr_batch_loader_create_from_csv
            super().__init__(_create_loader(function, source, batch_size, tail, splits))
