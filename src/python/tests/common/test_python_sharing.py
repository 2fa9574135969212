"""Threads, fork, pickling, signals and exit: no crash, no hang, no record lost or repeated."""

import contextlib
import copy
import gc
import os
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import forked, run_python, write_pack

import mxref
from mxref.recordio import MXIndexedRecordIO, MXRecordIO
from mxref_conformance.model.recordio import encode

RECORDS = [b"%d," % key * (key % 50 * 20 + 1) for key in range(2000)]


@pytest.fixture
def reader():
    write_pack(RECORDS)
    return MXIndexedRecordIO("a.idx", "a.rec", "r")


def in_threads(work, count=4):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def check_random_reads(reader):
    def work(seed):
        keys = random.Random(seed).choices(range(len(RECORDS)), k=1000)
        assert [reader.read_idx(key) for key in keys] == [RECORDS[key] for key in keys]

    in_threads(work)


def test_two_forked_children_and_their_threads_read_the_right_bytes(reader):
    children = [forked(lambda: check_random_reads(reader)) for _ in range(2)]
    check_random_reads(reader)
    for wait in children:
        wait()


def test_each_process_has_its_own_position(reader):
    for records in (iter(reader.read, None), mxref.InputSplit("a.rec", "recordio")):

        def read_the_rest(records=records):
            assert list(records) == RECORDS[1:]

        next(records)
        forked(read_the_rest)()
        read_the_rest()


def test_threads_get_each_record_once_between_them(reader):
    split = iter(mxref.InputSplit("a.rec", "recordio"))
    for take in (lambda _: list(iter(reader.read, None)), lambda _: list(split)):
        assert sorted(record for share in in_threads(take) for record in share) == sorted(RECORDS)


def test_threads_may_share_a_loader():
    loader = iter(mxref.ArrayLoader(np.arange(6000), batch_size=3))
    batches = [batch for share in in_threads(lambda _: list(loader)) for batch in share]
    assert all(np.array_equal(batch.data, batch.index) for batch in batches)
    assert sorted(row for batch in batches for row in batch.data) == list(range(6000))


def test_threads_may_share_a_writer():
    with MXIndexedRecordIO("a.idx", "a.rec", "w") as writer:
        in_threads(lambda n: [writer.write_idx(key, RECORDS[key]) for key in range(n, 2000, 4)])
    reader = MXIndexedRecordIO("a.idx", "a.rec", "r")
    assert [reader.read_idx(key) for key in range(2000)] == RECORDS


def busy_objects():
    """Gives objects that spend nearly all their time in C, each with one step of its work."""
    record = bytes(range(256)) * 4096
    write_pack([record])
    reader = MXIndexedRecordIO("a.idx", "a.rec", "r")
    split = mxref.InputSplit("a.rec", "recordio")
    loader = mxref.ArrayLoader(np.frombuffer(record, np.uint8).copy()[None], batch_size=1)

    def read():
        reader.seek(0)
        assert reader.read() in (record, None)
        assert reader.read_idx(0) == record

    def iterate():
        split.before_first()
        assert next(split, record) == record

    def load():
        loader.before_first()
        assert all(batch.data.tobytes() == record for batch in loader)

    return [(reader, read), (split, iterate), (loader, load)]


@contextlib.contextmanager
def repeated_until_closed(resource, step, count):
    started = threading.Semaphore(0)

    def repeat():
        with pytest.raises(ValueError, match=r"closed|not open"):
            while True:
                started.release()
                step()

    with ThreadPoolExecutor(count) as pool:
        threads = [pool.submit(repeat) for _ in range(count)]
        try:
            started.acquire()
            yield
        finally:
            resource.close()
    for thread in threads:
        thread.result()


def test_closing_under_other_threads_stops_them_cleanly():
    for _ in range(10):
        for resource, step in busy_objects():
            with repeated_until_closed(resource, step, 3):
                step()


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_forking_under_another_thread_neither_hangs_nor_crashes():
    for resource, step in busy_objects():

        def child(resource=resource, step=step):
            try:
                step()
            except ValueError as error:
                assert "forked" in str(error) and not isinstance(resource, MXRecordIO)
            resource.close()
            gc.collect()

        with repeated_until_closed(resource, step, 1):
            for _ in range(5):
                forked(child)()


