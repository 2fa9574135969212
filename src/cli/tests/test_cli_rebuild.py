"""index and repair."""

import os
import random
import struct
from pathlib import Path

import pytest
from packfiles import (
    FACE_KEYS,
    FACES,
    JPEG,
    by_key,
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


def images(ids, size=lambda id: 40 + 4 * id):
    return [image(0, id, JPEG.ljust(size(id), bytes([id % 256]))) for id in ids]


def remove(start, end):
    Path("a.rec").write_bytes(read("a.rec")[:start] + read("a.rec")[end:])


def test_plain_records_are_keyed_by_position(mxref):
    write_pack([b"a", b"four", b"five!"], index=False)
    result = mxref.json("index", "a.rec", "-o", "a.idx")
    assert result == {"records": 3, "output": "a.idx", "keys": "position"}
    assert read("a.idx") == b"0\t0\n1\t12\n2\t24\n"


@pytest.mark.parametrize("line", ["index a.rec -o b.idx", "repair a.rec -o b.rec"])
@pytest.mark.parametrize(
    ("records", "options", "keys", "origin"),
    [
        (images([2, 0, 1]), [], [2, 0, 1], "id"),
        (FACES, [], FACE_KEYS, "id"),
        (FACES, ["--keys", "id"], FACE_KEYS, "id"),
        (images([2, 0, 2]), [], [0, 1, 2], "position"),
        (images([2, 0, 1]), ["--keys", "position"], [0, 1, 2], "position"),
    ],
)
def test_a_lost_index_comes_back_with_its_keys(mxref, line, records, options, keys, origin):
    write_pack(records, index=False)
    assert mxref.json(*line.split(), *options)["keys"] == origin
    assert read("b.idx").decode() == index_text(records, keys)
    said = mxref(*line.split(), "-f", *options).stdout
    assert (b"the keys are the ids" if origin == "id" else b"the keys are positions") in said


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


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("length", [0, 1, 8, 17, 20, 28, 32, 40, 56, 88, 152, 1 << 20, 1 << 31])
def test_a_damaged_length_costs_its_own_record_and_invents_none(mxref, length, index):
    write_pack(RECORDS, index=index)
    patch(36, struct.pack("<I", length))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.rec") == framed(without(1))


def test_what_nothing_confirms_is_listed_and_copied_only_on_request(mxref):
    write_pack(RECORDS)
    Path("a.rec").write_bytes(read("a.rec") + b"rubbish")
    said = mxref("repair", "a.rec", "-o", "b.rec").stdout
    assert b"key 5, offset 160: in_doubt" in said and b"--keep-doubtful" in said
    assert read("b.rec") == framed(without(5))
    result = mxref.json("repair", "a.rec", "-o", "c.rec", "--keep-doubtful")
    assert (result["doubtful"], result["first_new_key"], result["lost_keys"]) == (1, 6, 1)
    assert by_key("c") == dict(zip([0, 1, 2, 3, 4, 6], RECORDS, strict=True))


@pytest.mark.parametrize("start", [36, 40, 60])
def test_a_hole_takes_the_record_that_it_starts_in(mxref, start):
    write_pack(RECORDS)
    patch(start, bytes(110 - start))
    result = mxref.json("repair", "a.rec", "-o", "b.rec")
    assert sorted(key for _, key, _ in findings(result) if key) == [1, 2, 3]
    assert read("b.rec") == framed(without(1, 2, 3))


@pytest.mark.parametrize("prefix", [b"", b"x"])
def test_records_inside_a_damaged_record_get_no_entry(mxref, prefix):
    write_pack([b"before", prefix + framed(RECORDS), b"after"])
    patch(16, b"?")
    mxref("repair", "a.rec", "-o", "b.rec")
    saved = by_key("b")
    assert saved[2] == b"after" and not set(saved.values()) & set(RECORDS)


@pytest.mark.parametrize("at", [40, 45, 63])
def test_plain_records_that_have_moved_get_new_keys(mxref, at):
    write_pack(RECORDS, [5, 4, 3, 2, 1, 0])
    remove(at, at + 1)
    assert b"4 records got a new key, from 6 on" in mxref("repair", "a.rec", "-o", "b.rec").stdout
    assert by_key("b") == dict(zip([5, 6, 7, 8, 9], without(1), strict=True))


def test_every_key_leads_to_its_own_record_after_one_is_removed_whole(mxref):
    records = images(range(100), size=lambda id: 4096 - 8 - 24)
    write_pack(records)
    remove(8192, 12288)
    mxref("verify", "a.rec", status=1)
    result = mxref.json("repair", "a.rec", "-o", "b.rec")
    assert (result["keys"], result["lost_keys"], result["new_keys"]) == ("id", 1, 0)
    assert by_key("b") == {key: record for key, record in enumerate(records) if key != 2}


@pytest.mark.parametrize("size", [lambda id: 40, lambda id: 40 + 4 * id], ids=["equal", "unequal"])
@pytest.mark.parametrize(
    "ids", [[0, 1, 2, 4, 3, 5], [0, 1, 2, 3, 7, 8], [1, 2, 3, 4, 5, 6], [0, 2, 4, 1, 3, 5]]
)
@pytest.mark.parametrize("cut", [0, 1])
def test_ids_that_are_not_the_keys_do_not_become_them(mxref, ids, size, cut):
    records = images(ids, size)
    write_pack(records)
    remove(len(read("a.rec")) - cut, len(read("a.rec")))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert by_key("b") == dict(enumerate(records[: len(records) - cut]))


def test_a_cut_record_that_ends_on_an_appended_header_is_not_kept(mxref):
    old = [bytes([65 + i]) * 200 for i in range(3)]
    appended = [bytes([97 + i]) * 40 for i in range(5)]
    write_pack(old)
    Path("a.rec").write_bytes(framed(old)[:-96] + framed(appended))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert by_key("b") == dict(zip([0, 1, 3, 4, 5, 6, 7], old[:2] + appended, strict=True))


@pytest.mark.parametrize("closed", [[1], [0, 1], [1, 2], [0, 1, 2]])
def test_no_report_is_written_into_an_output(mxref, closed):
    write_pack(RECORDS * 100)
    for position in range(0, 600, 2):
        patch(32 * position, b"?")
    mxref("repair", "a.rec", "-o", "b.rec")
    close = {"preexec_fn": lambda: [os.close(number) for number in closed]}
    mxref("repair", "a.rec", "-o", "c.rec", status=1, **close)
    assert (read("c.rec"), read("c.idx")) == (read("b.rec"), read("b.idx"))


def test_a_killed_writers_last_records_get_their_ids(mxref):
    records = images(range(9))
    write_pack(records)
    Path("a.idx").write_text(index_text(records[:6])[:-3])  # In the middle of an offset.
    mxref("repair", "a.rec", "-o", "b.rec")
    assert by_key("b") == dict(enumerate(records))


@pytest.mark.parametrize(
    ("records", "is_shifted"),
    [(RECORDS * 2, False), (images(range(12)), False), (images(range(12)), True)],
)
def test_a_repair_does_not_mix_training_and_validation(mxref, records, is_shifted):
    write_pack(records)
    lines = index_text(records).splitlines(keepends=True)
    held = [1, 2, 8]
    Path("a.idx").write_text("".join(line for i, line in enumerate(lines) if i not in held))
    Path("val.idx").write_text("".join(lines[i] for i in held))
    start = len(framed(records[:5]))
    if is_shifted:
        remove(start + 30, start + 31)
    else:
        patch(start, b"?")
    assert mxref.json("repair", "a.rec", "-o", "b.rec")["unlisted"] == 3
    assert by_key("b") == {i: each for i, each in enumerate(records) if i not in [*held, 5]}
    mxref("repair", "a.rec", "--index", "val.idx", "-o", "c.rec")
    assert by_key("c") == {i: records[i] for i in held}


def test_no_key_is_made_up_past_the_largest(mxref):
    write_pack(RECORDS[:2])
    Path("a.idx").write_text(f"{2**63 - 1}\t0\n")
    assert "no key is left" in mxref.refusal("repair", "a.rec", "-o", "b.rec", status=1)


@pytest.mark.parametrize("cut", [36, 44, 45])
def test_a_file_appended_to_a_cut_one_gets_new_keys(mxref, cut):
    write_pack(RECORDS)
    others = [record.lower() for record in RECORDS[:4]]
    Path("a.rec").write_bytes(read("a.rec")[:cut] + framed(others))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.rec") == framed([RECORDS[0], *others])
    assert read("b.idx").decode() == index_text([RECORDS[0], *others], [0, 6, 7, 8, 9])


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


def test_keys_of_every_length_are_read_and_written_again(mxref):
    draw = random.Random(0).randrange
    keys = {10**digits + step for digits in range(19) for step in (-1, 0)}
    keys |= {draw(10 ** (1 + number % 18)) for number in range(2000)}
    keys = [*keys, -(2**63), -1, 2**63 - 1]
    Path("a.rec").write_bytes(framed([b""]) * len(keys))
    Path("a.idx").write_text("".join(f"{key}\t{8 * i}\n" for i, key in enumerate(keys)))
    mxref("repair", "a.rec", "-o", "b.rec")
    assert read("b.idx") == read("a.idx")


def test_repair_asks_which_end_is_gone_where_nothing_shows_it(mxref):
    records = images(range(9), size=lambda id: 40)
    write_pack(records)
    remove(0, len(framed(records[:2])))
    assert "--keys id or --keys position" in mxref.refusal(
        "repair", "a.rec", "-o", "b.rec", status=2
    )
    assert not Path("b.rec").exists()
    mxref("repair", "a.rec", "-o", "b.rec", "--keys", "id")
    assert by_key("b") == dict(list(enumerate(records))[2:])
    mxref("repair", "a.rec", "-o", "c.rec", "--keys", "position")
    assert by_key("c") == dict(enumerate(records[2:]))


def test_repair_says_when_the_index_gains_records_and_how_to_hold_them_out(mxref):
    records = images(range(9))
    write_pack(records)
    assert b"gains" not in mxref("repair", "a.rec", "-o", "whole.rec").stdout
    for name in ("a.idx", "copy.idx"):
        Path(name).write_text(index_text(records[:6]))
    assert b"gains 3 records" in mxref("repair", "a.rec", "-o", "b.rec").stdout
    assert b"gains" not in mxref("repair", "a.rec", "--index", "copy.idx", "-o", "c.rec").stdout
    assert by_key("c") == dict(enumerate(records[:6]))
