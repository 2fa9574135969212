"""What a RecordIO data set holds, and what is wrong with it."""

import errno
from typing import NamedTuple

from ._callbacks import callback, interruptible
from ._calls import CData, Join, StrPath, absolute, c_string, call, text
from ._native import ffi, lib
from ._record_files import Index, file_config


class Finding(NamedTuple):
    """One fault. `cause` is its name in the specification; `key` is None without an entry."""

    cause: str
    key: int | None
    offset: int
    end: int
    message: str


class Survey(NamedTuple):
    """The figures of a data set. `layout` is `plain`, `image` or `insightface`."""

    layout: str
    records: int
    samples: int
    metadata: int
    classes: int
    findings: list[Finding]


@callback(lib.MXR_END)
def on_finding(context: CData, finding: CData, _error: CData) -> int:
    place, cause = finding.place, text(lib.mxr_pack_cause_name(finding.cause))
    key = place.key if place.has_key else None
    findings: list[Finding] = ffi.from_handle(context)
    findings.append(Finding(cause, key, place.offset, place.end, text(finding.message)))
    return int(lib.MXR_OK)


@callback(errno.ECANCELED)
def on_file_read(*arguments: CData) -> int:
    """Only passes the read on. That Python runs once for each block lets Ctrl-C stop a survey."""
    return int(lib.mxr_byte_source_posix().read(*arguments))


def survey(path: StrPath, idx_path: StrPath | None = None, *, join: Join = "dmlc") -> Survey:
    """Reads a whole file, past any damage, to count its samples and list its faults.

    An index other than the file's own is a selection: only its records are counted. A file that
    never was a pack, such as an empty one, raises CorruptError.
    """
    name, index_path = c_string(absolute(path)), None if idx_path is None else absolute(idx_path)
    config = file_config(join, absolute(path), index_path)
    pack = ffi.new("mxr_pack *", {"path": name, "config": config})
    call(lib.mxr_pack_check_format, pack)
    if index_path is not None:
        index, selects = Index(index_path), ffi.new("bool *")
        call(lib.mxr_pack_index_selects, pack, c_string(index_path), selects)
        pack.index, pack.selects = index.pointer, selects[0]
    if not pack.config.source:  # The source of URLs runs Python for each block already.
        pack.config.source = source = ffi.new("mxr_byte_source *", lib.mxr_byte_source_posix()[0])
        source.read = lib.on_file_read

    findings: list[Finding] = []
    context, summary = ffi.new_handle(findings), ffi.new("mxr_pack_summary *")
    visitor = ffi.new("mxr_pack_visitor *", {"context": context, "finding": lib.on_finding})
    interruptible(call, lib.mxr_pack_survey, pack, visitor, summary)
    layout = text(lib.mxr_layout_kind_name(summary.layout.kind))
    counts = summary.records, summary.samples, summary.metadata, summary.classes
    return Survey(layout, *counts, findings)
