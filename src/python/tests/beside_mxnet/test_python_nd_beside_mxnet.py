"""Files of arrays, passed both ways between mxref.nd and the real mxnet.nd."""

import struct
from pathlib import Path

import mxnet
import numpy as np
import pytest

import mxref

VALUES = np.array([[0, 1, 2], [3, 100, 127]])
DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"]


def spelled(array):
    plain = array.asnumpy()
    return plain.dtype, plain.shape, plain.tobytes()


def assert_both_ways(arrays):
    """MXNet's file loads here with the same values, and is saved again byte for byte."""
    mxnet.nd.save("theirs.nd", arrays)
    loaded = mxref.nd.load("theirs.nd")
    mxref.nd.save("ours.nd", loaded)
    assert Path("ours.nd").read_bytes() == Path("theirs.nd").read_bytes()
    for again in (loaded, mxnet.nd.load("ours.nd")):
        assert type(again) is type(arrays) and len(again) == len(arrays)
        for key in arrays if isinstance(arrays, dict) else range(len(arrays)):
            assert spelled(again[key]) == spelled(arrays[key])


def test_every_element_type_with_and_without_names():
    named = {f"arg:{dtype}": mxnet.nd.array(VALUES, dtype=dtype) for dtype in DTYPES}
    named["bfloat16"] = mxnet.nd.amp_cast(named["arg:float32"], np.dtype([("bfloat16", "u2")]))
    assert_both_ways(named)
    assert_both_ways(list(named.values()))
    assert_both_ways([])


def test_numpys_shapes_take_version_3():
    with mxnet.np_shape(True):
        assert_both_ways([mxnet.nd.ones(()), mxnet.nd.ones((0, 3)), mxnet.nd.ones((2,))])


@pytest.mark.parametrize(
    "shape", [struct.pack("<3I", 2, 2, 3), struct.pack("<Ii2q", 0xF993FAC8, 2, 2, 3)]
)
def test_the_older_versions(shape):
    array = shape + struct.pack("<3i", 1, 0, 4) + VALUES.astype("<i4").tobytes()
    Path("old.nd").write_bytes(struct.pack("<3Q", 0x112, 0, 1) + array + bytes(8))
    (theirs,), (ours,) = mxnet.nd.load("old.nd"), mxref.nd.load("old.nd")
    assert spelled(ours) == spelled(theirs) and ours.tolist() == VALUES.tolist()


@pytest.mark.parametrize("storage", ["csr", "row_sparse"])
def test_a_sparse_array_is_refused(storage):
    dense = mxnet.nd.array(VALUES)
    mxnet.nd.save("sparse.nd", [dense, dense.tostype(storage)])
    with pytest.raises(mxref.InvalidArgumentError, match="array 1 is sparse"):
        mxref.nd.load("sparse.nd")


def test_a_gluon_checkpoint_can_be_edited_here():
    net = mxnet.gluon.nn.Dense(1, in_units=2)
    net.initialize(mxnet.init.One())
    net.save_parameters("net.params")
    mxref.nd.save("net.params", {k: v + 1 for k, v in mxref.nd.load("net.params").items()})
    net.load_parameters("net.params")
    assert net(mxnet.nd.array([[3, 4]])).asscalar() == 15
