"""info and verify."""

import struct
from pathlib import Path

import pytest
from packfiles import (
    FACE_KEYS,
    FACES,
    findings,
    framed,
    image,
    index_text,
    offsets,
    patch,
    write_pack,
)

from mxref_conformance.model.recordio import MAGIC, WHOLE, fragment

THREE = [b"first", b"second record", b"third"]


def figures(result, names="layout records samples metadata classes"):
    return tuple(result[name] for name in names.split())


def test_a_magic_inside_a_record_is_data(mxref):
    records = [b"AAAA" + MAGIC + b"BBBB", b"next"]
    write_pack(records)
    assert figures(mxref.json("info", "a.rec"), "records min_size max_size") == (2, 4, 12)
    assert mxref.records("a.rec") == records
    assert mxref.json("verify", "a.rec")["findings"] == []


def test_an_unescaped_magic_is_reported(mxref):
    Path("a.rec").write_bytes(fragment(WHOLE, b"AAAA" + MAGIC + b"BBBB") + fragment(WHOLE, b"next"))
    result = mxref.json("verify", "a.rec", status=1)
    assert (result["records"], findings(result)) == (2, [("stray_magic", None, 0)])


def test_a_file_cut_at_any_byte_never_ends_cleanly(mxref):
    records = [b"one", b"AAAA" + MAGIC + b"BBBB", b"three"]
    starts = offsets(records)
    for size in set(range(len(framed(records)))) - set(starts):
        Path("a.rec").write_bytes(framed(records)[:size])
        whole = sum(start < size for start in starts) - 1
        result = mxref.json("verify", "a.rec", status=1)
        assert findings(result) == [("truncated", None, starts[whole])]
        done = mxref("cat", "a.rec", status=1)
        assert done.stdout == b"".join(record + b"\n" for record in records[:whole])
        assert f"a.rec: record at offset {starts[whole]}".encode() in done.stderr


def test_a_zeroed_magic_is_named_by_file_key_and_offset(mxref):
    write_pack(THREE, [70, 71, 72])
    patch(16, bytes(4))
    assert mxref("verify", "a.rec", status=1).stdout.decode().splitlines() == [
        "a.rec: key 71, offset 16: corrupt: the RecordIO magic is missing; "
        "lost 24 bytes, from 16 up to 40",
        "a.rec: 2 whole records, 1 fault (checked with a.idx)",
    ]
    assert "offset 16: the RecordIO magic" in mxref.refusal("info", "a.rec", status=1)


@pytest.mark.parametrize(
    "text",
    [
        "9\t40\n3\t0\n5\t16\n",
        "\ufeff0\t0\r\n1\t16\r\n\r\n2\t40\r\n",
        "0,0\n1,16\n2,40",
    ],
)
def test_an_index_may_be_in_any_order_and_saved_by_any_editor(mxref, text):
    write_pack(THREE)
    Path("a.idx").write_bytes(text.encode())
    assert figures(mxref.json("verify", "a.rec"), "index faults") == ("a.idx", 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0\t0\n1\t16\n", [("unindexed", None, 40)]),
        ("0\t0\n1\t20\n2\t40\n", [("unindexed", None, 16), ("bad_entry", 1, 20)]),
        ("0\t0\n1\t16\n2\t40\n3\t56\n", [("bad_entry", 3, 56)]),
        ("0\t0\n1\t16\n2\t40\n3\t16\n", [("repeated_offset", 3, 16)]),
        ("0\t0\n1\t16\n0\t40\n", [("repeated_key", 0, 0)]),
        ("0\t0\none\t16\n", [("bad_index", None, None)]),
    ],
)
def test_the_index_beside_the_file_is_checked(mxref, text, expected):
    write_pack(THREE)
    Path("a.idx").write_text(text)
    assert findings(mxref.json("verify", "a.rec", status=1)) == expected
    mxref("verify", "a.rec", "--no-index")
    Path("other").write_text(index_text(THREE))
    mxref("verify", "a.rec", "--index", "other")


@pytest.mark.parametrize("index", [True, False])
def test_insightface_metadata_is_no_sample(mxref, index):
    write_pack(FACES, FACE_KEYS, index=index)
    assert figures(mxref.json("info", "a.rec")) == ("insightface", 4, 2, 2, 1)


@pytest.mark.parametrize("index", [True, False])
def test_a_multi_label_file_is_not_insightface(mxref, index):
    write_pack([image([3, 4], key) for key in range(5)], index=index)
    assert figures(mxref.json("info", "a.rec")) == ("image", 5, 5, 0, None)


def test_a_face_set_with_no_root_keeps_its_first_image(mxref):
    write_pack([image([label, 1], key) for key, label in enumerate([3, 3, 0])])
    assert figures(mxref.json("info", "a.rec"), "layout samples") == ("image", 3)


def test_classes_are_those_that_occur(mxref):
    write_pack([image(label, key) for key, label in enumerate([7, 0, 7, 1000])])
    assert figures(mxref.json("info", "a.rec"), "classes max_class") == (3, 1000)
    assert b"classes   3, the largest label is 1000\n" in mxref("info", "a.rec").stdout


def test_a_label_that_float32_may_have_rounded_is_reported(mxref):
    records = [image(2**24, 0), image(16_880_352, 1)]
    write_pack(records)
    result = mxref.json("verify", "a.rec", status=1)
    assert findings(result) == [("large_label", 1, offsets(records)[1])]
    assert "16880352" in result["findings"][0]["message"]


@pytest.mark.parametrize(("bad", "cause"), [(image(1, 1, b""), "no_image"), (b"abc", "no_header")])
def test_a_record_without_an_image_is_listed(mxref, bad, cause):
    records = [image(0, 0), bad, image(2, 2)]
    write_pack(records)
    assert findings(mxref.json("verify", "a.rec", status=1)) == [(cause, 1, offsets(records)[1])]
    assert figures(mxref.json("info", "a.rec", status=1)) == ("image", 3, 2, 0, 2)


@pytest.mark.parametrize(
    "record",
    [
        b"\x0a\x1e\x0a\x06values\x12\x14\x12\x12\x0a\x10" + struct.pack("<4f", 1, 2, 3, 4),
        b"a line of text that is longer than a header",
        bytes(100) + b"\x7f" * 684,
        struct.pack("<40I", *range(1, 41)),
    ],
    ids=["protobuf", "text", "pixels", "tokens"],
)
def test_no_labels_are_invented(mxref, record):
    write_pack([record] * 3)
    assert figures(mxref.json("info", "a.rec")) == ("plain", 3, 3, 0, None)
    assert b"label" not in mxref("info", "a.rec").stdout


def test_an_empty_file_has_no_records(mxref):
    write_pack([])
    assert mxref.json("info", "a.rec")["records"] == 0


def test_the_aws_dialect_is_named_and_read(mxref):
    Path("a.rec").write_bytes(fragment(1, b"ab") + fragment(3, b"cd"))
    assert "join to aws" in mxref.refusal("info", "a.rec", status=1)
    assert mxref.json("info", "a.rec", "--join", "aws")["records"] == 1
    assert mxref.records("a.rec", "--join", "aws") == [b"abcd"]
    mxref("repair", "a.rec", "--join", "aws", "-o", "b.rec")
    assert mxref.records("b.rec") == [b"abcd"]
