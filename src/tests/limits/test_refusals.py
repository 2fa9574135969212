"""Past a limit comes a quick refusal within 1 GiB, and then work goes on."""

import json
import subprocess
from pathlib import Path

import pytest
from meter import MIB, measure, quickly
from packfiles import framed, image, index_text
from programs import request, split_request
from sparse import header, write_sparse
from stated import LIMITS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]

JOBS = "src/tests/limits/library_jobs"
RECORD = LIMITS["MXR_RECORD_MAX_SIZE"]
PIECES = LIMITS["MXR_SHUFFLE_MAX_PARTS"]
BATCH = LIMITS["MXR_BATCH_MAX_SIZE"]
REQUEST = LIMITS["DRIVER_MAX_REQUEST_SIZE"]
HALF = (RECORD + 1) // 2
MANY = 2**32 - 1


@pytest.fixture(autouse=True)
def inputs(empty_folder):
    Path("small.txt").write_text("1\n")
    Path("small.rec").write_bytes(framed([b"a"]))
    Path("huge.lst").write_text("0\t0\tline.txt\n")
    write_sparse("line.txt", 8 << 30)
    write_sparse("wide.lst", LIMITS["MXR_LIST_MAX_LINE_SIZE"] + 1)
    write_sparse("joined.rec", 2 * HALF + 16, {0: header(HALF, 1), HALF + 8: header(HALF, 3)})
    write_sparse("large.rec", RECORD + 9, {0: header(RECORD)})
    Path("boast.rec").write_bytes(header(RECORD) + bytes(100))


@pytest.mark.parametrize(
    ("job", "limit"),
    [
        ("refuse_rank", LIMITS["MXR_SHAPE_MAX_RANK"]),
        ("refuse_array", LIMITS["MXR_NDARRAY_MAX_BYTES"] >> 30),
        ("refuse_batch", BATCH),
        ("refuse_record", RECORD),
        ("refuse_files", LIMITS["MXR_SPLIT_MAX_FILES"]),
    ],
)
def test_the_library_refuses(job, limit):
    quickly(JOBS, job, limit)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("cat line.txt", 1, f"longer than {RECORD}"),
        ("plan line.txt --parts 2 --type text", 1, f"longer than {RECORD}"),
        ("cat small.rec --index line.txt", 1, f"longer than {RECORD}"),
        ("cat (a{9999}){9999}", 1, "pattern"),
        ("cat joined.rec", 1, "2^29"),
        ("index joined.rec -o out", 1, "2^29"),
        ("pack huge.lst -o out", 1, "512 MiB"),
        ("pack wide.lst -o out", 1, "longer than"),
        ("pack line.txt -o out", 1, "longer than"),
        (f"cat small.txt --shuffle-parts {PIECES + 1}", 2, f"to {PIECES}"),
        (f"plan small.txt --parts {LIMITS['CLI_MAX_PARTS'] + 1}", 2, "--parts"),
        (f"cat small.txt --shuffle --epoch {LIMITS['CLI_MAX_EPOCH'] + 1}", 2, "--epoch"),
        (f"plan small.txt --parts 1000000 --shuffle-parts {PIECES}", 2, "pieces in all"),
        (f"cat small.txt --epoch 1000000 --shuffle-parts {PIECES}", 2, "pieces in all"),
    ],
)
def test_the_command_refuses(line, status, words):
    before = sorted(Path().iterdir())
    assert words in quickly("mxref", *line.split(), status=status).stderr
    assert sorted(Path().iterdir()) == before


def heads_that_share_their_fragments(count):
    heads = [header(8 * later, 1) for later in reversed(range(count))]
    return b"".join(heads) + header(0, 2) * count + b"junk"


@pytest.mark.parametrize("line", ["info", "verify", "repair -o out"])
def test_headers_that_claim_the_same_bytes_are_refused(line):
    Path("a.rec").write_bytes(heads_that_share_their_fragments(50_000))
    assert "claim the same bytes" in quickly("mxref", *line.split(), "a.rec", status=1).stderr


@pytest.mark.parametrize("command", ["cat", "info", "verify"])
def test_the_largest_record_is_read_within_the_cap(command):
    done = measure("mxref", command, "large.rec", stdout=subprocess.DEVNULL)
    assert done.memory < 1.1 * RECORD


@pytest.mark.parametrize(
    ("line", "status"),
    [("cat", 1), ("info", 1), ("verify", 1), ("plan --parts 2", 1), ("index -o out", 1),
     ("extract -o out", 1), ("repair -o out", 0)],
)  # fmt: skip
def test_a_length_field_alone_allocates_nothing(line, status):
    Path("a.rec").write_bytes(framed([b"whole"]) + Path("boast.rec").read_bytes())
    done = measure("mxref", *line.split(), "a.rec", status=status, memory_cap=16 * MIB)
    assert "ends inside the record" in done.stdout.decode() + done.stderr


def replies(lines, **options):
    """The answers to some lines, after which the driver must still answer rightly."""
    done = quickly("mxref-driver", input=lines + request("shape.size", dims=[2, 3]), **options)
    *answers, last = map(json.loads, done.stdout.splitlines())
    assert last == {"id": 1, "ok": {"size": "6"}}
    return answers


