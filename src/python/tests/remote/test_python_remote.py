"""URLs in place of paths: on a store in this process, and on a real S3 server."""

import functools
import gc
import http.server
import io
import itertools
import multiprocessing
import pickle
import random
import re
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stores import FolderStore, S3Store, s3_server
from support import forked, image_record, write_pack
from torch.utils.data import DataLoader

import mxref
from mxref.recordio import MXIndexedRecordIO, MXRecordIO
from mxref.torch import RecordDataset

MIB = 1 << 20


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        s3_server(tmp_path_factory.mktemp("s3"), monkeypatch),
    ):
        yield


@pytest.fixture
def folder(tmp_path):
    return FolderStore(tmp_path / "store")


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.s3)])
def store(request, tmp_path, monkeypatch):
    local = request.getfixturevalue(request.param)
    return local or S3Store(tmp_path.name, monkeypatch)


def upload(store, records, name="a"):
    write_pack(records)
    for extension in ("rec", "idx"):
        store.put(f"{name}.{extension}", Path(f"a.{extension}").read_bytes())
    store.requests.clear()
    return f"{store.url}{name}.idx", f"{store.url}{name}.rec"


@functools.cache
def made_records(count, size):
    generator = random.Random(0)
    return [generator.randbytes(generator.randint(size // 2, size * 3 // 2)) for _ in range(count)]


def gets(store):
    return [request[1:] for request in store.requests if request[0] == "GET"]


PASSES = {
    "split": lambda _, rec: mxref.InputSplit(rec, "recordio"),
    "indexed": lambda idx, rec: mxref.InputSplit(rec, "indexed_recordio", index=idx),
    "reader": lambda _, rec: iter(MXRecordIO(rec, "r").read, None),
    "dataset": lambda _, rec: RecordDataset(rec),
}


@pytest.mark.parametrize("size", [3_000, 700_000])
@pytest.mark.parametrize("way", PASSES)
def test_a_pass_makes_a_request_for_every_8_mib(store, way, size):
    records = made_records(50 * MIB // size, size)
    reader = PASSES[way](*upload(store, records))
    assert len(store.requests) <= 10
    store.requests.clear()
    assert list(reader) == records
    total = Path("a.rec").stat().st_size
    # A pass that is not announced starts with three short requests.
    assert len(gets(store)) <= total // (8 * MIB) + 4
    assert sum(end - start for start, end in gets(store)) < 1.02 * total


def test_parts_and_pieces_fetch_little_but_their_own_bytes(store):
    records = made_records(50 * MIB // 3_000, 3_000)
    _, rec = upload(store, records)
    options = {"num_parts": 2, "shuffle_parts": 10}
    splits = [mxref.InputSplit(rec, "recordio", part_index=k, **options) for k in range(2)]
    assert sorted(record for split in splits for record in split) == sorted(records)
    assert len(gets(store)) <= 2 * 20 + 2
    assert sum(end - start for start, end in gets(store)) < 1.1 * 50 * MIB


@pytest.mark.parametrize("size", [3_000, 700_000])
@pytest.mark.parametrize("way", ["read_idx", "dataset"])
def test_a_read_by_key_is_one_short_request(store, way, size):
    records = made_records(50 * MIB // size, size)
    idx, rec = upload(store, records)
    is_dataset = way == "dataset"
    read = (
        RecordDataset(rec).__getitem__ if is_dataset else MXIndexedRecordIO(idx, rec, "r").read_idx
    )
    # Opening a data set has fetched the two ends of the file.
    for key in range(len(records) * 9 // 10, len(records) * 4 // 10, -len(records) // 10):
        store.requests.clear()
        assert read(key) == records[key]
        ((_, start, end),) = store.requests
        assert end - start <= max(len(records[key]) + 200, 4096)  # No read is less than a page.


def test_the_reads_of_a_batch_overlap(folder):
    records = made_records(50 * MIB // 3_000, 3_000)
    dataset = RecordDataset(upload(folder, records)[1])
    positions, together = list(range(8000, 16000, 1000)), threading.Barrier(8, timeout=20)
    folder.reply = lambda data: (together.wait(), data)[1]
    (batch,) = DataLoader(dataset, batch_sampler=[positions], collate_fn=list)
    assert batch == [records[position] for position in positions]


def test_the_image_iterator_overlaps_its_reads_and_passes_on_a_failure(folder):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    images = [image_record(0, n, picture.getvalue() + bytes(20_000)) for n in range(2000)]
    options = {"data_shape": (3, 8, 8), "batch_size": 32, "shuffle": True, "preprocess_threads": 2}
    idx, rec = upload(folder, images)
    batches = mxref.io.ImageRecordIter(path_imgrec=rec, path_imgidx=idx, **options)
    arrivals, overlapped = itertools.count(1), threading.Event()

    def hold_until_eight_wait(data):
        if next(arrivals) == 8:
            overlapped.set()
        assert overlapped.wait(20)
        return data

    folder.reply = hold_until_eight_wait
    next(batches)
    folder.reply = refuse
    with pytest.raises(mxref.FileError, match="reduce your request rate"):
        list(batches)


def test_threads_and_forked_children_read_by_key(store):
    records = made_records(50 * MIB // 3_000, 3_000)
    reader = MXIndexedRecordIO(*upload(store, records), "r")

    def read(seed):
        for key in random.Random(seed).sample(range(len(records)), 20):
            assert reader.read_idx(key) == records[key]

    read(0)
    child = forked(lambda: read(1))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(read, range(2, 6)))
    child()


@pytest.mark.s3
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_the_workers_of_a_dataloader_read(store, method):
    records = made_records(200, 110_000)
    dataset = RecordDataset(upload(store, records)[1])
    context = multiprocessing.get_context(method)
    options = {"num_workers": 2, "multiprocessing_context": context, "collate_fn": list}
    batches = DataLoader(dataset, batch_size=16, shuffle=True, timeout=120, **options)
    assert sorted(record for batch in batches for record in batch) == sorted(records)


def test_uris_take_folders_patterns_lists_and_local_files(store):
    for name in ("d/b.txt", "d/a.txt", "d/.a.txt.tmp", "d/e/c.txt", "d/z.dat"):
        store.put(name, name.encode())
    Path("local").write_text("local")

    def lines(uri, **options):
        return b" ".join(mxref.InputSplit(uri.format(store.url), "text", **options)).decode()

    assert lines("{}d") == lines("{}d/") == "d/a.txt d/b.txt d/z.dat"
    assert lines("{}d", recurse=True) == "d/a.txt d/b.txt d/e/c.txt d/z.dat"
    assert lines("{}d/.*[.]txt") == "d/a.txt d/b.txt"
    assert lines("local;{0}d/b.txt;{0}d/a.txt;local") == "local d/b.txt d/a.txt local"
    with pytest.raises(mxref.NotFoundError, match="missing"):
        lines("{0}d/a.txt;{0}missing")


def test_every_loader_takes_a_url(store):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), (9, 9, 9)).save(picture, "PNG")
    _, images = upload(store, [image_record(n, n, picture.getvalue()) for n in range(3)], "images")
    idx, rec = upload(store, [image_record(n, n, bytes([n])) for n in range(3)])
    store.put("a.csv", b"x\n0\n1\n2\n")
    csv = f"{store.url}a.csv"

    for loader in (
        mxref.RecordLoader(rec, (1,), batch_size=3, index=idx),
        mxref.CSVLoader(csv, (1,), batch_size=3, label_uri=csv),
    ):
        assert next(loader).data.tolist() == [[0], [1], [2]]
    (batch,) = mxref.io.ImageRecordIter(path_imgrec=images, data_shape=(3, 8, 8), batch_size=3)
    assert (batch.label[0].tolist(), set(batch.data[0].flat)) == ([0, 1, 2], {9})
    store.put("images", struct.pack(">4i", 2051, 2, 1, 1) + b"\0\0")
    store.put("labels", struct.pack(">2i", 2049, 2) + b"\4\7")
    digits = mxref.io.MNISTIter(
        image=store.url + "images", label=store.url + "labels", batch_size=2, shuffle=False
    )
    assert next(digits).label[0].tolist() == [4, 7]
    store.put("a.png", picture.getvalue())
    assert mxref.image.imread(store.url + "a.png").shape == (8, 8, 3)
    assert mxref.survey(rec, idx).samples == 3
    assert MXIndexedRecordIO(idx, rec, "r", key_type=str).keys == ["0", "1", "2"]


def test_writers_take_a_url(store):
    idx, rec, params = (store.url + name for name in ("a.idx", "a.rec", "a.params"))
    with MXIndexedRecordIO(idx, rec, "w") as writer:
        for key in range(3):
            writer.write_idx(key, b"record %d" % key)
    write_pack([b"record %d" % key for key in range(3)])
    assert all(store.get(name) == Path(name).read_bytes() for name in ("a.idx", "a.rec"))
    mxref.nd.save(params, [np.arange(3.0)])
    assert mxref.nd.load(params)[0].tolist() == [0, 1, 2]


def test_an_upload_is_completed_by_its_own_process_or_not_at_all(folder):
    folder.put("a.rec", b"old")
    writers = [MXIndexedRecordIO("a.idx", "store://a.rec", "w")]
    writers[0].write_idx(0, b"new")
    forked(lambda: (writers.clear(), gc.collect()))()
    assert folder.get("a.rec") == b"old"
    folder.put = lambda _name, data: refuse(data)
    with pytest.raises(mxref.FileError, match="reduce your request rate"):
        writers.pop().close()
    assert not Path("a.idx").exists()


def test_an_object_that_is_replaced_gives_no_new_record(store):
    old, new = ([bytes([tag]) * 1000] * 3000 for tag in (1, 2))
    idx, rec = upload(store, old)
    reader, split = MXIndexedRecordIO(idx, rec, "r"), mxref.InputSplit(rec, "recordio")
    pickled = pickle.dumps(reader)
    upload(store, new)
    for use in (lambda: reader.read_idx(2000), lambda: next(split), lambda: pickle.loads(pickled)):
        with pytest.raises(OSError, match=r"a\.rec"):
            use()

    def in_child():
        with pytest.raises(mxref.NotFoundError, match="replaced"):
            reader.read_idx(1000)

    forked(in_child)()
    assert MXIndexedRecordIO(idx, rec, "r").read_idx(0) == new[0]


def refuse(_data):
    raise PermissionError("SlowDown: reduce your request rate")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (refuse, "reduce your request rate"),
        (lambda data: data[:-1], "got"),
        (lambda _: b"", "got 0"),
    ],
)
@pytest.mark.parametrize("way", ["split", "reader"])
def test_a_failed_or_short_reply_is_an_error_and_can_be_tried_again(folder, way, reply, message):
    records = made_records(50 * MIB // 110_000, 110_000)
    reader = iter(PASSES[way](*upload(folder, records)))
    seen = [next(reader)]
    folder.reply = reply
    with pytest.raises(mxref.FileError, match=rf"store://a\.rec.*{message}"):
        seen.extend(reader)
    folder.reply = lambda data: data
    assert [*seen, *reader] == records


def test_ctrl_c_in_a_request_is_no_error_of_the_library(folder):
    def interrupt(_data):
        raise KeyboardInterrupt

    records = made_records(200, 110_000)
    split = mxref.InputSplit(upload(folder, records)[1], "recordio")
    folder.reply = interrupt
    with pytest.raises(KeyboardInterrupt):
        next(split)
    folder.reply = lambda data: data
    assert list(split) == records


@pytest.mark.s3
@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_the_message_of_the_service_is_passed_on(store):
    _, rec = upload(store, [b"x"])

    def with_a_wrong_secret():
        import fsspec

        fsspec.config.conf["s3"].update(key="dummy", secret="wrong")
        with pytest.raises(mxref.FileError, match=r"a\.rec: PermissionError: Forbidden"):
            MXRecordIO(rec, "r")

    forked(with_a_wrong_secret)()


class Pages(http.server.BaseHTTPRequestHandler):
    """Serves ranges of the files in the working folder, in the mood that the test has set."""

    def do_HEAD(self):
        path, mood = Path(self.path[1:].partition("?")[0]), self.server.mood
        if mood == "down" or not path.exists():
            self.send_error(503 if mood == "down" else 404)
            return b""
        data, status = path.read_bytes(), 200
        headers = {"ETag": f'"{hash(data)}"'}
        if self.headers.get("If-Match", headers["ETag"]) != headers["ETag"]:
            data, status = b"", 412
        elif "Range" in self.headers and mood != "no ranges":
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            data, status = data[first : last + 1], 206
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.mood, server.url = "well", f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_http_gives_the_right_record_or_an_error(site):
    records = made_records(100, 3_000)
    write_pack(records)
    assert list(mxref.InputSplit(site.url + "a.rec", "recordio")) == records
    reader = MXIndexedRecordIO(site.url + "a.idx?signature=1", site.url + "a.rec?signature=2", "r")
    assert reader.read_idx(70) == records[70]
    with pytest.raises(mxref.NotFoundError, match="404"):
        MXRecordIO(site.url + "missing.rec", "r")

    site.mood = "no ranges"
    with pytest.raises(mxref.FileError, match="range"):
        reader.read_idx(50)
    site.mood = "down"
    with pytest.raises(mxref.FileError, match="503"):
        MXRecordIO(site.url + "a.rec", "r")
    site.mood = "well"
    write_pack([record[::-1] for record in records])
    with pytest.raises(mxref.FileError, match="412"):
        reader.read_idx(30)


def test_a_listing_may_spell_times_otherwise_than_a_description(tmp_path):
    folder = f"memory://{tmp_path.name}"
    with MXRecordIO(f"{folder}/a.rec", "w") as writer:
        writer.write(b"one")
    assert list(mxref.InputSplit(folder, "recordio")) == [b"one"]


def test_a_file_url_serves_for_arrays_and_images(tmp_path):
    mxref.nd.save(f"file://{tmp_path}/a.params", [np.arange(3.0)])
    assert mxref.nd.load(f"file://{tmp_path}/a.params")[0].tolist() == [0, 1, 2]
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "a.png")
    assert mxref.image.imread(f"file://{tmp_path}/a.png").tolist() == [[[1, 2, 3]]]
