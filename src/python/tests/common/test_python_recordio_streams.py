"""mxref.recordio on file objects and pipes, which can be read only once."""

import errno
import io
import os
import pickle
import signal
import threading
from pathlib import Path

import pytest
from support import write_pack

import mxref
from mxref.recordio import MXRecordIO
from mxref_conformance.model.recordio import MAGIC, WHOLE, fragment


def test_a_file_object_is_written_and_read_from_where_it_stands():
    file, records = io.BytesIO(b"head"), [b"a", MAGIC * 2, bytes(300_000)]
    file.seek(4)
    with MXRecordIO(file, "w") as writer:
        for record in records:
            writer.write(record)
    write_pack(records)
    assert file.getvalue() == b"head" + Path("a.rec").read_bytes()
    file.seek(4)
    reader = MXRecordIO(file, "r")
    for _ in range(2):
        assert (reader.read(), reader.tell()) == (b"a", 12)
        assert list(iter(reader.read, None)) == records[1:]
        reader.reset()
    with pytest.raises(TypeError, match="stream"):
        pickle.dumps(reader)
    with pytest.raises(TypeError, match="binary"):
        MXRecordIO(io.StringIO(), "r")


def test_a_stream_tells_its_place_while_records_wait_and_gives_none_once_closed():
    write_pack([b"a", b"bb", b"ccccc", b"d"])
    reader = MXRecordIO(io.BytesIO(Path("a.rec").read_bytes()), "r")
    steps = [(reader.read(), reader.tell()) for _ in range(3)]
    assert steps == [(b"a", 12), (b"bb", 24), (b"ccccc", 40)]
    reader.close()
    with pytest.raises(io.UnsupportedOperation):
        reader.read()


def test_a_named_pipe_is_read_once_for_each_epoch():
    os.mkfifo("pipe")

    def send():
        with MXRecordIO("pipe", "w") as writer:
            writer.write(bytes(200_000))

    reader = None
    for _ in range(2):
        sender = threading.Thread(target=send)
        sender.start()
        if reader:
            reader.reset()
        reader = reader or MXRecordIO("pipe", "r")
        assert list(iter(reader.read, None)) == [bytes(200_000)]
        sender.join()
        with pytest.raises(OSError, match=os.strerror(errno.ENXIO)):  # The next writer must wait.
            os.open("pipe", os.O_WRONLY | os.O_NONBLOCK)
        assert reader.read() is None


def test_a_pipe_gives_each_record_as_it_arrives_and_never_ends_early_in_silence():
    source, sink = os.pipe()
    with open(source, "rb") as file:
        reader = MXRecordIO(file, "r")
        os.write(sink, fragment(WHOLE, b"one") + fragment(WHOLE, b"two")[:9])
        assert reader.read() == b"one"
        os.close(sink)
        with pytest.raises(mxref.TruncatedError, match="offset 12"):
            reader.read()
        with pytest.raises(io.UnsupportedOperation, match="cannot go back"):
            reader.reset()


def test_the_exception_of_a_file_object_reaches_the_caller():
    class Broken:
        def read(self, _):
            raise ConnectionResetError("gone")

        write = read

    with pytest.raises(ConnectionResetError, match="gone"):
        MXRecordIO(Broken(), "r").read()
    writer = MXRecordIO(Broken(), "w")
    with pytest.raises(ConnectionResetError, match="gone"):
        writer.write(bytes(1 << 20))
    with pytest.raises(mxref.FileError):
        writer.close()


def read_through_interruptions(reader):
    """Gives how many records came, and how many reads a timer broke off."""

    def interrupt(_number, frame):
        if frame.f_code.co_name in ("read", "interruptible"):
            raise TimeoutError

    count = interruptions = 0
    earlier = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    try:
        while True:
            try:
                if reader.read() is None:
                    return count, interruptions
                count += 1
            except TimeoutError:
                interruptions += 1
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def test_an_interrupted_stream_loses_no_more_than_the_record_in_hand():
    write_pack([b"abcd"] * 100_000)
    total = 0
    while total < 50:
        with open("a.rec", "rb") as file:
            count, interruptions = read_through_interruptions(MXRecordIO(file, "r"))
        assert 100_000 - count <= interruptions
        total += interruptions
