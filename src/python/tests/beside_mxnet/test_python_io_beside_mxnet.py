"""The same calls on the iterators of mxref.io and of the real mxnet.io."""

import inspect
import re
from pathlib import Path

import mxnet
import numpy as np
import pytest
from support import write_mnist

import mxref


def spelled(arrays):
    return [(a.dtype, a.shape, a.asnumpy().tolist()) for a in arrays]


def transcript(iterator, epochs=3, pad=True):
    """All that a script can see of an iterator in some epochs."""
    seen = [iterator.batch_size, repr(iterator.provide_data), repr(iterator.provide_label)]
    for _ in range(epochs):
        seen.append([(spelled(b.data), spelled(b.label), pad and b.pad, str(b)) for b in iterator])
        iterator.reset()
    return seen


def assert_same(make, **options):
    assert transcript(make(mxref), **options) == transcript(make(mxnet), **options)


@pytest.mark.parametrize("name", ["DataBatch", "DataDesc", "DataIter", "NDArrayIter"])
def test_the_classes_have_the_same_parameters_and_methods(name):
    ours, theirs = getattr(mxref.io, name), getattr(mxnet.io, name)
    given = [inspect.signature(kind).parameters.values() for kind in (ours, theirs)]
    assert [(p.name, p.default) for p in given[0]] == [(p.name, p.default) for p in given[1]]
    missing = {each for each in dir(theirs) if each[0] != "_"} - set(dir(ours))
    assert missing <= {"provide_data", "provide_label"}  # attributes of each object here


@pytest.mark.parametrize("tail", ["pad", "discard", "roll_over"])
@pytest.mark.parametrize(("rows", "batch_size"), [(6, 3), (4, 3), (10, 4), (2, 5)])
def test_arrays_in_every_tail(tail, rows, batch_size):
    data, label = np.arange(rows * 6).reshape(rows, 2, 3), np.arange(rows)
    # MXNet calls carried rows filler, and fails to carry rows twice.
    rolls = tail == "roll_over"
    assert_same(
        lambda mx: mx.io.NDArrayIter(data, label, batch_size, last_batch_handle=tail),
        epochs=1 if rolls and rows < batch_size else 4,
        pad=not rolls,
    )


def test_arrays_are_named_and_typed_alike():
    a, b = np.arange(10).reshape(5, 2), np.arange(5.0)
    assert_same(lambda mx: mx.io.NDArrayIter([a, b], batch_size=2, data_name="x"))
    assert_same(lambda mx: mx.io.NDArrayIter({"z": a, "k": b}, [b, a], 2))
    assert_same(lambda mx: mx.io.NDArrayIter(mx.nd.array(a, dtype="uint8"), b, 2, label_name="y"))
    square = np.arange(32).reshape(4, 4, 2)
    assert_same(lambda mx: mx.io.NDArrayIter(square, batch_size=2, layout="TNC"))


@pytest.mark.parametrize("name", ["CSVIter", "MNISTIter"])
def test_the_iterators_over_files_take_every_parameter(name):
    documented = re.findall(r"^(\w+) : ", getattr(mxnet.io, name).__doc__, re.MULTILINE)
    assert len(documented) > 8
    assert set(documented) <= set(inspect.signature(getattr(mxref.io, name)).parameters)


def write_tables():
    np.savetxt("x.csv", np.arange(40).reshape(10, 4) + 5, "%d", ",")
    np.savetxt("y.csv", np.arange(10), "%d")
    np.savetxt("yy.csv", np.arange(20).reshape(10, 2), "%d", ",")


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 5, "label_csv": "NULL", "label_shape": (3,)},
        {"batch_size": 4, "label_csv": "y.csv", "round_batch": True},
        {"batch_size": "3", "label_csv": "yy.csv", "label_shape": 2, "round_batch": "true"},
        {"batch_size": 2, "label_csv": "y.csv", "dtype": "int32", "round_batch": False},
        {"batch_size": 2, "label_csv": "y.csv", "dtype": "int64", "data_name": "x", "ctx": "cpu"},
    ],
)
def test_csv(options):
    write_tables()
    assert_same(lambda mx: mx.io.CSVIter(data_csv="x.csv", data_shape="(2, 2)", **options))


def test_by_default_every_epoch_of_csv_is_mxnets_first():
    write_tables()
    options = {"data_csv": "x.csv", "data_shape": (4,), "label_csv": "y.csv", "batch_size": 4}
    first = transcript(mxnet.io.CSVIter(**options), epochs=1)
    assert transcript(mxref.io.CSVIter(**options), epochs=2) == [*first, first[-1]]
    ours, theirs = ([b.index.tolist() for b in mx.io.CSVIter(**options)] for mx in (mxref, mxnet))
    assert ours == theirs


def test_mxnet_lets_labels_slip_past_blank_lines():
    Path("x.csv").write_text("1\n\n3\n4\n")
    Path("y.csv").write_text("10\n20\n\n40\n")
    options = {"data_csv": "x.csv", "data_shape": (1,), "label_csv": "y.csv", "batch_size": 3}
    assert mxnet.io.CSVIter(**options).next().label[0].asnumpy().tolist() == [10, 20, 40]
    with pytest.raises(mxref.CorruptError):
        mxref.io.CSVIter(**options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 7, "shuffle": False, "flat": True, "input_shape": (6,)},
        {"batch_size": 10, "seed": 3},
        {"batch_size": 10, "seed": -1, "num_parts": 3, "part_index": 1, "label_name": "y"},
    ],
)
def test_mnist(options):
    write_mnist(300)
    tail = {mxref: {"last_batch_handle": "discard"}}
    assert_same(lambda mx: mx.io.MNISTIter(silent=True, **options, **tail.get(mx, {})), epochs=2)