def test_a_count_of_labels_alone_allocates_nothing():
    record = (MANY.to_bytes(4, "little") + image(0, 0)[4:]).hex()
    (reply,) = replies(request("image.unpack", bytes=record), memory_cap=32 * MIB)
    assert reply["error"] == "corrupt"


def batches(rows=1, batch_size=1, epochs=1, tail="pad"):
    return request("batch.run", rows=rows, batch_size=batch_size, epochs=epochs, tail=tail)


def orders(op, shuffle_parts, epochs):
    return request(op, part_index=0, num_parts=1, shuffle_parts=shuffle_parts, epochs=epochs)


def padded_pool(side, window, pad):
    layer = {"size": [window] * 2, "pad": [pad] * 4}
    return request("pool.run", src=[side, side], input=[0] * side**2, **layer)


def csv(steps=(["read"],), **options):
    return request("batch.load", source="csv", dir=".", uri="small.txt", steps=steps, **options)


def lookups(size, count):
    records = [bytes(size)]
    files = {"bytes": framed(records).hex(), "index": index_text(records).encode().hex()}
    return request("recordio.lookup", keys=["0"] * count, **files)


def read_of_lines(step):
    Path("lines.txt").write_bytes(b"a\n" * (32 * MIB))
    return split_request("lines.txt", "text", [[step]])


def filled_request(item):
    """As long as a request may be."""
    return (
        b'{"op":"hello","args":[' + (item + b",") * ((REQUEST - 25) // (len(item) + 1)) + b"0]}\n"
    )


EXCESSIVE = {
    "request size": lambda: b" " * (REQUEST + 1) + b"\n",
    "request of objects": lambda: filled_request(b"{}"),
    "request of lists": lambda: filled_request(b"[]"),
    "rank": lambda: request("shape.size", dims=[1] * (LIMITS["MXR_SHAPE_MAX_RANK"] + 1)),
    "shape copies": lambda: request(
        "shape.run", steps=[["assign", "a", [1] * 65536], *[["copy", "b", "a"]] * 500_000]
    ),
    "array": lambda: request("ndarray.create", dims=[1 << 30]),
    "rows": lambda: batches(rows=10**15),
    "epochs": lambda: batches(rows=0, epochs=10**15),
    "rows x epochs": lambda: batches(rows=60_000, epochs=60_000),
    "largest batch": lambda: batches(batch_size=BATCH),
    "large batch": lambda: batches(batch_size=BATCH // 4, tail="round"),
    "batch size": lambda: batches(batch_size=BATCH + 1),
    "row size": lambda: csv(batch_size=1000, data_shape=[1 << 20]),
    "passes of a file": lambda: csv(batch_size=BATCH // 4, data_shape=[1], tail="round"),
    "passes x pieces": lambda: csv(
        batch_size=10_000, data_shape=[1], tail="round", shuffle_parts=100_000
    ),
    "unread epochs": lambda: csv(
        [["try"], ["before_first"]] * 10_000, batch_size=1 << 20, data_shape=[1]
    ),
    "parts": lambda: split_request("small.txt", "text", num_parts=MANY + 1),
    "shuffle parts": lambda: orders("shuffle.order", PIECES + 1, 1),
    "one long order": lambda: orders("shuffle.order", PIECES, 1),
    "pieces x epochs": lambda: orders("shuffle.order", 1000, MANY),
    "short orders": lambda: orders("shuffle.order", 1, 10**7),
    "digests": lambda: orders("shuffle.digest", 100_000, 100_000),
    "draws": lambda: request("mt19937.outputs", seed=0, count=1, skip=MANY),
    "rewinds": lambda: split_request(
        "small.txt", "text", [["before_first"]] * 100_000, shuffle_parts=100_000
    ),
    "line": lambda: split_request("line.txt", "text"),
    "joined record": lambda: split_request("joined.rec", "recordio"),
    "large record": lambda: split_request("large.rec", "recordio"),
    "records of a file": lambda: read_of_lines("read"),
    "chunks of a file": lambda: read_of_lines("read_chunks"),
    "digest of a file": lambda: read_of_lines("digest"),
    "lookups": lambda: lookups(MIB, 100_000),
    "tensor": lambda: request("pool.run", src=[65536, 65537], size=[1, 1], input=[]),
    "pooled outputs": lambda: padded_pool(1, 50_000, 49_999),
    "pooled cells": lambda: padded_pool(300, 300, 299),
    "pooling work": lambda: padded_pool(1000, 1000, 999),
}


@pytest.mark.parametrize("case", EXCESSIVE)
def test_the_driver_refuses(case):
    (reply,) = replies(EXCESSIVE[case]())
    assert reply["error"] == "out_of_range"


def test_the_longest_request_of_numbers_is_served():
    done = measure("mxref-driver", input=filled_request(b"0"))
    assert json.loads(done.stdout)["ok"]["name"] == "mxref"


@pytest.mark.parametrize("mebibytes", [32, 48, 64, 96])
def test_a_reply_is_whole_or_refused_when_memory_runs_out(mebibytes):
    (reply,) = replies(orders("shuffle.order", 10**6, 3), memory_cap=mebibytes * MIB)
    assert reply == {"id": 1, "error": "no_memory", "message": "the driver is out of memory"}
