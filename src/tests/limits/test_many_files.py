"""10,000 files, with 64 descriptors."""

import json
from pathlib import Path

import pytest
from meter import measure
from packfiles import read
from programs import split_request

from mxref_conformance.model.recordio import encode

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]

NAMES = [f"{i:05}".encode() for i in range(10_000)]


def write_files(stored):
    for name in NAMES:
        path = Path("data", name[:3].decode(), name.decode())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(stored(name))


@pytest.mark.parametrize(("type", "stored"), [("text", bytes), ("recordio", encode)])
def test_every_file_is_read_once(type, stored):
    write_files(stored)
    cat = ["mxref", "cat", "data", "--recurse"]
    assert measure(*cat).stdout.split() == NAMES
    parts = [measure(*cat, "--shuffle", "--part", k, "--parts", 3).stdout for k in range(3)]
    assert sorted(b"".join(parts).split()) == NAMES

    steps = [["read"], ["before_first"], ["read"]]
    done = measure("mxref-driver", input=split_request("data", type, steps, recurse=True))
    records = [name.hex() for name in NAMES]
    assert json.loads(done.stdout)["ok"]["results"] == [records, None, records]


def test_they_are_packed_extracted_and_packed_again():
    write_files(bytes)
    Path("a.lst").write_bytes(b"".join(b"%d\t0\tdata/%s/%s\n" % (int(n), n[:3], n) for n in NAMES))
    measure("mxref", "pack", "a.lst", "-o", "a.rec")
    measure("mxref", "extract", "a.rec", "-o", "out")
    measure("mxref", "pack", "out/list.lst", "-o", "b.rec")
    assert read("a.rec") == read("b.rec")
    assert len(read("b.idx").splitlines()) == len(NAMES)
