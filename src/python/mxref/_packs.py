"""What a RecordIO data set holds, and what is wrong with it."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from ._calls import JOINS, CData, Join, StrPath, c_string, call, choice, text
from ._native import ffi, lib
from ._record_files import Index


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


@dataclass
class _Visit:
    findings: list[Finding] = field(default_factory=list)
    interruption: BaseException | None = None


def _on_finding(context: CData, finding: CData, _error: CData) -> int:
    visit: _Visit = ffi.from_handle(context)
    try:
        place, cause = finding.place, text(lib.mxr_pack_cause_name(finding.cause))
        key = place.key if place.has_key else None
        visit.findings.append(Finding(cause, key, place.offset, place.end, text(finding.message)))
    except BaseException as interruption:  # No exception can cross C; the caller raises it again.
        visit.interruption = interruption
        return int(lib.MXR_END)
    return int(lib.MXR_OK)


ffi.def_extern("on_finding", error=lib.MXR_END)(_on_finding)


class Pack:
    """An `mxr_pack`, together with what it points to."""

    def __init__(self, path: StrPath, index: Index | None, join: Join) -> None:
        self._index = index
        self._pack = ffi.new("mxr_pack *", {"config": {"join": choice("join", join, JOINS)}})
        self._pack.path = self._path = c_string(path)
        self._pack.index = index.pointer if index else ffi.NULL

    def layout(self) -> tuple[str, range]:
        """Names the layout, and gives the keys besides 0 that InsightFace's sets aside."""
        layout = ffi.new("mxr_pack_layout *")
        call(lib.mxr_pack_layout_detect, self._pack, layout)
        name = text(lib.mxr_layout_kind_name(layout.kind))
        return name, range(layout.metadata_begin, layout.metadata_end)

    def survey(self) -> Survey:
        visit, summary = _Visit(), ffi.new("mxr_pack_summary *")
        handle = ffi.new_handle(visit)
        visitor = ffi.new("mxr_pack_visitor *", {"context": handle, "finding": lib.on_finding})
        if not call(lib.mxr_pack_survey, self._pack, visitor, summary):
            raise visit.interruption or KeyboardInterrupt
        layout = text(lib.mxr_layout_kind_name(summary.layout.kind))
        counts = summary.records, summary.samples, summary.metadata, summary.classes
        return Survey(layout, *counts, visit.findings)


def survey(path: StrPath, idx_path: StrPath | None = None, *, join: Join = "dmlc") -> Survey:
    """Reads a whole file, past any damage, to count its samples and list its faults."""
    return Pack(path, None if idx_path is None else Index(os.fspath(idx_path)), join).survey()