def test_a_signal_handler_cannot_reenter_a_call():
    write_pack([bytes(1 << 20)])
    run_python("""
import signal, mxref
split, refusals = mxref.InputSplit("a.rec", "recordio"), []
def interrupt(*_):
    try:
        split.before_first()
    except RuntimeError as error:
        refusals.append(error)
signal.signal(signal.SIGALRM, interrupt)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
while not refusals:
    split.before_first()
    list(split)
signal.setitimer(signal.ITIMER_REAL, 0)
assert "reentrant" in str(refusals[0])
""")


def test_a_finalizer_in_a_cycle_finds_its_objects_alive():
    write_pack([b"record"])
    output = run_python("""
import gc, mxref
gc.disable()
reader = mxref.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")
loader = mxref.CSVLoader("a.idx", (2,), batch_size=1)
class Late:
    def __del__(self):
        print(self.reader.read_idx(0), next(self.loader).data)
late = Late()
late.cycle, late.reader, late.loader = late, reader, loader
del late, reader, loader
gc.collect()
""")
    assert output == "b'record' [[0. 0.]]\n"


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copied_reader_is_independent(reader, clone, monkeypatch):
    reader.read()
    monkeypatch.chdir("/")
    twin = clone(reader)
    assert (twin.read(), twin.read_idx(7), twin.keys) == (RECORDS[0], RECORDS[7], reader.keys)
    twin.close()
    assert reader.read() == RECORDS[1]
    assert not clone(twin).is_open


def test_a_pickle_does_not_carry_the_index(reader):
    assert len(reader.keys) == len(reader.idx) == 2000
    assert len(pickle.dumps(reader)) < 1000


def test_splits_and_loaders_refuse_to_be_copied(reader):
    for resource in (mxref.InputSplit("a.rec", "recordio"), mxref.ArrayLoader([1], batch_size=1)):
        with pytest.raises(TypeError, match="cannot pickle"):
            copy.copy(resource)


def test_exceptions_cross_processes():
    with pytest.raises(mxref.NotFoundError) as caught:
        MXRecordIO("missing", "r")
    twin = pickle.loads(pickle.dumps(caught.value))
    assert (twin.code, str(twin)) == ("not_found", str(caught.value))


OPENING = """
import gc, os, pickle, sys, threading, time
from mxref import recordio
writer = recordio.MXIndexedRecordIO("a.idx", "a.rec", "w")
writer.write_idx(0, bytes(1 << 20))
writer.write_idx(1, b"buffered")
def refuses(twin):
    for attempt in (twin.reset, twin.open, lambda: twin.write_idx(2, b"late")):
        try:
            attempt()
        except RuntimeError:
            continue
        print("a copy was allowed to write", file=sys.stderr)
    twin.close()
"""


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "del writer; os._exit(0)",
        "writer.cycle = writer",
        "writer.cycle = writer; del writer; gc.collect(); os._exit(0)",
        "threading.Thread(target=lambda held=writer: time.sleep(99), daemon=True).start()",
        "os.fork() and os.wait()",
        "os.wait() if os.fork() else refuses(writer)",
        "refuses(pickle.loads(pickle.dumps(writer)))",
        "writer.close(); refuses(pickle.loads(pickle.dumps(writer)))",
    ],
)
def test_a_writer_is_completed_exactly_once_however_the_program_goes_on(ending):
    run_python(OPENING + ending)
    assert Path("a.rec").read_bytes() == encode(bytes(1 << 20)) + encode(b"buffered")
    assert Path("a.idx").read_text() == "0\t0\n1\t1048584\n"


def test_a_writer_that_a_forked_worker_leaves_open_is_completed():
    run_python(
        "import multiprocessing\n"
        f"job = {{'target': exec, 'args': ({OPENING!r}, vars())}}\n"
        "worker = multiprocessing.get_context('fork').Process(**job)\n"
        "worker.start(); worker.join()"
    )
    assert Path("a.rec").read_bytes() == encode(bytes(1 << 20)) + encode(b"buffered")
    assert Path("a.idx").read_text() == "0\t0\n1\t1048584\n"


def test_dropped_objects_give_back_their_descriptors(reader):
    before = len(os.listdir("/dev/fd"))
    for _ in range(20):
        MXIndexedRecordIO("a.idx", "a.rec", "r").read()
        MXIndexedRecordIO("b.idx", "b.rec", "w").write(b"")
        next(mxref.InputSplit("a.rec", "recordio"))
        next(mxref.CSVLoader("a.idx", (2,), batch_size=1))
    assert len(os.listdir("/dev/fd")) <= before
