"""What the iterators of mxref.io add to MXNet's: lengths, positions and refusals."""

import json
import pickle

import numpy as np
import pytest

import mxref as mx

ROWS = np.arange(10)


def labels(batches):
    return [batch.label[0].asnumpy().tolist() for batch in batches]


def arrays(**options):
    return mx.io.NDArrayIter(ROWS * 10, ROWS, 4, **options)


MAKERS = {
    "arrays": lambda: arrays(shuffle=True),
    "rolling arrays": lambda: arrays(shuffle=True, last_batch_handle="roll_over"),
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def test_each_loop_is_an_epoch_of_the_stated_length(make):
    iterator = make()
    for _ in range(4):
        looped = iter(iterator)
        assert len(iterator) == len(labels(looped)) > 0
        with pytest.raises(StopIteration):
            iterator.next()


@pytest.mark.parametrize("taken", range(4))
def test_a_position_carries_on_into_later_epochs(make, taken):
    first, second = make(), make()
    labels(first)
    first.reset()
    for _ in range(taken):
        next(first, None)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert [labels(second) for _ in range(3)] == [labels(first) for _ in range(3)]


def test_the_getters_follow_iter_next(make):
    iterator = make()
    with pytest.raises(ValueError, match="no current batch"):
        iterator.getdata()
    assert iterator.iter_next() and iterator.getpad() == 0
    assert np.ravel(iterator.getlabel()).tolist() == iterator.getindex().tolist()


def test_a_shuffle_keeps_rows_whole_and_follows_numpys_seed():
    np.random.seed(1)
    iterator = arrays(shuffle=True)
    epochs = [list(iterator), list(iterator)]
    for batches in epochs:
        assert all((b.data[0] == 10 * b.label[0]).all() for b in batches)
        assert sorted(i for b in batches for i in b.index[: 4 - b.pad]) == list(ROWS)
    np.random.seed(1)
    assert labels(arrays(shuffle=True)) == labels(epochs[0]) != labels(epochs[1])


def test_rolled_rows_are_no_filler_and_are_never_lost():
    iterator = mx.io.NDArrayIter(ROWS[:2], ROWS[:2], 5, last_batch_handle="roll_over")
    epochs = [list(iterator) for _ in range(5)]
    assert list(map(labels, epochs)) == [[], [], [[0, 1, 0, 1, 0]], [], [[1, 0, 1, 0, 1]]]
    assert epochs[2][0].pad == 0
    iterator = arrays(last_batch_handle="roll_over")
    labels(iterator)
    iterator.hard_reset()
    assert labels(iterator)[0] == [0, 1, 2, 3]


def test_arrays_that_would_give_wrong_batches_are_refused():
    with pytest.raises(mx.InvalidArgumentError, match="equally long"):
        mx.io.NDArrayIter(ROWS, ROWS[1:])
    with pytest.raises(mx.InvalidArgumentError, match="'rollover'"):
        arrays(last_batch_handle="rollover")
    with pytest.raises(mx.InvalidArgumentError, match="batch_size"):
        mx.io.NDArrayIter(ROWS, batch_size=0)
    with pytest.raises(mx.OutOfRangeError, match="softmax_label has integers"):
        mx.io.NDArrayIter(ROWS, ROWS + 2**24)
    with pytest.raises(mx.InvalidArgumentError, match="other arrays or options"):
        arrays().load_state_dict(arrays(shuffle=True).state_dict())


def test_a_script_can_define_an_iterator_of_its_own():
    class Countdown(mx.io.DataIter):
        left = 2

        def iter_next(self):
            self.left -= 1
            return self.left >= 0

        def getdata(self):
            return [mx.nd.array([self.left])]

    assert [batch.data[0].tolist() for batch in Countdown(1)] == [[1], [0]]
    described = pickle.loads(pickle.dumps(mx.io.DataDesc("x", (2, 3), np.uint8, "TN")))
    assert dict([described]) == {"x": (2, 3)} and described.layout == "TN"
    with pytest.raises(TypeError, match="list of arrays"):
        mx.io.DataBatch(mx.nd.array([1]))
