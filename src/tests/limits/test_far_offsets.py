"""Offsets past 4 GiB. `make cross-check` runs these too, where a `size_t` may have 32 bits."""

import json
from pathlib import Path

import pytest
from packfiles import framed
from programs import run, split_results
from sparse import header, write_sparse

from mxref_conformance.model.recordio import encode

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]

STRIDE, COUNT = 1 << 24, 257
FAR = STRIDE * COUNT
TAIL = [b"first past 4 GiB", b"the last"]
OFFSETS = [*range(0, FAR + 1, STRIDE), FAR + len(encode(TAIL[0]))]
INDEX = "".join(f"{key}\t{offset}\n" for key, offset in enumerate(OFFSETS))
LAST_PART = {"part_index": 999, "num_parts": 1000}


def write_pack(tail):
    write_sparse("a.rec", FAR, dict.fromkeys(OFFSETS[:COUNT], header(STRIDE - 8)) | {FAR: tail})
    Path("a.idx").write_text(INDEX)


def test_a_part_reaches_them():
    write_pack(framed(TAIL))
    steps = [["total_size"], ["read"], ["where"]]
    size, records, place = split_results("a.rec", "recordio", steps, **LAST_PART)
    assert int(size) == FAR + len(framed(TAIL))
    assert records == [record.hex() for record in TAIL]
    assert int(place["offset"]) == OFFSETS[-1]


def test_an_index_reaches_them():
    write_pack(framed(TAIL))
    assert run("mxref", "cat", "a.rec", "--key", COUNT) == TAIL[0]
    part = ["--part", COUNT + 1, "--parts", COUNT + 2]
    assert run("mxref", "cat", "a.rec", "--index", "a.idx", *part) == TAIL[1] + b"\n"


def test_a_rebuilt_index_holds_them():
    write_pack(framed(TAIL))
    run("mxref", "index", "a.rec", "-o", "b.idx")
    assert Path("b.idx").read_text() == INDEX


def test_a_fault_is_reported_at_them():
    write_pack(framed(TAIL)[:-1])
    report = json.loads(run("mxref", "verify", "a.rec", "--json", status=1))
    assert report["records"] == COUNT + 1
    assert [(f["cause"], f["offset"]) for f in report["findings"]] == [("truncated", OFFSETS[-1])]


def test_text_goes_on_past_them_and_into_the_next_file():
    write_sparse("a.txt", FAR, {FAR: b"\nfar\n"})
    Path("b.txt").write_text("further\n")
    (records,) = split_results("a.txt;b.txt", "text", shuffle_parts=4, **LAST_PART)
    assert sorted(records) == [b"far".hex(), b"further".hex()]


def test_the_writer_counts_past_them():
    run("src/tests/limits/library_jobs", "write_mebibytes", 4100)
