"""index and repair."""

import struct
from itertools import product
from pathlib import Path

import pytest
from packfiles import (
    FACE_KEYS,
    FACES,
    findings,
    framed,
    image,
    index_text,
    patch,
    read,
    snapshot,
    write_pack,
)

from mxref_conformance.model.recordio import MAGIC, WHOLE, fragment

RECORDS = [bytes([65 + i]) * 24 for i in range(6)]


def without(*positions):
    return [record for i, record in enumerate(RECORDS) if i not in positions]


def test_an_index_is_keyed_by_position(mxref):
    write_pack([b"a", b"four", b"five!"], index=False)
    assert mxref.json("index", "a.rec", "-o", "a.idx") == {"records": 3, "output": "a.idx"}
    assert read("a.idx") == b"0\t0\n1\t12\n2\t24\n"


def test_an_index_can_be_keyed_by_id(mxref):
    write_pack(FACES, index=False)
    assert mxref("index", "a.rec", "-o", "a.idx", "--keys", "id").stderr == b""
    assert read("a.idx").decode() == index_text(FACES, FACE_KEYS)


@pytest.mark.parametrize("command", ["index", "repair"])
def test_a_face_set_is_not_renumbered_in_silence(mxref, command):
    write_pack(FACES, index=False)
    assert b"--keys id" in mxref(command, "a.rec", "-o", "out").stderr


@pytest.mark.parametrize("command", ["index", "repair"])
@pytest.mark.parametrize("second", [image(1, 5), b"short"])
def test_ids_that_cannot_be_keys_give_no_output(mxref, command, second):
    write_pack([image(0, 5), second], index=False)
    mxref(command, "a.rec", "-o", "out", "--keys", "id", status=1)
    assert list(snapshot()) == ["a.rec"]


def test_a_damaged_file_gets_no_index(mxref):
    write_pack(RECORDS, index=False)
    patch(64, b"?")
    assert "offset 64" in mxref.refusal("index", "a.rec", "-o", "a.idx", status=1)
    assert list(snapshot()) == ["a.rec"]


def test_repair_keeps_the_other_records_and_their_keys(mxref):
    write_pack(RECORDS[:3], [30, 10, 20])
    patch(32, bytes(4))
    result = mxref.json("repair", "a.rec", "-o", "b.rec")
    assert [(f["key"], f["offset"], f["end"]) for f in result["findings"]] == [(10, 32, 64)]
    assert (result["records"], result["lost_bytes"]) == (2, 32)
    assert read("b.rec") == framed([RECORDS[0], RECORDS[2]])
    assert read("b.idx") == b"30\t0\n20\t32\n"


@pytest.mark.parametrize(
    ("length", "index"),
    [
        *product([1, 17, 28, 32, 40, 56, 88, 152, 1 << 20, 1 << 29, 1 << 31], [True, False]),
        # Only an index tells a length that is shorter by whole words from rubbish after a record.
        *product([0, 8, 20], [True]),
    ],
)
def test_a_damaged_length_costs_its_own_record_and_invents_none(mxref, length, index):
    write_pack(RECORDS, index=index)
    patch(36, struct.pack("<I", length))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.rec") == framed(without(1))


def test_rubbish_between_and_after_records_costs_none(mxref):
    Path("a.rec").write_bytes(framed(RECORDS[:2]) + b"rubbish!" + framed(RECORDS[2:]) + bytes(9))
    assert mxref.json("repair", "a.rec", "-o", "b.rec")["lost_bytes"] == 17
    assert read("b.rec") == framed(RECORDS)


@pytest.mark.parametrize("start", [36, 40, 60])
def test_a_hole_takes_the_record_that_it_starts_in(mxref, start):
    write_pack(RECORDS)
    patch(start, bytes(110 - start))
    result = mxref.json("repair", "a.rec", "-o", "b.rec")
    assert findings(result) == [("corrupt", 1, 32), ("lost_entry", 2, 64), ("lost_entry", 3, 96)]
    assert read("b.rec") == framed(without(1, 2, 3))


@pytest.mark.parametrize("prefix", [b"", b"x"])
def test_records_inside_a_damaged_record_are_not_salvaged(mxref, prefix):
    write_pack([b"before", prefix + framed(RECORDS), b"after"])
    patch(16, b"?")
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.rec") == framed([b"before", b"after"])


@pytest.mark.parametrize("at", [32, 36, 45, 63])
def test_records_after_a_missing_byte_keep_their_keys(mxref, at):
    write_pack(RECORDS, [5, 4, 3, 2, 1, 0])
    Path("a.rec").write_bytes(read("a.rec")[:at] + read("a.rec")[at + 1 :])
    result = mxref.json("repair", "a.rec", "-o", "b.rec")
    assert [each["key"] for each in result["findings"] if each["lost"]] == [4]
    assert "moved_entry" not in str(result)
    assert read("b.rec") == framed(without(1))
    assert read("b.idx").decode() == index_text(without(1), [5, 3, 2, 1, 0])


@pytest.mark.parametrize("cut", [34, 44, 45])
def test_a_file_appended_to_a_cut_one_gets_new_keys(mxref, cut):
    write_pack(RECORDS)
    others = [record.lower() for record in RECORDS[:4]]
    Path("a.rec").write_bytes(read("a.rec")[:cut] + framed(others))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.rec") == framed([RECORDS[0], *others])
    assert read("b.idx").decode() == index_text([RECORDS[0], *others], [0, 6, 7, 8, 9])


@pytest.mark.parametrize(("command", "status"), [(["verify"], 1), (["repair", "-o", "b.rec"], 0)])
def test_a_record_that_may_be_a_piece_is_named(mxref, command, status):
    write_pack(RECORDS)
    patch(164, struct.pack("<I", 20))
    assert b"key 5, offset 160: in_doubt" in mxref(*command, "a.rec", status=status).stdout


def test_repair_escapes_what_a_careless_writer_did_not(mxref):
    records = [b"AAAA" + MAGIC + b"BBBB", b"next"]
    Path("a.rec").write_bytes(b"".join(fragment(WHOLE, record) for record in records))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.rec") == framed(records)


def test_records_without_a_key_of_their_own_get_the_next(mxref):
    write_pack(RECORDS[:4])
    Path("a.idx").write_text("7\t0\n7\t32\n3\t64\n")
    assert mxref.json("repair", "a.rec", "-o", "b.rec")["new_keys"] == 2
    assert read("b.idx") == b"8\t0\n7\t32\n3\t64\n9\t96\n"
    mxref("verify", "b.rec")


def test_an_unreadable_index_is_dropped_only_on_request(mxref):
    write_pack(RECORDS)
    Path("a.idx").write_text("rubbish")
    assert "--no-index" in mxref.refusal("repair", "a.rec", "-o", "b.rec", status=1)
    mxref("repair", "a.rec", "-o", "b.rec", "--no-index")
    assert read("b.idx").decode() == index_text(RECORDS)


def test_a_file_with_no_whole_record_is_not_repaired(mxref):
    Path("a.rec").write_text("this never was RecordIO")
    assert "no whole record" in mxref.refusal("repair", "a.rec", "-o", "b.rec", status=1)
    assert list(snapshot()) == ["a.rec"]
