"""The same calls on the iterators of mxref.io and of the real mxnet.io."""

import inspect

import mxnet
import numpy as np
import pytest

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
